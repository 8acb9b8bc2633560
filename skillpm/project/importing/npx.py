"""The two locks of `npx skills`, and its way of naming and hashing a folder."""

import json
import os
import re
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path

from skillpm.errors import SkillpmError
from skillpm.project.importing.claims import (
    Claim,
    Found,
    Skipped,
    Tool,
    at_path,
    folder_source,
    following,
    git_source,
    guarded,
)
from skillpm.skill.tree import Tree
from skillpm.sources.spec import Source, parse_source
from skillpm.tables import Table, read_text

# ICU's order for ASCII, by which JavaScript's `localeCompare` sorts.
_COLLATION = {
    character: rank
    for rank, character in enumerate(
        " _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$0123456789abcdefghijklmnopqrstuvwxyz"
    )
}


def read(root: Path, is_global: bool) -> Iterator[Found]:
    path, newest = (_global_lock(root), 3) if is_global else (root / "skills-lock.json", 1)
    text = read_text(path)
    if text is None:
        return
    try:
        lock = Table(json.loads(text.removeprefix("\ufeff")), str(path))
    except (ValueError, RecursionError) as error:
        hint = "Correct the file, or restore it from version control."
        raise SkillpmError(f"{path} is not valid JSON: {error}", hint) from None
    if lock.require("version", int) > newest:
        raise lock.error(f"this skillpm reads up to version {newest}", "A newer skillpm may read it.")
    skills = lock.table("skills")
    for name in skills.values:
        entry = skills.table(name)
        folder = re.sub(r"[^a-z0-9._]+", "-", name.lower()).strip(".-")[:255] or "unnamed-skill"
        yield from guarded(folder, entry, _claims(name, folder, entry, root))


def is_left_out(path: str) -> bool:
    *folders, name = path.split("/")
    return name == "metadata.json" or not {"__pycache__", "__pypackages__"}.isdisjoint(folders)


def folder_hash(tree: Tree) -> str:
    """The lock's `computedHash`. Names outside ASCII may sort otherwise, so only a match proves anything."""

    def collated(path: str) -> tuple[list[int], list[bool]]:
        return [_COLLATION.get(c, ord(c)) for c in path.lower()], [c.isupper() for c in path]

    digest = sha256()
    for path in sorted(tree, key=collated):
        if "node_modules" not in path.split("/")[:-1]:
            digest.update(path.encode(errors="replace"))
            digest.update(tree[path].read())
    return digest.hexdigest()


def _global_lock(home: Path) -> Path:
    state = os.environ.get("XDG_STATE_HOME")
    return (Path(state, "skills") if state else home / ".agents") / ".skill-lock.json"


def _claims(name: str, folder: str, entry: Table, root: Path) -> Iterator[Found]:
    kind = entry.require("sourceType", str)
    source = _source(kind, entry, root)
    if source is None:
        yield Skipped(folder, f"comes from {kind}, which is not a source for skillpm")
        return
    path = entry.get("skillPath", str) if kind not in ("local", "well-known") else None
    source = source._replace(skill=name) if path is None else at_path(source, path)
    fingerprint = entry.get("computedHash", str) or entry.get("skillFolderHash", str) or ""
    yield Claim(Tool.SKILLS, folder, source, fingerprint=fingerprint)


def _source(kind: str, entry: Table, root: Path) -> Source | None:
    text = entry.get("sourceUrl", str) or entry.require("source", str)
    if kind == "local":
        return folder_source(text, root)
    if kind == "well-known":
        site = entry.get("sourceBaseUrl", str) or text
        return parse_source(site if "://" in site else f"https://{site}")
    if kind in ("github", "gitlab", "git"):
        text = f"gitlab:{text}" if kind == "gitlab" and ":" not in text else text
        # gh shares the global lock and calls a ref `pinnedRef`.
        return following(git_source(text), entry.get("pinnedRef", str) or entry.get("ref", str))
    return None
