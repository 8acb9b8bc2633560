"""The repairs that cannot change what a skill means. Every other byte stays as it was."""

import json
import re
import stat
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from skillpm.authoring.lint.fields import MAX_LENGTHS, name_problem
from skillpm.folders import write_atomically
from skillpm.skill.frontmatter import InvalidYaml, load_yaml, parse_document, with_name
from skillpm.skill.paths import folder_name

# A top-level value without quotes, with the lines that continue it.
_PLAIN_FIELD = re.compile(
    r"""^([\w-]+):[ \t]+([^\s"'>|#&!{](?:[^\r\n]*\S)?(?:[ \t]*\r?\n[ \t]+\S(?:[^\r\n]*\S)?)*)""", re.MULTILINE
)


class Repair(NamedTuple):
    rule: str
    file: str
    action: str


def repaired(
    definition: str, data: bytes, folder: str, ignored: Collection[str] = ()
) -> tuple[bytes, list[Repair]]:
    """SKILL.md with its frontmatter repaired, and what was done. `folder` is the name of its folder."""
    try:
        original = data.decode()
    except UnicodeDecodeError:
        return data, []
    text = original.removeprefix("\ufeff").lstrip()
    span = parse_document(text).span
    if span is None:
        return data, []
    repairs = []
    before = original.removesuffix(text)
    if before and "frontmatter-start" not in ignored:
        before = ""
        repairs.append(Repair("frontmatter-start", definition, "removed what came before `---`"))

    def quote(field: re.Match[str]) -> str:
        rule = _reason_to_quote(field)
        if rule is None or rule in ignored:
            return field[0]
        repairs.append(Repair(rule, definition, f"put `{field[1]}` in quotes"))
        value = field[2]
        fits_double = json.dumps(value, ensure_ascii=False) == f'"{value}"'
        quoted = f'"{value}"' if fits_double else "'" + value.replace("'", "''") + "'"
        return field[0].removesuffix(value) + quoted

    text = text[: span[0]] + _PLAIN_FIELD.sub(quote, text[slice(*span)]) + text[span[1] :]
    document = parse_document(text)
    name = document.fields.get("name")
    # Another spelling of the folder's name is the same name; a different name is the author's decision.
    is_respelt = isinstance(name, str) and name != folder and folder_name(name).replace("_", "-") == folder
    if (name is None or is_respelt) and not document.error and not name_problem(folder):
        named = with_name(text.encode(), folder, markdown=True).decode()
        rule = "name-mismatch" if is_respelt else "missing-field"
        if rule not in ignored and parse_document(named).fields == {**document.fields, "name": folder}:
            repairs.append(Repair(rule, definition, f"set `name` to {folder}"))
            text = named
    return (before + text).encode(), repairs


def rewrite(path: Path, data: bytes) -> None:
    """Keeps the file's mode, and a link to it."""
    path = path.resolve()
    mode = stat.S_IMODE(path.stat().st_mode)
    write_atomically(path, data)
    path.chmod(mode)


def make_executable(path: Path) -> None:
    """For whoever may read it."""
    mode = stat.S_IMODE(path.stat().st_mode)
    path.chmod(mode | (mode & 0o444) >> 2)


def _reason_to_quote(field: re.Match[str]) -> str | None:
    try:
        value = load_yaml(field[0])
    except InvalidYaml:
        # An indented `key: value` or list item may be a misplaced field rather than more text.
        return None if re.search(r"\n[ \t]+(?:[\w-]+:\s|- |#)", field[2]) else "invalid-yaml"
    value = next(iter(value.values()))
    is_misread = field[1] in MAX_LENGTHS and not isinstance(value, str | list | None) and " #" not in field[2]
    return "field-type" if is_misread else None
