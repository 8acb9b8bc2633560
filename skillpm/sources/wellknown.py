"""A site's `/.well-known/` index of skills, in versions 0.1.0 and 0.2.0."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import quote, urljoin

from skillpm.errors import SkillpmError
from skillpm.reporter import Reporter
from skillpm.skill import limits
from skillpm.skill.paths import check_paths, folder_name
from skillpm.tables import Table

# In order of preference.
INDEX_FOLDERS = (".well-known/agent-skills", ".well-known/skills")
MAX_INDEX_BYTES = 16 * 2**20
MAX_ENTRIES = 10_000
DEFINITION = "SKILL.md"

_SCHEMA = "https://schemas.agentskills.io/discovery/0.2.0/schema.json"
_HINT = "Tell the site's owner."


class Download(NamedTuple):
    url: str
    digest: str | None = None
    is_archive: bool = False


class Entry(NamedTuple):
    name: str
    files: dict[str, Download]
    """By path in the skill. An archive stands under the name of the defining file that it holds."""


def parse_index(body: bytes, url: str, reporter: Reporter) -> dict[str, Entry] | None:
    """Entries by folder, or None for another kind of page: many sites answer any path with their own."""
    text = body.decode("utf-8-sig", "replace")
    if not text.lstrip().startswith("{"):
        return None
    try:
        index = Table(json.loads(text), url)
    except (ValueError, RecursionError) as error:
        raise SkillpmError(f"{url} is not valid JSON: {error}", _HINT) from None
    schema = index.values.get("$schema")
    if schema not in (None, _SCHEMA):
        hint = "This skillpm reads versions 0.1.0 and 0.2.0; a newer one may read it."
        raise SkillpmError(f"{url} is an index of an unknown version: {schema!r}", hint)
    if schema is None and "skills" not in index.values:
        return None
    entries: dict[str, Entry] = {}
    for entry in _entries(index, reporter):
        if entries.setdefault(folder_name(entry.name), entry) != entry:
            raise SkillpmError(f"{url} lists different skills named {entry.name!r}", _HINT)
    return entries


def _entries(index: Table, reporter: Reporter) -> Iterator[Entry]:
    """One bad entry does not take the site's other skills with it."""
    listed = index.require("skills", list)
    if len(listed) > MAX_ENTRIES:
        raise SkillpmError(f"{index.where} is past the limit of {MAX_ENTRIES:,} skills", _HINT)
    read = _with_digest if index.values.get("$schema") else _with_files
    for number, values in enumerate(listed, 1):
        try:
            entry = Table(values, f"skill number {number}")
            name = entry.require("name", str)
            if not re.fullmatch(r"\w[\w. -]*", name):
                raise entry.error(f"{name!r} is not a skill's name")
            yield Entry(name, read(Table(values, name), index.where))
        except SkillpmError as error:
            reporter.warn(f"passed over an entry of {index.where}: {error.message}")


def _with_digest(entry: Table, index_url: str) -> dict[str, Download]:
    kind, digest = entry.require("type", str), entry.require("digest", str)
    if kind not in ("skill-md", "archive"):
        raise entry.error(f"the type {kind!r} is unknown")
    if not re.fullmatch("sha256:[0-9a-f]{64}", digest):
        raise entry.error("`digest` is not sha256: and 64 lower-case hex digits")
    try:
        url = urljoin(index_url, entry.require("url", str))
    except ValueError:
        raise entry.error("`url` is not a URL") from None
    return {DEFINITION: Download(url, digest, kind == "archive")}


def _with_files(entry: Table, index_url: str) -> dict[str, Download]:
    paths = [path.removeprefix("./") for path in entry.strings("files") or ()]
    if len(paths) > limits.MAX_FILES:
        raise limits.too_large(entry.where, f"{limits.MAX_FILES:,} files")
    check_paths(paths, entry.where)
    definition = next((path for path in paths if path.lower() == DEFINITION.lower()), None)
    if definition is None:
        raise entry.error(f"`files` does not list {DEFINITION}")
    return {
        DEFINITION if path == definition else path: Download(
            urljoin(index_url, quote(f"{entry.where}/{path}"))
        )
        for path in paths
    }
