"""`skill audit`."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from skillpm.audit.catalogue import RULES
from skillpm.audit.report import Rule, Severity
from skillpm.authoring.auditing import REFUSED, Candidate, Inspector
from skillpm.cli import formats, options, output
from skillpm.cli.completion import names_or_folders
from skillpm.cli.console import console
from skillpm.cli.findings import print_capabilities, print_findings, report_json, styled_verdict
from skillpm.cli.formats import Checked
from skillpm.cli.formats.changes import LOOSER_POLICY, NEW_APPROVAL, changes_since
from skillpm.cli.formats.github import print_annotations
from skillpm.cli.formats.rules import explain_rule
from skillpm.cli.formats.sarif import print_sarif
from skillpm.errors import SkillpmError, did_you_mean
from skillpm.project.project import load_project
from skillpm.project.scope import scope_to_read
from skillpm.skill.paths import folder_name
from skillpm.sources.cache import Cache
from skillpm.sources.fetcher import Fetcher
from skillpm.sources.spec import Origin, parse_source
from skillpm.sources.spellings import is_bare_name

_RULES: Mapping[str, Rule] = {**RULES, **{rule.id: rule for rule in (REFUSED, NEW_APPROVAL, LOOSER_POLICY)}}
_MOST_SHOWN_IN_FULL = 20


@click.command("audit")
@click.argument("subjects", metavar="[NAME|PATH|SOURCE]...", nargs=-1, shell_complete=names_or_folders)
@click.option("-s", "--skill", "names", metavar="NAME", multiple=True, help="Only this skill of those found.")
@click.option("--base", metavar="REF", help="Also fail on approvals added or policy loosened since REF.")
@formats.fail_on_option("The severity that fails the check.  [default: the policy's, or high]")
@formats.format_option
@formats.explain_option
@options.global_
@options.offline
@options.json
@options.verbosity
def command(
    subjects: Sequence[str],
    names: Sequence[str],
    base: str | None,
    fail_on: Severity | None,
    format_: str | None,
    explain: str | None,
    is_global: bool,
    offline: bool,
    as_json: bool,
) -> None:
    """Show what skills can do and what is risky. Installs nothing and runs nothing.

    With no argument, every skill in the agents' folders, managed or not, and every locked one.
    It exits 1 if any is blocked.

    \b
    Examples:
      skill audit
      skill audit ./skills --format sarif
      skill audit anthropics/skills --skill pdf
      skill audit --base origin/main
    """
    format_ = formats.chosen_format(format_, as_json)
    if explain:
        explain_rule(explain, _RULES, format_ == "json")
        return
    project = load_project(scope_to_read(is_global), console())
    if base is not None and project.scope.is_global:
        raise click.UsageError("--base compares two versions of a project; run it in one, without --global.")
    with Fetcher(Cache(), console(), offline) as fetcher:
        inspector = Inspector(project, fetcher, fail_on)
        skills = _audited(inspector, _candidates(inspector, subjects, names))
    changes = [] if base is None else [changes_since(project, base, skills)]
    console().clear()
    if format_ == "json":
        found = {"changes": [one.as_json() for one in changes[0].report.findings]} if changes else {}
        output.print_json({"skills": list(map(_as_json, skills)), **found})
    elif format_ == "sarif":
        print_sarif([*skills, *changes], _RULES, "audit")
    else:
        if format_ == "github":
            print_annotations([*skills, *changes])
        else:
            _print_text(skills, changes)
        _print_summary(skills, project.scope.is_global)
    if any(skill.report.blocking(skill.fail_on) for skill in [*skills, *changes]):
        raise click.exceptions.Exit(1)


def _candidates(inspector: Inspector, subjects: Sequence[str], names: Sequence[str]) -> Iterator[Candidate]:
    """A bare name means an installed skill before a folder; anything else, a path before a source."""
    local: list[Iterable[Candidate]] = [] if subjects else [inspector.named(None)]
    paths, sources = [], []
    for text in dict.fromkeys(subjects):
        if is_bare_name(text) and folder_name(text) in inspector.names:
            local.append(inspector.named(text))
        elif os.path.lexists(text):
            paths.append(Path(text))
        elif is_bare_name(text):
            hint = (
                did_you_mean(text, inspector.names) + "Add -g for global skills, or give a path or a source."
            )
            raise SkillpmError(f"no skill named {text!r} is installed here", hint)
        elif (source := parse_source(text)).origin is Origin.FOLDER:
            paths.append(Path(source.url))
        else:
            sources.append(source)
    wanted, met = set(map(folder_name, names)), set()
    for group in (*local, inspector.at(paths)):
        for candidate in group:
            met.add(folder_name(candidate.name))
            if not wanted or folder_name(candidate.name) in wanted:
                yield candidate
    if not sources and (unmet := wanted - met):
        raise SkillpmError(
            f"there is no skill named {min(unmet)!r} among these", did_you_mean(min(unmet), met)
        )
    for source in sources:
        yield from inspector.offered(source, names)


def _audited(inspector: Inspector, candidates: Iterable[Candidate]) -> list[Checked]:
    """The same skill in several agents' folders is one result with several paths."""
    skills: dict[object, Checked] = {}
    for candidate in inspector.prepared(candidates):
        name, target, origin, pin = candidate
        console().status(f"Auditing {name}")
        report = inspector.report(candidate)
        digest = None if target.error else target.tree.digest
        is_installed = origin in ("managed", "unmanaged")
        key = (name, digest, report) if is_installed else (origin, pin, target.folder)
        extra: dict[str, Any] = {"paths": [], "origin": origin, "digest": digest}
        extra |= {"source": pin and pin.source, "commit": pin and (pin.commit or None)}
        checked = Checked(name, target.skill.description, target.folder, report, inspector.fail_on, extra)
        skills.setdefault(key, checked).extra["paths"].append(target.folder)
    return list(skills.values())


def _as_json(skill: Checked) -> dict[str, Any]:
    about = {"name": skill.name, "description": skill.description, "path": skill.path}
    return {**about, **skill.extra, **report_json(skill.report, skill.fail_on)}


def _print_text(skills: Sequence[Checked], changes: Sequence[Checked]) -> None:
    """Of many skills, only those with findings are shown."""
    verbosity, here = console().verbosity, Path.cwd()
    shows_all = verbosity > 0 or (verbosity == 0 and len(skills) <= _MOST_SHOWN_IN_FULL)
    for skill in skills:
        if skill.report.findings or shows_all:
            origin = skill.extra["origin"]
            notes = {"unmanaged": "not managed", "locked": "locked, not installed"}
            where = ", ".join(
                filter(None, ["" if origin == "locked" else skill.folder(here), notes.get(origin)])
            )
            verdict = styled_verdict(skill.report.verdict(skill.fail_on))
            output.line(
                verdict,
                " ",
                output.style(skill.name, bold=True),
                output.style(where and f"  {where}", dim=True),
            )
            print_findings(skill.report.findings)
            if verbosity >= 0:
                print_capabilities(skill.report.capabilities, every=verbosity > 0)
            if skill.report.findings or skill.report.capabilities:
                output.line()
    for change in changes:
        found = change.report.findings
        output.line(
            output.style(change.description, bold=True),
            "" if found else ": nothing newly approved or allowed",
        )
        print_findings(found)


def _print_summary(skills: Sequence[Checked], is_global: bool) -> None:
    verdicts = Counter(skill.report.verdict(skill.fail_on) for skill in skills)
    words = {"block": "blocked", "warn": "with findings", "pass": "passed"}
    totals = ", ".join(
        f"{verdicts[verdict]:,} {word}" for verdict, word in words.items() if verdicts[verdict]
    )
    output.line(f"Audited {output.count(len(skills), 'skill')}{totals and ': '}{totals}.")
    if not skills:
        console().warn(
            "no agent's folder has a skill; to audit others, give a path" + ", or -g" * (not is_global)
        )
    for skill in skills:
        if rule := next((found.rule for found in skill.report.blocking(skill.fail_on)), None):
            console().note(f"`skill audit --explain {rule}` describes that rule.")
            if skill.extra["origin"] in ("managed", "locked") and rule in RULES:
                approve = f"skill install{' -g' * is_global} --allow {rule}"
                console().note(f"If you have read the finding and accept it: {approve}")
            break
