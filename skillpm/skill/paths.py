"""Which names and paths from outside may become files."""

import os
import re
import unicodedata
from collections.abc import Iterable

from skillpm.errors import SkillpmError
from skillpm.skill.limits import MAX_DEPTH

# Made by using a skill, so never an edit.
USE_ARTIFACTS = frozenset({"__pycache__", "node_modules", ".venv", ".DS_Store"})

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
# NTFS ignores trailing dots and spaces and has short names and streams; HFS+ ignores these format characters.
_GIT_FOLDER = re.compile(r"(\.git|git~1)[. ]*(:.*)?", re.IGNORECASE)
_IGNORED_BY_HFS = dict.fromkeys(
    [*range(0x200C, 0x2010), *range(0x202A, 0x202F), *range(0x206A, 0x2070), 0xFEFF]
)
_WINDOWS_DEVICE = re.compile(
    r"(con|prn|aux|nul|com[1-9¹²³]|lpt[1-9¹²³]|conin\$|conout\$) *(\..*)?", re.IGNORECASE
)
_WINDOWS_FORBIDDEN = re.compile(r'[<>:"|?*]|[. ]$')
_MAX_NAME_BYTES = 128


def path_problem(path: str, windows: bool = os.name == "nt") -> str | None:
    """Why `path` cannot safely be created below a folder, or None if it can."""
    parts = path.split("/")
    if _CONTROL.search(path):
        return "holds a control character or is not UTF-8"
    if "\\" in path:
        return "holds a backslash"
    if len(parts) > MAX_DEPTH:
        return f"is nested more than {MAX_DEPTH} folders deep"
    for part in parts:
        if part in ("", ".", ".."):
            return "leaves its folder"
        if _GIT_FOLDER.fullmatch(part if part.isascii() else part.translate(_IGNORED_BY_HFS)):
            return "names git's own folder"
        if len(part.encode()) > 255:
            return "has a name longer than 255 bytes"
        if windows and (_WINDOWS_DEVICE.fullmatch(part) or _WINDOWS_FORBIDDEN.search(part)):
            return "has a name that Windows forbids"
    return None


def check_paths(paths: Iterable[str], where: str, windows: bool = os.name == "nt") -> None:
    """Refuse a set of files that would not be the same set on every file system."""
    hint = "This skill cannot be installed safely; ask its author to rename the file."
    seen: dict[str, tuple[str, bool]] = {}
    for path in paths:
        if problem := path_problem(path, windows):
            raise SkillpmError(f"{where}: the path {path!r} {problem}", hint)
        name, is_file = path, True
        while name:
            entry = (name, is_file)
            other = seen.setdefault(fold(name), entry)
            if other != entry:
                raise SkillpmError(
                    f"{where}: {other[0]!r} and {name!r} are one name on macOS or Windows", hint
                )
            if other is not entry:
                break
            name, is_file = name.rpartition("/")[0], False


def fold(name: str) -> str:
    """The form under which case-blind, normalising file systems see a name."""
    if name.isascii():
        return name.lower()
    return unicodedata.normalize("NFC", name.translate(_IGNORED_BY_HFS).casefold())


def folder_name(declared: str) -> str:
    """A folder name that is safe on every system and in a shell, and keeps Unicode letters."""
    lowered = unicodedata.normalize("NFKC", declared).lower()
    kept = "".join(
        c if c.isalnum() or c in "._-" or unicodedata.category(c)[0] == "M" else " " for c in lowered
    )
    name = re.sub(r"-* [ -]*", "-", kept).encode()[:_MAX_NAME_BYTES].decode(errors="ignore").strip(".-")
    return f"skill-{name}" if _WINDOWS_DEVICE.fullmatch(name) else name or "unnamed-skill"


def is_folder_name(name: str) -> bool:
    return folder_name(name) == name


def is_use_artifact(path: str) -> bool:
    return not USE_ARTIFACTS.isdisjoint(path.split("/"))


def join(folder: str, path: str) -> str:
    """Join two paths of a source, where the root is the empty text."""
    return f"{folder}/{path}" if folder and path else folder or path
