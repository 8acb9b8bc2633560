"""YAML as agents read it: safely, and forgiving of an unquoted colon."""

import json
import re
from typing import Any, NamedTuple

import yaml
from frontmatter.default_handlers import SafeLoader, YAMLHandler

from skillpm.skill import limits

_BLOCK = re.compile(r"\s*---[ \t]*\r?\n(.*?)^---[ \t]*(?:\r?\n|\Z)", re.DOTALL | re.MULTILINE)
_TOP_LEVEL_FIELD = re.compile(r"^([\w-]+):[ \t]*(.*(?:\n(?:[ \t].*)?$)*)", re.MULTILINE)


class InvalidYaml(ValueError):
    def __init__(self, reason: str, line: int = 1) -> None:
        super().__init__(reason)
        self.line = line


class Document(NamedTuple):
    """A Markdown file split at its frontmatter."""

    fields: dict[str, Any]
    body: str
    span: tuple[int, int] | None
    """Where the YAML lies in the text, without its `---` lines; None if there is no frontmatter."""
    error: InvalidYaml | None = None
    """Set if the YAML is invalid; `fields` then holds what a lenient agent would read."""


def load_yaml(text: str, most_bytes: int = limits.MAX_YAML_BYTES) -> Any:
    """Parse one YAML document, refusing those built to exhaust time or memory."""
    if len(text) > most_bytes:
        raise InvalidYaml(f"the YAML is larger than {most_bytes >> 20} MiB")
    try:
        _check_growth(text, most_bytes)
        return YAMLHandler().load(text)
    except yaml.MarkedYAMLError as error:
        raise InvalidYaml(
            str(error.problem), error.problem_mark.line + 1 if error.problem_mark else 1
        ) from None
    except yaml.reader.ReaderError as error:
        character = chr(error.character)
        line = text.partition(character)[0].count("\n") + 1
        raise InvalidYaml(f"the character U+{ord(character):04X} is not allowed", line) from None
    # PyYAML's constructors raise plain errors for values such as the date 2026-13-01 or `!!bool maybe`.
    except (yaml.YAMLError, ValueError, LookupError, AttributeError, TypeError, OverflowError) as error:
        raise InvalidYaml(str(error)) from None


def _check_growth(text: str, most_bytes: int) -> None:
    """Aliases load as shared values, which grow to their full size in whatever prints or walks them."""
    opened: list[tuple[str | None, int]] = []
    sizes: dict[str | None, int] = {}
    size = aliases = repeated = 0
    for event in yaml.parse(text, SafeLoader):
        if isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = len(event.value) + 1
            size += sizes[event.anchor]
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, size))
            # Until it ends, an alias to it is one to itself, and has no end.
            sizes[event.anchor] = most_bytes + 1
            size += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = opened.pop()
            sizes[anchor] = size - start
        elif isinstance(event, yaml.AliasEvent):
            aliases += 1
            size += sizes.get(event.anchor, 0)
            repeated += sizes.get(event.anchor, 0)
        if len(opened) > limits.MAX_DEPTH or aliases > limits.MAX_YAML_ALIASES:
            raise yaml.YAMLError(
                f"more than {limits.MAX_DEPTH} levels or {limits.MAX_YAML_ALIASES} aliases in the YAML"
            )
        if repeated > most_bytes:
            raise yaml.YAMLError(f"the aliases in the YAML stand for more than {most_bytes >> 20} MiB")


def parse_document(text: str) -> Document:
    block = _BLOCK.match(text)
    if block is None:
        return Document({}, text, None)
    body = text[block.end() :]
    try:
        fields = load_yaml(block[1]) or {}
        if not isinstance(fields, dict):
            raise InvalidYaml("the frontmatter is not a set of `key: value` lines")
    except InvalidYaml as error:
        error.line += text.count("\n", 0, block.start(1))
        return Document(_fields_one_by_one(block[1]), body, block.span(1), error)
    return Document({str(key): value for key, value in fields.items()}, body, block.span(1))


def body_of(text: str) -> str:
    block = _BLOCK.match(text)
    return text[block.end() :] if block else text


def _fields_one_by_one(text: str) -> dict[str, Any]:
    """One broken field is read as plain text and does not hide the others."""
    fields = {}
    for field in _TOP_LEVEL_FIELD.finditer(text[: limits.MAX_YAML_BYTES].replace("\r\n", "\n")):
        try:
            fields[field[1]] = load_yaml(field[0])[field[1]]
        except (InvalidYaml, LookupError, TypeError):
            fields[field[1]] = " ".join(field[2].split())
    return fields


def with_name(data: bytes, name: str, markdown: bool) -> bytes:
    """`data` with its top-level `name` set and every other byte as it was."""
    text = data.decode("utf-8", "surrogateescape")
    start = int(text.startswith("\ufeff"))
    head, end = 0, len(text) - start
    if markdown:
        span = parse_document(text[start:]).span
        if span is None:
            return data
        head, end = span
    before, fields, after = text[: start + head], text[start + head : start + end], text[start + end :]
    value = name if load_yaml(name) == name else json.dumps(name)
    fields, found = re.subn(
        r"""^(["']?name["']?[ \t]*:)[^\r\n]*(?:\r?\n[ \t]+[^\s#][^\r\n]*)*""",
        lambda line: f"{line[1]} {value}",
        fields,
        flags=re.MULTILINE,
    )
    if not found:
        fields = f"name: {value}" + ("\r\n" if "\r\n" in text else "\n") + fields
    return (before + fields + after).encode("utf-8", "surrogateescape")
