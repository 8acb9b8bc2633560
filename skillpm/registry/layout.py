"""An index's manifest, `index.json`: its format's version, and the file that holds each source's skills."""

import json
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from skillpm.errors import SkillpmError
from skillpm.registry.local import BUNDLED, MANIFEST, LocalIndex
from skillpm.tables import Table

VERSION = 1
SHARDS = "sources"
MAX_SOURCES = 50_000
MAX_SKILLS = 500_000
MAX_FILE_BYTES = 32 * 2**20
MAX_INDEX_BYTES = 2**30
REBUILD = "Ask its publisher to build it again with `skill index build`."

_SHARD_FILE = re.compile(rf"{SHARDS}/[a-z0-9][a-z0-9._+-]{{0,150}}\.json")
_SHA256 = re.compile(r"[0-9a-f]{64}")


class Listed(NamedTuple):
    """One source in the manifest."""

    source: str
    skills: int
    file: str
    sha256: str


def parse_manifest(text: str, where: str) -> list[Listed]:
    table = parse_json(text, where)
    version = table.values.get("version")
    if type(version) is int and version > VERSION:
        problem = f"{where} is an index of version {version}, and this skillpm reads version {VERSION}"
        raise SkillpmError(problem, "Upgrade skillpm.")
    if version != VERSION or "sources" not in table.values:
        raise SkillpmError(f"{where} is not a skillpm index", "`skill index build` makes one.")
    if len(table.require("sources", list)) > MAX_SOURCES:
        raise past_limit(where, f"{MAX_SOURCES:,} sources")
    listed = [_listed(entry) for entry in table.tables("sources")]
    if sum(one.skills for one in listed) > MAX_SKILLS:
        raise past_limit(where, f"{MAX_SKILLS:,} skills")
    if len({one.file for one in listed}) < len(listed):
        raise table.error("names a file twice", REBUILD)
    return listed


def _listed(table: Table) -> Listed:
    listed = Listed(
        table.require("source", str),
        table.require("skills", int),
        table.require("file", str),
        table.require("sha256", str),
    )
    if not _SHARD_FILE.fullmatch(listed.file):
        raise table.error(f"`file` must be a plain name under {SHARDS}/", REBUILD)
    if not _SHA256.fullmatch(listed.sha256) or listed.skills < 0:
        raise table.error("`sha256` must be 64 hex digits, and `skills` a count", REBUILD)
    return listed


def dump_manifest(listed: Iterable[Listed]) -> bytes:
    rows = [one._asdict() for one in sorted(listed, key=lambda one: one.file)]
    return dump_rows({"version": VERSION}, "sources", rows)


def read_manifest(index: LocalIndex) -> list[Listed]:
    return index.read(MANIFEST, parse_manifest)


def shard_file(index: LocalIndex, listed: Listed) -> str:
    """A user's copy names files by content, so that a refresh overwrites none that is in use."""
    return listed.file if index.name == BUNDLED else f"{SHARDS}/{listed.sha256}.json"


def parse_json(text: str, where: str) -> Table:
    try:
        values = json.loads(text.removeprefix("\ufeff"))
    except (ValueError, RecursionError) as error:
        hint = "Check that the location is an index, as `skill index build` writes it."
        raise SkillpmError(f"{where} is not valid JSON: {error}", hint) from None
    if not isinstance(values, dict):
        raise SkillpmError(f"{where} is not part of a skillpm index", "`skill index build` makes one.")
    return Table(values, where)


def dump_rows(head: dict[str, Any], key: str, rows: Iterable[dict[str, Any]]) -> bytes:
    """JSON with one row a line, so that a change to a skill or a source is a one-line diff."""
    fields = "".join(f'"{name}": {_compact(value)},\n' for name, value in head.items())
    lines = ",\n".join(map(_compact, rows))
    return f'{{\n{fields}"{key}": [\n{lines}\n]}}\n'.encode(errors="replace")


def _compact(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def past_limit(where: str, limit: str) -> SkillpmError:
    return SkillpmError(f"{where} is past the limit of {limit}", "Ask its publisher to split the index.")
