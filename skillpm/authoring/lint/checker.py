"""Runs every check on each skill, then the checks that compare skills."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from skillpm.audit.report import Finding, Severity
from skillpm.authoring.lint import fixes, prose
from skillpm.authoring.lint.fields import frontmatter_findings
from skillpm.authoring.lint.fixes import Repair
from skillpm.authoring.lint.links import Links, references_of_others
from skillpm.authoring.lint.overlap import Entry, overlaps
from skillpm.authoring.lint.rules import finding
from skillpm.authoring.lint.scripts import script_findings
from skillpm.authoring.lint.subject import Subject
from skillpm.authoring.targets import Target
from skillpm.skill.model import Kind, parse_skill
from skillpm.skill.tree import File, Tree

_FIXTURE_FOLDERS = frozenset({"test", "tests", "testdata", "fixtures", "__fixtures__", "evals"})


class Linted(NamedTuple):
    name: str
    description: str
    folder: Path
    findings: list[Finding]
    repairs: list[Repair]
    """Made, if repairs were asked for; else possible."""


class _Compared(NamedTuple):
    """The little that is kept of a skill for comparing it with the others."""

    linted: Linted
    definition: str
    hash: str
    competes: bool


def lint(
    targets: Iterable[Target],
    strict: bool = False,
    fix: bool = False,
    definition_findings: Callable[[Tree], Iterable[Finding]] = lambda tree: (),
    ignored: Collection[str] = (),
) -> list[Linted]:
    """`definition_findings` checks pipelines and functions. With `fix`, what remains is reported."""

    def check(target: Target) -> list[Finding]:
        return [
            one for one in _skill_findings(target, strict, definition_findings) if one.rule not in ignored
        ]

    compared = []
    shared: set[str] = set()
    for target in targets:
        findings = check(target)
        repairs, files = _repairs(target, findings, ignored)
        if fix and repairs:
            target = _apply(target, files)
            findings = check(target)
        skill = target.skill
        linted = Linted(skill.name, skill.description, target.folder, findings, repairs)
        content = "" if target.error else target.tree[skill.definition].hash
        shared.update(() if target.error else references_of_others(target.tree))
        compared.append(_Compared(linted, skill.definition, content, prose.chosen_by_description(skill)))
    for group in _loaded_together(compared):
        if "duplicate-name" not in ignored:
            _report_duplicates(group)
        if "overlap" not in ignored:
            _report_overlaps([one for one in group if one.competes])
    for one in compared:
        findings, owner = one.linted.findings, one.linted.folder.name
        findings[:] = (
            f for f in findings if f.rule != "unused-reference" or f"{owner}/{f.file}" not in shared
        )
        findings.sort(key=lambda found: (found.file, found.line, found.rule))
    return [one.linted for one in compared]


def _skill_findings(
    target: Target, strict: bool, definition_findings: Callable[[Tree], Iterable[Finding]]
) -> list[Finding]:
    skill, tree, folder, error = target
    if error:
        return [finding("unreadable-skill", skill.definition, 1, error)]
    subject = Subject(skill, tree, folder)
    found = [
        finding("broken-link", path, 1, "it is a symbolic link to nothing")
        for path, _ in tree.omitted
        if not os.path.exists(folder / path)
    ]
    try:
        if skill.kind is Kind.INSTRUCTIONS:
            found += frontmatter_findings(skill.definition, tree[skill.definition], folder.name, strict)
            found += Links(subject).findings()
            found += prose.body_findings(subject)
        else:
            found += definition_findings(tree)
        found += prose.description_findings(subject)
        found += prose.home_path_findings(subject)
        found += script_findings(subject)
    except OSError as problem:
        found.append(finding("unreadable-skill", skill.definition, 1, str(problem)))
    return found


def _repairs(
    target: Target, findings: list[Finding], ignored: Collection[str]
) -> tuple[list[Repair], dict[str, File]]:
    """What can be repaired, and the files as they would then be."""
    skill, tree, folder, error = target
    repairs: list[Repair] = []
    files = {}
    if (
        not error
        and skill.kind is Kind.INSTRUCTIONS
        and any(one.severity >= Severity.HIGH for one in findings)
    ):
        file = tree[skill.definition]
        data, repairs = fixes.repaired(skill.definition, file.read(), folder.name, ignored)
        if repairs:
            files[skill.definition] = File(data, file.executable)
    for one in findings:
        if one.rule == "script-not-executable":
            repairs.append(Repair(one.rule, one.file, "set the execute bit"))
            files[one.file] = File(tree[one.file].read(), executable=True)
    return repairs, files


def _apply(target: Target, files: dict[str, File]) -> Target:
    skill, tree, folder, _ = target
    for path, file in files.items():
        if path == skill.definition:
            fixes.rewrite(folder / path, file.read())
            skill = parse_skill(path, file, skill.path, folder.name)
        else:
            fixes.make_executable(folder / path)
    return Target(skill, Tree({**tree, **files}, tree.omitted), folder)


def _loaded_together(skills: list[_Compared]) -> Iterator[list[_Compared]]:
    """Groups that one agent could see at once: not `.claude` with `.cursor`, nor one fixture with another."""
    if not skills:
        return
    depth = len(Path(os.path.commonpath([one.linted.folder.parent for one in skills])).parts)
    groups = defaultdict(list)
    for one in skills:
        parts = one.linted.folder.parts[depth:-1]
        hidden = [number for number, part in enumerate(parts, 1) if part.startswith(".")]
        is_fixture = not _FIXTURE_FOLDERS.isdisjoint(parts)
        groups[parts if is_fixture else parts[: hidden[0]] if hidden else ()].append(one)
    yield from groups.values()


def _report_duplicates(skills: list[_Compared]) -> None:
    first: dict[str, _Compared] = {}
    for one in skills:
        other = first.setdefault(one.linted.name, one)
        is_copy = one.hash == other.hash and one.linted.folder.parent != other.linted.folder.parent
        if other is not one and not (
            is_copy and "plugins" in _seen_from(one, other) + _seen_from(other, one)
        ):
            message = (
                f"{_seen_from(one, other)} is {'a copy, ' if is_copy else ''}also named {one.linted.name}"
            )
            severity = Severity.MEDIUM if is_copy else Severity.HIGH
            one.linted.findings.append(finding("duplicate-name", one.definition, 1, message, severity))


def _report_overlaps(skills: list[_Compared]) -> None:
    entries = [Entry(one.linted.name, one.linted.description) for one in skills]
    for index, rival, similarity in overlaps(entries):
        one, other = skills[index], skills[rival]
        message = f"its description shares {similarity:.0%} of its words with {_seen_from(one, other)}"
        one.linted.findings.append(finding("overlap", one.definition, 1, message))


def _seen_from(one: _Compared, other: _Compared) -> str:
    return Path(os.path.relpath(other.linted.folder, one.linted.folder)).as_posix()
