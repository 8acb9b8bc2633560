"""`skill doctor`."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from skillpm.authoring.doctor.checkup import Checkup, check_up
from skillpm.authoring.doctor.problems import Problem
from skillpm.authoring.doctor.view import Seen, View
from skillpm.cli import options, output
from skillpm.cli.completion import skill_names
from skillpm.cli.console import console
from skillpm.project.agents import agent_named
from skillpm.project.scope import project_scope

_HEAVIEST_SHOWN = 3
_STATUS_WORDS = {"unsure": "perhaps loaded", "copy": "also loaded from another folder"}


@click.command("doctor")
@click.argument("names", metavar="[NAME]...", nargs=-1, shell_complete=skill_names)
@options.agents("This agent, present or not.")
@click.option(
    "--context",
    metavar="TOKENS",
    type=click.IntRange(1),
    default=200_000,
    show_default=True,
    help="The model's context window, of which descriptions get a share.",
)
@options.global_
@options.json
@options.verbosity
def command(
    names: Sequence[str], agents: Sequence[str], context: int, is_global: bool, as_json: bool
) -> None:
    """Find out why an agent does not use a skill. Run it where you start the agent.

    It only reads. It exits 1 if a problem keeps a skill from working; -v lists every skill.

    \b
    Examples:
      skill doctor
      skill doctor pdf --agent claude-code
    """
    chosen = list(dict.fromkeys(agent_named(part) for text in agents for part in text.split(",")))
    project = None if is_global else project_scope()
    checkup = check_up(None if project and project.is_global else project, chosen, names, context, console())
    console().clear()
    if as_json:
        output.print_json(_as_json(checkup))
    else:
        for view in checkup.views if console().verbosity >= 0 else ():
            _print_view(view, every=bool(names) or console().verbosity > 0)
        _print_problems(checkup.problems, {view.agent: view.title for view in checkup.views})
    if any(problem.is_error for problem in checkup.problems):
        raise click.exceptions.Exit(1)


def _print_view(view: View, every: bool) -> None:
    output.line(output.style(view.title, bold=True))
    rows = []
    for root, scan in view.scans.items():
        if root.closed and not scan.found:
            continue
        skills = [seen for seen in view.skills if seen.root == root]
        statuses = Counter(
            seen.status for seen in skills if not seen.found.is_inner or seen.status != "skipped"
        )
        found = ", ".join(
            f"{count:,} {_STATUS_WORDS.get(status, status)}" for status, count in statuses.items()
        )
        rows.append([f"  {_short(root.path)}", found or output.style("none", dim=True)])
        for seen in skills if every else ():
            name = f"{seen.name} {seen.found.version}".strip()
            rows.append([f"    {name}", _STATUS_WORDS.get(seen.status, seen.status)])
    output.table(rows)
    if view.characters:
        share = (
            f", {view.characters / view.budget:.0%} of its budget of about {view.budget:,}"
            if view.budget
            else ""
        )
        output.line(f"  Names and descriptions take {view.characters:,} characters of every prompt{share}.")
    if len(heaviest := view.heaviest(_HEAVIEST_SHOWN)) > 1:
        output.line("  Heaviest: ", ", ".join(f"{seen.name} ({seen.characters:,})" for seen in heaviest))
    output.line("  After a change: ", view.loader.reload)
    output.line()


def _print_problems(problems: Sequence[Problem], titles: Mapping[str, str]) -> None:
    alike = defaultdict(list)
    for problem in problems:
        subject = _short(problem.path) if problem.path else problem.skill
        alike[problem._replace(skill="", path=None)].append(subject)
    for problem, subjects in alike.items():
        level = output.style(_level(problem), "red" if problem.is_error else "yellow", bold=True)
        agents = f"for {', '.join(titles[agent] for agent in problem.agents)}" if problem.agents else ""
        where = " ".join(filter(None, [", ".join(subjects), agents]))
        output.line(level, " ", output.style(problem.code, bold=True), where and f" {where}")
        output.line("  ", problem.message)
        output.line("  ", output.style("fix", "cyan"), ": ", problem.fix)
    errors = sum(problem.is_error for problem in problems)
    totals = f"\n{output.count(errors, 'error')}, {output.count(len(problems) - errors, 'warning')}."
    output.block(totals if problems else "No problems found.")


def _level(problem: Problem) -> str:
    return "error" if problem.is_error else "warning"


def _short(path: Path) -> str:
    for start, shown in ((Path.cwd().resolve(), ""), (Path.home(), "~/")):
        if path.is_relative_to(start) and (shown or start != Path.home()):
            return shown + path.relative_to(start).as_posix()
    return str(path)


def _as_json(checkup: Checkup) -> dict[str, Any]:
    skills: dict[Path, dict[str, Any]] = {}
    for view in checkup.views:
        for seen in view.skills:
            skills.setdefault(seen.found.folder, _skill_json(seen))["agents"][view.agent] = seen.status
    return {
        "skills": list(skills.values()),
        "agents": list(map(_view_json, checkup.views)),
        "problems": [
            {"severity": _level(problem), **{k: v for k, v in problem._asdict().items() if k != "is_error"}}
            for problem in checkup.problems
        ],
    }


def _skill_json(seen: Seen) -> dict[str, Any]:
    return {
        "name": seen.found.skill.declared_name,
        "description": seen.found.skill.description,
        "path": seen.found.folder,
        "scope": seen.root.scope,
        "version": seen.found.version or None,
        "agents": {},
    }


def _view_json(view: View) -> dict[str, Any]:
    return {
        "id": view.agent,
        "name": view.title,
        "folders": [
            {"path": root.path, "scope": root.scope, "read": not root.closed, "skills": len(scan.found)}
            for root, scan in view.scans.items()
        ],
        "characters": view.characters,
        "budget": view.budget,
        "heaviest": [{"name": seen.name, "characters": seen.characters} for seen in view.heaviest(10)],
        "reload": view.loader.reload,
    }
