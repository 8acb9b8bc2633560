"""`gh skill`, which keeps its record in each installed skill's frontmatter."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from skillpm.project.importing.claims import (
    Claim,
    Found,
    Tool,
    at_path,
    folder_source,
    following,
    git_source,
    guarded,
)
from skillpm.skill.frontmatter import parse_document
from skillpm.skill.limits import MAX_FILE_BYTES
from skillpm.skill.tree import File
from skillpm.sources.versions import releases
from skillpm.tables import Table

_OWN_KEY = re.compile(r"github-(repo|owner|path|ref|sha|tree-sha|pinned)|local-path")
_MARK = re.compile(rb"github-repo|local-path")


def read(skill_folders: Iterable[Path], root: Path) -> Iterator[Found]:
    for folder in skill_folders:
        definition = folder / "SKILL.md"
        if not definition.is_file() or definition.stat().st_size > MAX_FILE_BYTES:
            continue
        file = File(definition.read_bytes())
        metadata = parse_document(file.text()).fields.get("metadata") if _MARK.search(file.read()) else None
        if isinstance(metadata, dict):
            record = Table({key: str(value) for key, value in metadata.items()}, f"{definition}, `metadata`")
            yield from guarded(folder.name, record, _claims(folder.name, record, root))


def is_rewritten(installed: File, upstream: File) -> bool:
    """gh adds its keys, sorts and reformats the rest, drops comments and trims blank lines."""
    return bool(_MARK.search(installed.read())) and _meaning(installed) == _meaning(upstream)


def _claims(name: str, record: Table, root: Path) -> Iterator[Claim]:
    if local := record.get("local-path", str):
        yield Claim(Tool.GH, name, folder_source(local, root))
    elif {"github-repo", "github-tree-sha"} <= record.values.keys():
        yield _from_github(name, record)


def _from_github(name: str, record: Table) -> Claim:
    owner, repository = record.get("github-owner", str), record.require("github-repo", str)
    source = git_source(f"https://github.com/{owner}/{repository}" if owner else repository)
    path = record.get("github-path", str)
    source = source._replace(skill=name) if path is None else at_path(source, path)
    resolved = record.get("github-ref", str) or ""
    ref = re.sub("^refs/(heads|tags)/", "", resolved)
    claim = Claim(Tool.GH, name, following(source, ref), fingerprint=record.require("github-tree-sha", str))
    # Unless it is pinned, gh moves a skill to each new release.
    if resolved.startswith("refs/tags/") and "github-pinned" not in record.values:
        for release in releases([ref], [name]):
            return claim._replace(source=source._replace(version=f">={release.version}"), tag=ref)
    return claim


def _meaning(file: File) -> object:
    document = parse_document(file.text().replace("\r\n", "\n"))
    fields = {key: _trimmed(value) for key, value in document.fields.items()}
    metadata = fields.pop("metadata", None) or {}
    if isinstance(metadata, dict):
        metadata = {key: value for key, value in metadata.items() if not _OWN_KEY.fullmatch(str(key))}
    return fields, metadata, document.body.strip("\n")


def _trimmed(value: object) -> object:
    return value.rstrip("\n") if isinstance(value, str) else value
