"""`.skillpm/`: what this checkout has installed where. A checkout can bring one, so it is outside input."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from skillpm.errors import SkillpmError
from skillpm.project.agents import all_agents
from skillpm.project.occupant import Content
from skillpm.project.scope import Scope
from skillpm.project.targets import Slot, is_folder, is_outside, is_safe_inside
from skillpm.skill.paths import is_folder_name, path_problem

VERSION = 1
EVERY_SKILL = ""
RECEIPTS = "receipts.json"
FILE_HASHES = "files.json"
MARKER = ".gitignore"
MALFORMED = (ValueError, TypeError, LookupError, AttributeError, RecursionError)


class Receipt(NamedTuple):
    content: Content
    pin: str
    """The identity of the pin that it was installed for."""
    signature: str = ""
    """The folder's, when it was last seen to be unedited."""


class State(NamedTuple):
    receipts: Mapping[Slot, Receipt]
    personal: Mapping[str, tuple[str, ...]]
    """Targets that only this checkout has, by skill name or `EVERY_SKILL`."""
    parked: Mapping[Slot, Receipt]
    """Edited copies of disabled skills, by the slot that they came from."""


def check_state_dir(scope: Scope) -> None:
    folder = scope.state_dir
    if not os.path.lexists(folder) or scope.is_global:
        return
    for path in (folder, *(() if folder.is_symlink() or not folder.is_dir() else folder.iterdir())):
        if path.is_symlink() or (path == folder and not path.is_dir()):
            raise SkillpmError(
                f"{path} was not made by skillpm", "Delete it; no installed skill depends on it."
            )


def checkout_stamp(scope: Scope) -> str:
    """What no commit or archive can know in advance: the marker file's inode and change time."""
    if scope.is_global:
        return "global"
    try:
        status = os.lstat(scope.state_dir / MARKER)
    except FileNotFoundError:
        return os.urandom(8).hex()
    return f"{status.st_ino} {status.st_ctime_ns}"


def parked_path(scope: Scope, slot: Slot) -> Path:
    return scope.state_dir / "disabled" / f"{slot.name}@{folder_slug(scope, slot.folder)}"


def folder_slug(scope: Scope, folder: Path) -> str:
    """A readable file name that no other folder has."""
    from zlib import crc32

    shown = scope.shown(folder)
    words = "-".join(part.strip(".") for part in Path(shown).parts[-2:] if part.strip("./\\:"))
    return f"{words[:40]}-{crc32(os.fsencode(shown)):08x}"


def trusted_folder(scope: Scope, stored: str, is_ours: bool) -> Path | None:
    """The real folder for one that the state names, unless a checkout could have chosen where it leads."""
    folder = Path(os.path.realpath(scope.root / stored))
    if is_ours:
        return folder if is_safe_inside(scope, folder) or os.path.isabs(stored) else None
    # A receipt lets `install` delete what it describes, so a stranger's counts only among agents' skills.
    is_for_agents = stored.startswith(".") and any(stored == agent.project for agent in all_agents().values())
    return folder if is_for_agents and is_safe_inside(scope, folder) else None


def parse_state(text: str | None, scope: Scope) -> State:
    """A damaged file reads as empty: folders that equal the lock are adopted, and others never touched."""
    with suppress(*MALFORMED):
        stored = json.loads(text or "")
        if stored["version"] > VERSION:
            raise SkillpmError(f"{scope.state_dir} was written by a newer skillpm", "Upgrade skillpm.")
        is_ours = stored["checkout"] == checkout_stamp(scope)
        return State(
            parse_receipts(stored["receipts"], scope, is_ours),
            parse_personal(stored["personal"], is_ours),
            parse_receipts(stored["parked"], scope, is_ours),
        )
    return State({}, {}, {})


def state_text(state: State, scope: Scope) -> str:
    stored = {
        "version": VERSION,
        "checkout": checkout_stamp(scope),
        "personal": state.personal,
        "receipts": receipts_json(state.receipts, scope),
        "parked": receipts_json(state.parked, scope),
    }
    return json.dumps(stored)


def receipts_json(receipts: Mapping[Slot, Receipt], scope: Scope) -> dict[str, dict[str, Receipt]]:
    by_folder: dict[Path, dict[str, Receipt]] = {}
    for slot, receipt in receipts.items():
        by_folder.setdefault(slot.folder, {})[slot.name] = receipt
    return {scope.shown(folder): named for folder, named in by_folder.items()}


def parse_receipts(stored: Any, scope: Scope, is_ours: bool) -> dict[Slot, Receipt]:
    receipts: dict[Slot, Receipt] = {}
    for key, named in stored.items():
        folder = trusted_folder(scope, key, is_ours)
        if folder is None:
            continue
        # A folder that has become a link to another must not speak for that one.
        is_link = folder != scope.root / key
        for name, ((digest, executables, link), pin, signature) in named.items():
            slot = Slot(folder, name)
            if is_folder_name(name) and not (is_link and slot in receipts):
                content = Content(str(digest), tuple(map(str, executables)), str(link))
                receipts[slot] = Receipt(content, str(pin), str(signature) if is_ours else "")
    return receipts


def parse_personal(stored: Any, is_ours: bool) -> dict[str, tuple[str, ...]]:
    def is_usable(target: str) -> bool:
        if not is_folder(target):
            return target in all_agents()
        return is_ours or not (is_outside(target) or path_problem(target.removeprefix("./")))

    return {name: tuple(filter(is_usable, targets)) for name, targets in stored.items()}


class FileHashes:
    """The start of each installed file's hash, by digest, so that edits can be named without the source."""

    LENGTH = 16

    def __init__(self, scope: Scope) -> None:
        self._path = scope.state_dir / FILE_HASHES

    @cached_property
    def stored(self) -> dict[str, dict[str, str]]:
        with suppress(OSError, *MALFORMED):
            stored = json.loads(self._path.read_bytes())
            return {digest: {path: str(h) for path, h in hashes.items()} for digest, hashes in stored.items()}
        return {}

    def __call__(self, digest: str) -> Mapping[str, str] | None:
        return self.stored.get(digest)
