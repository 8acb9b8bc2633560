"""Renames that happen all together or not at all, whenever the process dies.

Everything new is staged first. The journal then lists the renames, and renaming the journal itself is the
moment of commit: before it the next command undoes the change, after it the next command finishes it.
"""

import json
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from skillpm.errors import SkillpmError
from skillpm.folders import write_atomically
from skillpm.project.disk import discard, move_whole, rename
from skillpm.project.occupant import Occupant
from skillpm.project.project import COMMITTED_JOURNAL, JOURNAL
from skillpm.project.scope import Scope
from skillpm.project.state import MALFORMED, MARKER, check_state_dir, checkout_stamp
from skillpm.reporter import Reporter

AREAS = "tmp"


class Move(NamedTuple):
    """Each path is empty where it does not apply."""

    target: str
    staged: str = ""
    displaced: str = ""
    """Where the target's present content waits for the commit."""
    kept: str = ""
    """Where that content goes afterwards."""
    signature: str = ""
    """Of what was staged, to tell whether someone has edited it since a crash."""
    is_file: bool = False
    """A file is replaced in one rename, and `displaced` is a copy, so that it is never missing."""
    seen: str | None = None
    """The signature that the target had in the plan, where someone may have edited it since."""


class Journal(NamedTuple):
    moves: Sequence[Move]
    areas: Sequence[str]
    """Folders that hold staged and displaced content."""
    created: Sequence[str]
    """Folders made for the targets, outermost first."""


@contextmanager
def exclusive(scope: Scope, reporter: Reporter) -> Iterator[None]:
    """Hold the project against other runs, with any change that was cut short settled first."""
    from filelock import FileLock, Timeout

    check_state_dir(scope)
    scope.state_dir.mkdir(parents=True, exist_ok=True)
    lock = FileLock(scope.state_dir / "lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        reporter.status("Waiting for another skillpm in this project")
        lock.acquire(poll_interval=0.02)
    try:
        if not (scope.state_dir / MARKER).exists():
            write_atomically(scope.state_dir / MARKER, b"*\n")
        _recover(scope, reporter)
        yield
    finally:
        lock.release()


def commit(scope: Scope, journal: Journal, reporter: Reporter) -> None:
    stored = {"checkout": checkout_stamp(scope), "root": str(scope.root), **journal._asdict()}
    try:
        write_atomically(scope.state_dir / JOURNAL, json.dumps(stored).encode())
        for folder in journal.created:
            os.makedirs(folder, exist_ok=True)
        for move in journal.moves:
            _carry_out(move)
        rename(str(scope.state_dir / JOURNAL), str(scope.state_dir / COMMITTED_JOURNAL))
    finally:
        if not (scope.state_dir / COMMITTED_JOURNAL).exists():
            _undo(scope, journal, reporter)
        else:
            try:
                _finish(scope, journal)
            except OSError as error:
                reporter.warn(f"The change is made, and the next command will tidy up after it: {error}")


def new_backup_folder(scope: Scope) -> Path:
    return scope.state_dir / "backups" / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}"


def signature_of(path: str, is_file: bool) -> str:
    """Empty if nothing is there."""
    if is_file and os.path.isfile(path):
        return sha256(Path(path).read_bytes()).hexdigest()
    return Occupant(Path(path)).signature


def clear_areas(journal: Journal) -> None:
    for area in journal.areas:
        discard(area)


def _carry_out(move: Move) -> None:
    present = move.target
    if move.displaced and not move.is_file:
        try:
            rename(move.target, move.displaced)
        except OSError as error:
            # The cause is most often a program that has the skill open, so the skill is what to name.
            raise OSError(error.errno, error.strerror, move.target) from None
        present = move.displaced
    # A folder is compared once it is out of every editor's reach, so that no save can slip in afterwards.
    if move.seen is not None and signature_of(present, move.is_file) != move.seen:
        raise SkillpmError(
            f"{move.target} was edited while skillpm was at work, so nothing was changed",
            "Run the command again.",
        )
    if move.staged:
        rename(move.staged, move.target)


def _recover(scope: Scope, reporter: Reporter) -> None:
    for name in (JOURNAL, COMMITTED_JOURNAL):
        path = scope.state_dir / name
        if not os.path.lexists(path):
            continue
        journal = _read(scope, path)
        if journal is None:
            backup = new_backup_folder(scope)
            for leftover in (scope.state_dir / AREAS, path):
                if leftover.exists():
                    move_whole(str(leftover), str(backup / leftover.name))
            reporter.warn(f"Set aside the journal of a change that was not begun in this checkout: {backup}")
        elif name == JOURNAL:
            _undo(scope, journal, reporter)
            reporter.note("Undid a change that was interrupted.")
        else:
            _finish(scope, journal)


def _read(scope: Scope, path: Path) -> Journal | None:
    """A journal says what to rename and delete, so only one that this checkout wrote is obeyed."""
    with suppress(OSError, *MALFORMED):
        stored = json.loads(path.read_bytes())
        if (stored["checkout"], stored["root"]) == (checkout_stamp(scope), str(scope.root)):
            return Journal([Move(*move) for move in stored["moves"]], stored["areas"], stored["created"])
    return None


def _undo(scope: Scope, journal: Journal, reporter: Reporter) -> None:
    """Every step looks at what is there, so this can itself be cut short and begun again."""
    exists = os.path.lexists
    backup = new_backup_folder(scope)

    def back_up(path: str, number: int, move: Move) -> None:
        kept = backup / f"{number}-{os.path.basename(move.target)}"
        move_whole(path, str(kept))
        reporter.warn(f"{move.target} changed after an interrupted run; a copy is in {kept}")

    for number, move in reversed(list(enumerate(journal.moves))):
        has_earlier = bool(move.displaced) and exists(move.displaced)
        if (
            move.staged
            and not exists(move.staged)
            and exists(move.target)
            and (has_earlier or not move.displaced)
        ):
            is_untouched = signature_of(move.target, move.is_file) == move.signature
            if move.is_file:
                if is_untouched and has_earlier:
                    rename(move.displaced, move.target)
                elif is_untouched:
                    rename(move.target, move.staged)
            elif is_untouched:
                rename(move.target, move.staged)
            else:
                back_up(move.target, number, move)
        if has_earlier and not move.is_file:
            if exists(move.target):
                back_up(move.displaced, number, move)
            else:
                os.makedirs(os.path.dirname(move.target), exist_ok=True)
                rename(move.displaced, move.target)
    for folder in reversed(journal.created):
        with suppress(OSError):
            os.rmdir(folder)
    # Without its staged content, a journal would read as if every rename had been done.
    (scope.state_dir / JOURNAL).unlink(missing_ok=True)
    clear_areas(journal)


def _finish(scope: Scope, journal: Journal) -> None:
    for move in journal.moves:
        if move.kept and os.path.lexists(move.displaced) and not os.path.lexists(move.kept):
            move_whole(move.displaced, move.kept)
    clear_areas(journal)
    (scope.state_dir / COMMITTED_JOURNAL).unlink()
