"""New content is written out of the agents' sight, on the disk of the place where it will go."""

import errno
import os
import shutil
from hashlib import sha256
from pathlib import Path

from skillpm.errors import SkillpmError
from skillpm.project import disk
from skillpm.project.journal import AREAS, Journal, Move, signature_of
from skillpm.project.scope import Scope
from skillpm.project.state import checkout_stamp
from skillpm.project.wanted import Saved
from skillpm.skill.tree import Tree

_CREATE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
_LINKS_NOT_ALLOWED_ON_WINDOWS = 1314


class Stage:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._moves: list[Move] = []
        self._areas: dict[Path, str] = {}
        self._created: dict[str, None] = {}
        # What an earlier run could not delete is then never in the way.
        self._run = os.urandom(2).hex()

    @property
    def journal(self) -> Journal:
        return Journal(self._moves, list(dict.fromkeys(self._areas.values())), list(self._created))

    def replace(
        self,
        target: Path,
        content: Tree | Saved | str | None,
        kept: Path | None = None,
        seen: str | None = None,
    ) -> str:
        """Stage `content` for `target`, and give its signature."""
        staged, displaced = self._places(target)
        try:
            if isinstance(content, Tree):
                _check_length(content, target)
                write_tree(content, staged)
            elif isinstance(content, Saved):
                disk.copy_as_it_is(str(content.path), staged)
            elif content is not None:
                _write_link(content, staged, target)
        except OSError as error:
            raise OSError(error.errno, error.strerror or str(error), str(target)) from None
        displaced = displaced if os.path.lexists(target) else ""
        move = Move(str(target), displaced=displaced, kept=str(kept or ""), seen=seen)
        if content is not None:
            move = move._replace(staged=staged, signature=signature_of(staged, is_file=False))
        self._moves.append(move)
        return move.signature

    def set_aside(self, target: Path, kept: Path) -> None:
        if os.path.lexists(target):
            self.replace(target, None, kept)

    def make_room_in(self, folder: Path) -> None:
        """So that a full disk stops the change before its commit, and not after."""
        self._nearest(folder)

    def rewrite(self, path: Path, text: str) -> None:
        self._moves.append(self._rewritten(path, text, durable=False))

    def rewrite_for_people(self, path: Path, text: str, as_read: str | None) -> None:
        """For a file that cannot be made again, and that someone may be editing."""
        seen = "" if as_read is None else sha256(as_read.encode()).hexdigest()
        self._moves.append(self._rewritten(path, text, durable=True)._replace(seen=seen))

    def _rewritten(self, path: Path, text: str, durable: bool) -> Move:
        target = Path(os.path.realpath(path))
        staged, displaced = self._places(target)
        try:
            with open(staged, "xb") as stream:
                stream.write(text.encode())
                if durable:
                    stream.flush()
                    os.fsync(stream.fileno())
            if exists := target.exists():
                shutil.copy2(target, displaced)
                shutil.copymode(target, staged)
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(target)) from None
        signature = signature_of(staged, is_file=True)
        return Move(str(target), staged, displaced if exists else "", "", signature, is_file=True)

    def _places(self, target: Path) -> tuple[str, str]:
        """Short names, so that staging does not push a path past Windows's limit."""
        if target.parent not in self._areas:
            area = self._area_for(target.parent)
            is_new = area not in self._areas.values()
            self._areas[target.parent] = area
            if is_new:
                disk.discard(area)
                os.makedirs(area, exist_ok=True)
        staged = os.path.join(self._areas[target.parent], f"{self._run}{len(self._moves)}")
        return staged, staged + "o"

    def _nearest(self, folder: Path) -> Path:
        """The nearest folder that exists. Those below it are made at the commit."""
        absent = []
        while not folder.exists():
            absent.append(folder)
            folder = folder.parent
        if not folder.is_dir() or (absent and absent[-1].is_symlink()):
            blocker = absent[-1] if folder.is_dir() else folder
            raise SkillpmError(f"{blocker} is in the way, and is not a folder", "Move it, and try again.")
        self._created |= dict.fromkeys(map(str, reversed(absent)))
        return folder

    def _area_for(self, folder: Path) -> str:
        """A rename needs the same disk, and agents load whatever lies in their skills folder."""
        scope, nearest = self._scope, self._nearest(folder)
        if disk.can_rename_between(scope.state_dir, nearest):
            return str(scope.state_dir / AREAS)
        above = folder.parent
        beside = nearest == folder and os.access(above, os.W_OK) and disk.can_rename_between(above, folder)
        # Other projects may stage beside the same folder.
        owner = sha256(os.fsencode(f"{scope.root} {checkout_stamp(scope)}")).hexdigest()[:8]
        return str((above if beside else nearest) / f".skillpm-{owner}")


def _check_length(tree: Tree, target: Path) -> None:
    """A rename would take files past the limit, where no program could read or delete them."""
    longest = max(tree, key=lambda path: len(os.fsencode(path)), default="")
    if len(os.fsencode(target / longest)) > disk.longest_path():
        raise SkillpmError(
            f"{target}: the path {longest!r} would be longer than this system allows",
            "Move the project to a shorter path. On Windows, enable long paths.",
        )


def _write_link(link: str, staged: str, target: Path) -> None:
    try:
        os.symlink(link.replace("/", os.sep), staged, target_is_directory=True)
    except OSError as error:
        if getattr(error, "winerror", None) == _LINKS_NOT_ALLOWED_ON_WINDOWS or error.errno == errno.EPERM:
            hint = "Add the skill with --copy. On Windows, Developer Mode allows links."
            raise SkillpmError(f"this system does not allow the link {target}", hint) from None
        raise


def write_tree(tree: Tree, folder: str) -> None:
    os.mkdir(folder)
    made = {""}
    for path, file in tree.items():
        parent = path.rpartition("/")[0]
        if parent not in made:
            os.makedirs(f"{folder}/{parent}", exist_ok=True)
            made.add(parent)
        descriptor = os.open(f"{folder}/{path}", _CREATE, 0o777 if file.executable else 0o666)
        try:
            rest = memoryview(file.read())
            while rest:
                rest = rest[os.write(descriptor, rest) :]
        finally:
            os.close(descriptor)
