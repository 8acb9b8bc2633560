"""The cases in a skill's `tests/`, and whether an answer meets one."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import re2

from skillpm.runtime.formats.fields import Fault, Fields
from skillpm.runtime.formats.templates import as_text
from skillpm.runtime.outcome import Outcome, Status
from skillpm.skill.frontmatter import load_yaml
from skillpm.skill.tree import Tree

_CASE_FILE = re.compile(r"tests/.*\.(ya?ml|json)", re.IGNORECASE)
_CASES_KEY = re.compile(r"""^(cases|[ \t{]*["']cases["'])[ \t]*:""", re.MULTILINE)
_RUN_KEYS = ("name", "inputs", "expect", "before", "confirm", "env", "git_diff", "in_project")
_TRIGGER_KEYS = ("name", "request", "triggers", "arguments")
_ABSENT = object()
_QUIET = re2.Options()
_QUIET.log_errors = False


class Expectation(NamedTuple):
    status: str
    equals: Any
    contains: tuple[str, ...]
    not_contains: tuple[str, ...]
    patterns: tuple[str, ...]
    fields: dict[str, Any]


class RunCase(NamedTuple):
    inputs: dict[str, Any]
    expect: Expectation
    before: tuple[dict[str, Any], ...]
    """The inputs of earlier calls in the same conversation."""
    confirm: bool | None
    env: dict[str, str]
    git_diff: str | None
    in_project: bool


class TriggerCase(NamedTuple):
    request: str
    triggers: bool
    arguments: dict[str, Any]


class Case(NamedTuple):
    file: str
    name: str
    body: RunCase | TriggerCase | str
    """Text says why it cannot run."""


def read_cases(tree: Tree) -> list[Case]:
    """From each YAML or JSON file under `tests/` with a top-level `cases`. Other files are someone else's."""
    cases: list[Case] = []
    for path in filter(_CASE_FILE.fullmatch, tree):
        text = tree[path].text()
        try:
            content = json.loads(text) if path.lower().endswith(".json") else load_yaml(text)
        except (ValueError, RecursionError) as error:
            if _CASES_KEY.search(text.replace("\0", "").lstrip("\ufffd")):
                cases.append(Case(path, path, f"{path} cannot be read: {error}"))
            continue
        if isinstance(content, dict) and "cases" in content:
            cases += _cases_in(path, content["cases"])
    return cases


def _cases_in(path: str, entries: object) -> Iterator[Case]:
    if not isinstance(entries, list):
        yield Case(path, path, "`cases` must be a list")
        return
    names = set()
    for position, entry in enumerate(entries):
        faults: list[Fault] = []
        fields = Fields(entry, faults, ("cases", position))
        body = _trigger_case(fields) if "request" in fields.values else _run_case(fields)
        name = fields.get("name", str, "") or f"case {position + 1}"
        name += f" ({position + 1})" if name in names else ""
        names.add(name)
        # Unknown keys count too: a misspelt expectation would otherwise pass unchecked.
        yield Case(path, name, "; ".join(fault.message for fault in faults) or body)


def _mapping(fields: Fields) -> dict[str, Any]:
    named = Fields({str(key): value for key, value in fields.values.items()}, fields.faults, fields.place)
    return {key: named.data(key) for key in named.values}


def _trigger_case(fields: Fields) -> TriggerCase:
    fields.known(_TRIGGER_KEYS)
    case = TriggerCase(
        fields.text("request"), fields.get("triggers", bool, True), _mapping(fields.child("arguments"))
    )
    if case.arguments and not case.triggers:
        fields.fault("arguments", "makes no sense for a request that should not trigger the skill")
    return case


def _run_case(fields: Fields) -> RunCase:
    fields.known(_RUN_KEYS)
    expect = fields.child("expect")
    expect.known(("status", "equals", "contains", "not_contains", "pattern", "fields"))
    if all(value in (None, [], {}) for key, value in expect.values.items() if key != "equals") and (
        "equals" not in expect.values
    ):
        fields.fault("expect", "must expect something")
    for pattern in expect.texts("pattern"):
        try:
            re2.compile(pattern, _QUIET)
        except re2.error as error:
            expect.fault("pattern", f"is not a valid RE2 pattern: {error.args[0].decode(errors='replace')}")
    expectation = Expectation(
        expect.choice("status", [status.value for status in Status], Status.OK),
        expect.data("equals") if "equals" in expect.values else _ABSENT,
        expect.texts("contains"),
        expect.texts("not_contains"),
        expect.texts("pattern"),
        _mapping(expect.child("fields")),
    )
    return RunCase(
        _mapping(fields.child("inputs")),
        expectation,
        tuple(map(_mapping, fields.children("before"))),
        fields.get("confirm", bool, False) if "confirm" in fields.values else None,
        {name: as_text(value) for name, value in _mapping(fields.child("env")).items()},
        fields.get("git_diff", str, "") if "git_diff" in fields.values else None,
        fields.get("in_project", bool, False),
    )


def unmet(expect: Expectation, outcome: Outcome) -> Iterator[str]:
    text, value = as_text(outcome.result), outcome.result
    if isinstance(value, str):
        # Models like to put JSON in a code fence.
        with suppress(ValueError, RecursionError):
            value = json.loads(text.strip().removeprefix("```json").strip("`"))
    if outcome.status != expect.status:
        yield f"the status is {outcome.status}, not {expect.status}"
    if isinstance(expect.equals, str):
        if text.strip() != expect.equals.strip():
            yield f"the output does not equal {expect.equals!r}"
    elif expect.equals is not _ABSENT and not _same(value, expect.equals):
        yield f"the output does not equal {json.dumps(expect.equals)}"
    yield from (f"the output does not contain {part!r}" for part in expect.contains if part not in text)
    yield from (f"the output contains {part!r}" for part in expect.not_contains if part in text)
    for pattern in expect.patterns:
        if not re2.search(pattern.encode(), text.encode(errors="replace")):
            yield f"the output does not match {pattern}"
    yield from unmet_fields(expect.fields, value, "field")


def unmet_fields(expected: dict[str, Any], value: Any, noun: str) -> Iterator[str]:
    for path, wanted in expected.items():
        found = _at(value, path)
        if found is _ABSENT:
            yield f"the {noun} {path} is missing"
        elif not _same(found, wanted):
            yield f"the {noun} {path} is {json.dumps(found)}, not {json.dumps(wanted)}"


def _at(value: Any, path: str) -> Any:
    """`events.0.title` is the title of the first event."""
    for part in [path] if isinstance(value, dict) and path in value else path.split("."):
        if isinstance(value, list) and part.isdecimal() and int(part) < len(value):
            value = value[int(part)]
        elif isinstance(value, dict) and part in value:
            value = value[part]
        else:
            return _ABSENT
    return value


def _same(found: Any, wanted: Any) -> bool:
    """As JSON sees it: true is not 1."""
    if isinstance(found, dict) and isinstance(wanted, dict):
        return found.keys() == wanted.keys() and all(_same(found[key], wanted[key]) for key in found)
    if isinstance(found, list) and isinstance(wanted, list):
        return len(found) == len(wanted) and all(map(_same, found, wanted))
    return bool(found == wanted) and isinstance(found, bool) == isinstance(wanted, bool)
