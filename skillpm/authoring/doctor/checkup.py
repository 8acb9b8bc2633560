"""Every agent's view of the skills here, and every problem once."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from skillpm.authoring.doctor import machine
from skillpm.authoring.doctor.drift import Drift
from skillpm.authoring.doctor.loaders import Loader, Root, known_loader, known_roots
from skillpm.authoring.doctor.problems import Problem, quoted
from skillpm.authoring.doctor.scan import Found, Scan
from skillpm.authoring.doctor.view import View
from skillpm.errors import SkillpmError, did_you_mean
from skillpm.project.agents import UNIVERSAL, Agent, all_agents, detected
from skillpm.project.scope import Scope, global_scope
from skillpm.reporter import Reporter
from skillpm.skill.paths import folder_name


class Checkup(NamedTuple):
    views: list[View]
    problems: list[Problem]
    """Errors first."""


def check_up(
    project: Scope | None, agents: Sequence[Agent], names: Sequence[str], context: int, reporter: Reporter
) -> Checkup:
    """With no `agents`, those that are here. With `names`, only what concerns those skills."""
    scopes = [global_scope()] if project is None else [project, global_scope()]
    drifts = [Drift(scope, reporter) for scope in scopes]
    scan = cache(Scan)
    views = [
        View(agent.id, agent.name, _loader(agent, project), scan, context)
        for agent in agents or _present(scopes, {target for drift in drifts for target in drift.targets})
    ]
    problems = [problem for view in views for problem in view.problems]
    problems += machine.unmet_needs(views)
    problems += machine.stale_agents(views, project.root if project else Path.home())
    problems += machine.wrong_skill_command()
    problems += [problem for drift in drifts for problem in drift.problems]
    if names:
        copies = [found for path in _every_folder(scopes, views) for found in scan(path).found]
        asked = _asked_for(names, copies, problems)
        wanted = {folder_name(name) for name in (*names, *(folder.name for folder in asked))}
        problems = [problem for problem in problems if _concerns(problem, wanted, asked)]
        problems += _out_of_sight(views, asked, project)
        for view in views:
            view.skills = [seen for seen in view.skills if seen.found.folder in asked]
    return Checkup(views, _merged(problems))


def _asked_for(names: Sequence[str], copies: Sequence[Found], problems: Iterable[Problem]) -> list[Path]:
    """The folders of the skills that have one of `names`, as their declared name or their folder's."""
    wanted = set(map(folder_name, names))
    called = {found.folder: {found.skill.name, folder_name(found.folder.name)} for found in copies}
    known = {folder_name(problem.skill) for problem in problems}.union(*called.values())
    if unknown := wanted - known:
        hint = did_you_mean(min(unknown), known) + "`skill add SOURCE` installs one."
        raise SkillpmError(f"no agent's folder has a skill named {min(unknown)!r}", hint)
    return [folder for folder in called if called[folder] & wanted]


def _concerns(problem: Problem, names: set[str], folders: Iterable[Path]) -> bool:
    if problem.skill:
        return folder_name(problem.skill) in names
    if problem.code == "closed-folder":
        return any(problem.path in folder.parents for folder in folders)
    return True


def _present(scopes: Sequence[Scope], targets: set[str]) -> list[Agent]:
    ids = targets | {agent.id for scope in scopes for agent in detected(scope)}
    agents = [agent for agent in all_agents().values() if agent.id in ids and agent.id != UNIVERSAL]
    is_covered = any(agent.reads_universal(scopes[0]) for agent in agents)
    universal = all_agents()[UNIVERSAL]
    is_used = any(folder and folder.exists() for folder in map(universal.folder, scopes))
    return agents + ([universal] if not agents or (is_used and not is_covered) else [])


def _loader(agent: Agent, project: Scope | None) -> Loader:
    """For an agent of which only the folders are known, nothing else is claimed."""
    here, root = (Path.cwd().resolve(), project.root) if project else (Path.home(), Path.home())
    if loader := known_loader(agent.id, here, root):
        return loader._replace(roots=[one for one in loader.roots if project or one.scope == "user"])
    user = global_scope()
    folders = [(agent.folder(project), "project")] if project else []
    folders.append((agent.folder(user), "user"))
    if agent.reads_universal(user):
        folders.append((all_agents()[UNIVERSAL].folder(user), "user"))
    return Loader([Root(folder, scope) for folder, scope in dict.fromkeys(folders) if folder])


def _every_folder(scopes: Sequence[Scope], views: Iterable[View]) -> list[Path]:
    folders = [root.path for view in views for root in view.scans]
    folders += [root.path for root in known_roots(scopes[0].root)]
    folders += [
        folder for scope in scopes for agent in all_agents().values() if (folder := agent.folder(scope))
    ]
    return [folder for folder in dict.fromkeys(folders) if folder.is_dir()]


def _out_of_sight(views: Iterable[View], copies: Sequence[Path], project: Scope | None) -> Iterator[Problem]:
    for view in views:
        seen = {one.found.folder.name for one in view.skills}
        for name, folder in {folder.name: folder for folder in reversed(copies)}.items():
            if name not in seen:
                flag = "" if project and folder.is_relative_to(project.root) else " -g"
                fix = (
                    f"If skillpm installed it, run `skill install{flag} -a {view.agent}`; "
                    f"otherwise `skill add{flag} {quoted(folder)} -a {view.agent}`."
                )
                message = "it lies only in a folder that this agent does not read"
                yield Problem("not-installed", True, name, folder, message, fix, (view.agent,))


def _merged(problems: Iterable[Problem]) -> list[Problem]:
    agents: dict[Problem, dict[str, None]] = {}
    for problem in problems:
        agents.setdefault(problem._replace(agents=()), {}).update(dict.fromkeys(problem.agents))
    merged = [problem._replace(agents=tuple(ids)) for problem, ids in agents.items()]
    return sorted(merged, key=lambda problem: (not problem.is_error, problem.skill, problem.code))
