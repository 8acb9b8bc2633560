"""The faults of a SKILL.md on which agents differ: one skips the skill where another makes do."""

import re
from enum import Enum

from skillpm.authoring.lint.fields import frontmatter_findings
from skillpm.authoring.lint.fixes import repaired
from skillpm.skill.frontmatter import parse_document
from skillpm.skill.tree import File


class Flaw(Enum):
    UTF16 = "is saved as UTF-16"
    NO_FRONTMATTER = "has no frontmatter between two `---` lines"
    BLANK_START = "has blank space before its frontmatter"
    BYTE_ORDER_MARK = "starts with a byte-order mark"
    UNQUOTED_COLON = "has an unquoted colon in its frontmatter"
    INVALID_YAML = "has invalid YAML in its frontmatter"
    NO_NAME = "has no `name`"
    NO_DESCRIPTION = "has no `description`"
    NOT_TEXT = "has a `name` or `description` that YAML does not read as text"


FIXED_BY_LINT = frozenset({Flaw.BLANK_START, Flaw.BYTE_ORDER_MARK, Flaw.UNQUOTED_COLON})


def as_utf8(data: bytes) -> bytes:
    is_utf16 = data.startswith((b"\xff\xfe", b"\xfe\xff"))
    return data.decode("utf-16" if is_utf16 else "utf-8", "replace").encode()


def flaws_of(data: bytes) -> list[Flaw]:
    flaws = [Flaw.UTF16] if data.startswith((b"\xff\xfe", b"\xfe\xff")) else []
    file = File(as_utf8(data))
    rules = {finding.rule for finding in frontmatter_findings("SKILL.md", file, "")}
    if "frontmatter-missing" in rules:
        return [*flaws, Flaw.NO_FRONTMATTER]
    text = file.text()
    document = parse_document(text)
    if data.startswith(b"\xef\xbb\xbf"):
        flaws.append(Flaw.BYTE_ORDER_MARK)
    if text[0].isspace():
        flaws.append(Flaw.BLANK_START)
    if "invalid-yaml" in rules:
        quoted, _ = repaired("SKILL.md", file.read(), "")
        is_colon = "mapping values" in str(document.error) and not parse_document(quoted.decode()).error
        flaws.append(Flaw.UNQUOTED_COLON if is_colon else Flaw.INVALID_YAML)
    for key, absent in (("name", Flaw.NO_NAME), ("description", Flaw.NO_DESCRIPTION)):
        if key not in document.fields:
            flaws.append(absent)
        # Agents read YAML 1.2, in which these words are text.
        elif not isinstance(document.fields[key], str) and not re.search(
            rf"(?mi)^{key}: *(yes|no|on|off)\b", text
        ):
            flaws.append(Flaw.NOT_TEXT)
    return list(dict.fromkeys(flaws))
