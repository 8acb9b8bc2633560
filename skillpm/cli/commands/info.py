"""`skill info`: describe a skill without installing it."""

import os
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import click

from skillpm.audit.report import Capability
from skillpm.cli import options, output
from skillpm.cli.completion import names_or_folders
from skillpm.cli.console import console
from skillpm.cli.findings import print_capabilities, print_findings, report_json, styled_verdict
from skillpm.errors import SkillpmError
from skillpm.project.inventory import installed_skills
from skillpm.project.project import load_project
from skillpm.project.scope import global_scope, project_scope
from skillpm.registry.advisories import Advisories, Advisory
from skillpm.registry.entries import Entry, install_command
from skillpm.registry.lookalikes import well_known_near_miss
from skillpm.registry.profile import Profile, profiles_of
from skillpm.runtime.tokens import estimate
from skillpm.skill.discovery import discover, select
from skillpm.skill.model import Skill, definition_in
from skillpm.skill.needs import Needs
from skillpm.skill.paths import folder_name
from skillpm.sources.cache import Cache
from skillpm.sources.fetcher import Fetcher, Snapshot
from skillpm.sources.spec import Origin, Source, parse_source
from skillpm.sources.spellings import is_bare_name

_FILES_SHOWN = 20
_VERSIONS_SHOWN = 8


class Subject(NamedTuple):
    text: str
    source: Source
    names: Sequence[str] = ()
    entry: Entry | None = None
    locked_commit: str | None = None
    """None unless the skill is installed; empty if its source has no commits."""


@click.command()
@click.argument("target", metavar="NAME|SOURCE", shell_complete=names_or_folders)
@click.option("-s", "--skill", "names", metavar="NAME", multiple=True, help="Which of the source's skills.")
@options.offline
@options.json
@options.verbosity
def command(target: str, names: Sequence[str], offline: bool, as_json: bool) -> None:
    """Read and audit a skill where it lives, and install nothing. -v shows every file and version.

    \b
    Examples:
      skill info ponytail
      skill info anthropics/skills --skill pdf
    """
    subject = _subject(target)
    entry, names = subject.entry, [*(names or subject.names)]
    with Fetcher(Cache(), console(), offline) as fetcher:
        try:
            snapshot = fetcher.open(subject.source, subject.locked_commit or "")
            names += filter(None, [snapshot.source.skill])
            skills = select(snapshot.listing, snapshot.base, names) if names else _all_skills(snapshot)
            if len(skills) > 1 and not names and not as_json:
                _print_overview(snapshot, skills)
                return
            profiles = profiles_of(fetcher, snapshot, skills)
        except SkillpmError as error:
            if entry is None or names != [entry.selector]:
                raise
            console().warn(f"{error.message}; showing only what the index recorded")
            _show_entry(entry, as_json)
            return
        console().clear()
        if entry and names == [entry.selector] and profiles[0].tree.digest != entry.digest:
            console().note(f"{entry.name} has changed since it was indexed; this is how it is now.")
        if as_json:
            output.print_json({"skills": [_as_json(snapshot, profile) for profile in profiles]})
            return
        for number, profile in enumerate(profiles):
            if number:
                output.line()
            _print(snapshot, profile)
        if subject.locked_commit is None and not any(profile.advisories for profile in profiles):
            selectors = [name for name in names if name != snapshot.source.skill]
            _print_command(install_command(subject.text, *selectors))


def _subject(target: str) -> Subject:
    """A name means an installed skill, else a skill's folder here, else an indexed skill."""
    if not is_bare_name(target):
        source = parse_source(target)
        if known := well_known_near_miss(source.url):
            console().warn(f"{source.text} is not {known}, which it resembles")
        return Subject(target, source)
    for scope in filter(None, (project_scope(), global_scope())):
        project = load_project(scope, console())
        if pin := project.pins.get(folder_name(target)):
            source = pin.as_source()._replace(ref=pin.ref or None)
            if source.origin is Origin.FOLDER:
                source = source._replace(url=os.path.normpath(scope.root / source.url))
            console().note(f"{pin.name} is installed; this is the source that {scope.lock_path} pins.")
            selector = f"./{pin.path}" if pin.path else pin.skill or pin.name
            return Subject(pin.source, source, [selector], locked_commit=pin.commit)
        for skill in installed_skills(project):
            if folder_name(skill.name) == folder_name(target):
                console().note(f"{skill.name} is installed, and not managed by skillpm.")
                return Subject(str(skill.path), parse_source(str(skill.path)), locked_commit="")
    if os.path.isdir(target) and definition_in(os.listdir(target)):
        return _subject(f"./{target}")
    from skillpm.cli.bare_name import only_skill_named

    entry = only_skill_named(target, "info").entry
    return Subject(entry.short_source, parse_source(entry.short_source), [entry.selector], entry)


def _all_skills(snapshot: Snapshot) -> Sequence[Skill]:
    if skills := discover(snapshot.listing, snapshot.base).skills:
        return skills
    raise SkillpmError(f"{snapshot.listing.label} has no skill", "A skill is a folder with a SKILL.md.")


def _print_overview(snapshot: Snapshot, skills: Sequence[Skill]) -> None:
    console().clear()
    output.table((skill.name, " ".join(skill.description.split())) for skill in skills)
    count = output.count(len(skills), "skill")
    console().note(f"{snapshot.source.text} has {count}; add `--skill NAME` to see one in full.")


def _as_json(snapshot: Snapshot, profile: Profile) -> dict[str, Any]:
    skill, tree = profile.skill, profile.tree
    return {
        "name": skill.name,
        "description": skill.description,
        "path": skill.path,
        "kind": skill.kind,
        "source": snapshot.source.url,
        "ref": snapshot.ref or None,
        "commit": snapshot.commit or None,
        "digest": tree.digest,
        "license": profile.license,
        "versions": profile.versions,
        "size": tree.size,
        "files": [{"path": path, "size": f.size, "executable": f.executable} for path, f in tree.items()],
        "tokens": _tokens(skill),
        "dependencies": _dependencies(profile.needs),
        "advisories": [advisory._asdict() for advisory in profile.advisories],
        **report_json(profile.report),
    }


def _print(snapshot: Snapshot, profile: Profile) -> None:
    skill, tree, tokens = profile.skill, profile.tree, _tokens(profile.skill)
    every = console().verbosity > 0
    _print_head(skill.name, profile.report.verdict(), skill.description, profile.advisories)
    dependencies = _dependencies(profile.needs).items()
    needs = "; ".join(
        f"{kind.replace('_', ' ')}: {', '.join(found)}" for kind, found in dependencies if found
    )
    _print_facts(
        source=snapshot.source.url,
        path=skill.path,
        commit=snapshot.commit + (f" ({snapshot.ref})" if snapshot.ref not in ("", snapshot.commit) else ""),
        digest=tree.digest,
        versions=_some(profile.versions, None if every else _VERSIONS_SHOWN) or "none tagged",
        licence=profile.license or "none found",
        tokens=f"about {tokens['always']:,} in every prompt, {tokens['when_used']:,} more when used",
        needs=needs or "nothing declared",
        problem=skill.problem,
    )
    _heading(f"Files ({len(tree):,}, {_size(tree.size)})")
    shown = sorted(tree, key=lambda path: path != skill.definition)[: None if every else _FILES_SHOWN]
    for path in shown:
        output.line(f"  {_size(tree[path].size):>9}  ", path, " (executable)" * tree[path].executable)
    if len(shown) < len(tree):
        output.line(f"  and {len(tree) - len(shown):,} more; -v lists them")
    _heading("Capabilities", profile.report.capabilities)
    print_capabilities(profile.report.capabilities, every=every)
    _heading("Findings", profile.report.findings)
    print_findings(profile.report.findings)


def _show_entry(entry: Entry, as_json: bool) -> None:
    advisories = Advisories.load().matching(entry.source, entry.commit, entry.digest)
    if as_json:
        facts = {**entry.as_json(), "advisories": [advisory._asdict() for advisory in advisories]}
        output.print_json({"skills": [{**facts, "from_index": True}]})
        return
    _print_head(entry.name, entry.verdict, entry.description or "", advisories)
    _print_facts(
        source=entry.source,
        path=entry.path,
        commit=entry.commit or "",
        digest=entry.digest,
        licence=entry.license or "none found",
        files=f"{entry.files:,}, {_size(entry.size)}",
        topics=", ".join(entry.topics.split()),
        rules=entry.ruleset,
    )
    _heading("Capabilities", entry.capabilities)
    parts = (capability.partition(":") for capability in entry.capabilities)
    print_capabilities(Capability(kind, value, "", 0) for kind, _, value in parts)
    if not advisories:
        _print_command(entry.install_command)


def _print_head(name: str, verdict: str, description: str, advisories: Iterable[Advisory]) -> None:
    output.line(output.style(name, bold=True), "  ", styled_verdict(verdict))
    for advisory in advisories:
        output.line(output.style("withdrawn", "red", bold=True), ": ", advisory)
    if description:
        # As one line, so that it cannot pose as the facts below it.
        output.line(" ".join(description.split()))
    output.line()


def _print_facts(**facts: str) -> None:
    for label, value in facts.items():
        if value:
            output.line("  ", output.style(label.ljust(10), dim=True), value)


def _heading(title: str, items: object = True) -> None:
    output.line()
    output.line(output.style(title, bold=True), "" if items else ": none")


def _print_command(command: str) -> None:
    output.line()
    output.line("Install with: ", output.style(command, "cyan"))


def _tokens(skill: Skill) -> dict[str, int]:
    """Agents list every skill's name and description, and load the rest only to use it."""
    always = estimate(f"{skill.name}: {skill.description}")
    return {"always": round(always), "when_used": round(estimate(skill.body))}


def _dependencies(needs: Needs) -> dict[str, list[str]]:
    return {
        "skills": list(needs.skills),
        "neighbours": list(dict.fromkeys(sibling.path for sibling in needs.siblings)),
        "programs": [*needs.programs, *filter(None, [" or ".join(needs.any_programs)])],
        "variables": list(needs.variables),
        "python_packages": [package.requirement for package in needs.python_packages],
        "npm_packages": [package.requirement for package in needs.npm_packages],
    }


def _some(items: Sequence[str], most: int | None) -> str:
    shown = items[:most]
    return ", ".join(shown) + (f" and {len(items) - len(shown):,} more" if len(shown) < len(items) else "")


def _size(size: int) -> str:
    return f"{size} B" if size < 1000 else f"{size / 1e3:.1f} kB" if size < 1e6 else f"{size / 1e6:.1f} MB"
