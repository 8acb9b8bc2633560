"""How two versions of a skill differ: by file, by line, and in their author's words."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory, TemporaryFile
from typing import NamedTuple

from skillpm.errors import SkillpmError
from skillpm.parallel import side_by_side
from skillpm.project.lock import Pin
from skillpm.skill.tree import File, Tree
from skillpm.sources.fetcher import Fetcher
from skillpm.sources.git import Git, GitFailed

_LOG = ("-z", "--format=%x00%x00%h %s", "--name-only", "--no-merges", "--no-renames", "--no-show-signature")
_CHANGELOG = re.compile(r"(?i)(?:changelog|changes|history|release[-_]?notes)(?:\.(?:md|txt|rst))?")
# Neither the user's settings nor a skill's own `.gitattributes` may hide a line or start a program.
_DIFF = ("diff", "--no-index", "--text", "--no-ext-diff", "--no-textconv", "--no-color")


class FileChange(NamedTuple):
    path: str
    change: str
    """`added`, `deleted`, `changed`, or `mode` where only the execute bit differs."""


def file_changes(old: Tree, new: Tree) -> list[FileChange]:
    changes = []
    for path in sorted(old.keys() | new.keys()):
        if path not in old or path not in new:
            changes.append(FileChange(path, "added" if path in new else "deleted"))
        elif old[path].hash != new[path].hash:
            changes.append(FileChange(path, "changed"))
        elif old[path].executable != new[path].executable:
            changes.append(FileChange(path, "mode"))
    return changes


def patches(pairs: Sequence[tuple[str, Tree, Tree]], scratch: str) -> list[str]:
    """For each name with its old and new tree, a unified diff of `name/...`.

    Git makes them, all in one run, because difflib can take minutes on a large file.
    """
    old: dict[str, File] = {}
    new: dict[str, File] = {}
    for number, (name, before, after) in enumerate(pairs):
        for path, _ in file_changes(before, after):
            for side, tree in ((old, before), (new, after)):
                if path in tree:
                    side[f"{number}/{name}/{path}"] = tree[path]
    texts: list[list[str]] = [[] for _ in pairs]
    printed = _compared(old, new, scratch, "--no-renames", "--no-prefix")
    for section in printed.split("\ndiff --git ") if printed else ():
        head, hunk, rest = section.removeprefix("diff --git ").removesuffix("\n").partition("\n@@")
        # The numbers keep two copies of one skill apart, and are not for the reader.
        paths, *details = head.split("\n")
        quote, _, folder = paths[: len(paths) // 2].partition("/")
        owner, _, path = folder.partition("/")
        lines = [f"diff --git {quote[:-1]}a/{path} {quote[:-1]}b/{path}"]
        lines += (line.replace(f"/{owner}/", "/", 1) for line in details)
        texts[int(owner)].append("\n".join(lines) + f"{hunk}{rest}\n")
    return ["".join(text) for text in texts]


def renames(old: Tree, new: Tree, scratch: str) -> dict[str, str]:
    """The new path of each file that has moved, as git would tell it by content."""
    gone = {path: old[path] for path in old if path not in new}
    came = {path: new[path] for path in new if path not in old}
    if not (gone and came):
        return {}
    flags = ("--find-renames", "-l1000", "--diff-filter=R", "--name-status", "-z")
    fields = _compared(gone, came, scratch, *flags).split("\0")
    moved = {before[2:]: after[2:] for before, after in zip(fields[1::3], fields[2::3], strict=True)}
    # A file system may have changed how a name is spelled.
    return {before: after for before, after in moved.items() if before in gone and after in came}


def _compared(old: Mapping[str, File], new: Mapping[str, File], scratch: str, *flags: str) -> str:
    """What `git diff` prints of the folders `a` and `b` that hold these files."""
    if not (old or new):
        return ""
    with TemporaryDirectory(dir=scratch) as root, TemporaryFile(dir=scratch) as printed:
        for side, files in (("a", old), ("b", new)):
            Path(root, side).mkdir()
            for path, file in files.items():
                copy = Path(root, side, path)
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy.write_bytes(_as_lines(file))
                copy.chmod(0o755 if file.executable else 0o644)
        try:
            git = Git(config=(("core.quotePath", "false"),))
            git.run("-C", root, *_DIFF, *flags, "a", "b", into=printed)
        except GitFailed:
            # Git exits 1 when there is a difference.
            if not printed.seek(0, 2):
                raise
        printed.seek(0)
        return printed.read().decode(errors="replace")


def changelog_news(old: Tree, new: Tree) -> list[str]:
    """The lines that the skill's own changelog has gained."""
    news = []
    for path in filter(_CHANGELOG.fullmatch, new):
        known = Counter(old[path].text().splitlines() if path in old else ())
        for line in new[path].text().splitlines():
            known[line] -= 1
            if known[line] < 0 and line.strip():
                news.append(line.rstrip())
    return news


def commit_subjects(fetcher: Fetcher, moves: Iterable[tuple[Pin, Pin]]) -> dict[str, list[str]]:
    """By skill, the commits from its old pin to its new one that touch it, newest first.

    They are a courtesy: where history is rewritten or out of reach, there are none.
    """
    spans: dict[tuple[str, str, str], list[tuple[Pin, Pin]]] = {}
    for old, new in moves:
        if old.commit and new.commit and old.commit != new.commit and old.source == new.source:
            spans.setdefault((new.source, old.commit, new.commit), []).append((old, new))
    logs = side_by_side(lambda span: _log(fetcher, *span[0]), spans.values())
    return {
        new.name: [subject for subject, folders in log if old.path in folders or new.path in folders]
        for span, log in zip(spans.values(), logs, strict=True)
        if not isinstance(log, SkillpmError)
        for old, new in span
    }


def _log(fetcher: Fetcher, old: Pin, new: Pin) -> list[tuple[str, set[str]]]:
    """Each commit's subject, and every folder in or below which it changed a file."""
    with fetcher.repository(new.as_source()).with_history([new.commit], trees=True).history() as repo:
        printed = repo.git.log(*_LOG, f"{old.commit}..{new.commit}", "--", stdout_as_string=False)
    commits = []
    for record in printed.decode(errors="replace").split("\0\0")[1:]:
        subject, *paths = record.lstrip("\0").split("\0")
        folders = {folder.as_posix() for path in paths for folder in PurePosixPath(path.lstrip("\n")).parents}
        commits.append((subject, {"", *folders}))
    return commits


def _as_lines(file: File) -> bytes:
    data = file.read()
    if b"\0" in data:
        return f"Binary file of {file.size:,} bytes, sha256 {file.hash}\n".encode()
    return data.replace(b"\r\n", b"\n")
