"""Version ranges, and the tags that they choose among."""

import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import NamedTuple

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import InvalidVersion, Version

from skillpm.errors import SkillpmError

_NUMBER = r"(?:v\d+(?:\.\d+)*|\d+(?:\.\d+)+)(?:[-.+]?[a-z][\w.+-]*)?"
_CLAUSE = re.compile(r"(\^|~=|~|[<>]=?|={1,2}|!=)?\s*v?(\d[\w.+*-]*|[*x])[\s,]*", re.IGNORECASE)


class Release(NamedTuple):
    version: Version
    tag: str


def parse_range(text: str) -> SpecifierSet:
    """Python's spelling, and npm's `^1.2`, `~1.2`, `1.x` and clauses parted by spaces."""
    try:
        clauses, position, stripped = [], 0, text.strip()
        while position < len(stripped) or not position:
            clause = _CLAUSE.match(stripped, position)
            if clause is None:
                raise InvalidSpecifier
            clauses += _specifiers(clause[1] or "", clause[2])
            position = clause.end()
        return SpecifierSet(",".join(clauses))
    except ValueError:
        hint = "Write it like >=1.2,<2 or ^1.2 or ~1.2; a branch or tag is a `ref`."
        raise SkillpmError(f"{text!r} is not a version range", hint) from None


def is_range(text: str) -> bool:
    try:
        parse_range(text)
    except SkillpmError:
        return False
    return text.lower() != "x"


def releases(tags: Iterable[str], names: Collection[str] = ()) -> list[Release]:
    """Oldest first. A skill with tags of its own, by one of `names`, is versioned by those alone."""
    tags = list(tags)
    own = rf"(?:.*/)?(?:{'|'.join(map(re.escape, names))})(?:--|[-@/_])"
    return (_releases(tags, own) if names else []) or _releases(tags, "")


def newest(candidates: Iterable[Release], wanted: str = "*") -> Release | None:
    """A pre-release is chosen only by a range that names one."""
    allowed = parse_range(wanted)
    prereleases = bool(allowed.prereleases)
    return max((one for one in candidates if allowed.contains(one.version, prereleases)), default=None)


def _releases(tags: Iterable[str], prefix: str) -> list[Release]:
    pattern, found = re.compile(f"{prefix}({_NUMBER})", re.IGNORECASE), []
    for parts in filter(None, map(pattern.fullmatch, tags)):
        with suppress(InvalidVersion):
            found.append(Release(Version(parts[1]), parts[0]))
    return sorted(found)


def _specifiers(operator: str, number: str) -> list[str]:
    if number.lower() in ("*", "x"):
        return []
    partial = re.sub(r"(\.[*xX])+$", "", number)
    version = Version(partial)
    parts = version.release
    if operator in ("^", "~"):
        leading = next((at for at, part in enumerate(parts) if part), len(parts) - 1)
        raised = leading if operator == "^" else min(1, len(parts) - 1)
        return [f">={version}", "<" + ".".join(map(str, (*parts[:raised], parts[raised] + 1)))]
    if operator in ("", "=") and len(parts) < 3 and not version.is_prerelease:
        return [f"=={version}.*"]
    operator = "==" if operator in ("", "=") else operator
    return [f"{operator}{version}{'.*' if partial != number and operator in ('==', '!=') else ''}"]
