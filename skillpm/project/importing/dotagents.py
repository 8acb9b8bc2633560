"""dotagents' `agents.toml`, and its `agents.lock`, which git usually ignores."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from skillpm.project.importing.claims import (
    EVERY_SKILL,
    Claim,
    Found,
    Tool,
    at_path,
    folder_source,
    following,
    git_source,
    guarded,
)
from skillpm.sources.spec import Origin, Source, parse_source
from skillpm.tables import Table, parse_toml, read_text


def read(root: Path, is_global: bool) -> Iterator[Found]:
    base = root / ".agents" if is_global else root
    files = (base / "agents.toml", base / "agents.lock")
    manifest, lock = (parse_toml(read_text(path) or "", str(path)) for path in files)
    if (manifest.get("version", int) or 1) > 1:
        raise manifest.error("this skillpm reads up to version 1", "A newer skillpm may read it.")
    # Other tools have a file of this name too.
    if "version" not in manifest.values or not isinstance(manifest.values.get("skills"), list):
        return
    pins = {name: lock.table("skills").table(name) for name in lock.table("skills").values}
    entries = [(entry.require("name", str), entry) for entry in manifest.tables("skills")]
    named = tuple(name for name, _ in entries)
    for name, entry in entries:
        yield from guarded(name, entry, _claims(entry, manifest, pins, named, base))


def _claims(
    entry: Table, manifest: Table, pins: Mapping[str, Table], named: tuple[str, ...], base: Path
) -> Iterator[Claim]:
    name, text, path = entry.require("name", str), entry.require("source", str), entry.get("path", str)
    source = _source(text, entry, manifest.get("defaultRepositorySource", str) or "github", base)
    uses_claude = "claude" in (manifest.strings("agents") or ())
    folders = (".agents/skills", ".claude/skills") if uses_claude else (".agents/skills",)
    excluded = (*(entry.strings("exclude") or ()), *named)
    candidates = [each for each in pins if each not in excluded] if name == EVERY_SKILL else [name]
    pinned = [each for each in candidates if each in pins and pins[each].get("source", str) == text]
    for each in pinned:
        located = _located(source, each, pins[each].get("resolved_path", str))
        yield Claim(
            Tool.DOTAGENTS, each, located, pins[each].get("resolved_commit", str) or "", folders=folders
        )
    if not pinned:
        located = at_path(source, path or "") if name == EVERY_SKILL else _located(source, name, path)
        yield Claim(Tool.DOTAGENTS, name, located, folders=folders, excluded=excluded)


def _located(source: Source, name: str, path: str | None) -> Source:
    if path is not None and source.origin is Origin.GIT:
        return at_path(source, path)
    return source if source.origin is Origin.FOLDER and not path else source._replace(skill=name)


def _source(text: str, entry: Table, host: str, base: Path) -> Source:
    if text.startswith("path:"):
        return folder_source(text.removeprefix("path:"), base)
    if text.startswith("git:") and not text.startswith("git://"):
        source = git_source(text.removeprefix("git:"))
    else:
        source = parse_source(text if ":" in text or host == "github" else f"{host}:{text}", stored=True)
    return following(source, entry.get("ref", str))
