"""How two versions of a skill differ: by file, by line, and in their author's words."""

import re
from collections import Counter
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import NamedTuple

from skillpm.errors import SkillpmError
from skillpm.project.lock import Pin
from skillpm.skill.tree import File, Tree
from skillpm.sources.fetcher import Fetcher
from skillpm.sources.git import Git, GitFailed

MOST_SUBJECTS = 50
_CHANGELOG = re.compile(r"(?i)(?:changelog|changes|history|release[-_]?notes)(?:\.(?:md|txt|rst))?")
# Neither the user's settings nor a skill's own `.gitattributes` may hide a line or start a program.
_DIFF = "diff --no-index --text --no-ext-diff --no-textconv --no-color --no-renames --no-prefix".split()  # noqa: SIM905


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


def patch(name: str, old: Tree, new: Tree, scratch: str) -> str:
    """A unified diff of `name/...`. Git makes it, because difflib can take minutes on a large file."""
    changes = file_changes(old, new)
    if not changes:
        return ""
    with TemporaryDirectory(dir=scratch) as root, TemporaryFile(dir=scratch) as printed:
        for side, tree in (("a", old), ("b", new)):
            Path(root, side).mkdir()
            for path in (path for path, _ in changes if path in tree):
                copy = Path(root, side, name, path)
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy.write_bytes(_as_lines(tree[path]))
                copy.chmod(0o755 if tree[path].executable else 0o644)
        try:
            Git(config=(("core.quotePath", "false"),)).run("-C", root, *_DIFF, "a", "b", into=printed)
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


def commit_subjects(fetcher: Fetcher, old: Pin, new: Pin) -> list[str]:
    """Of the commits between the pins that touch the skill, newest first. None after rewritten history."""
    if not (old.commit and new.commit) or old.commit == new.commit or old.source != new.source:
        return []
    paths = [old.path, new.path] if old.path and new.path else []
    with suppress(SkillpmError):
        git = fetcher.repository(new.as_source()).with_history([new.commit], trees=bool(paths))
        with git.history() as repo:
            between = f"{old.commit}..{new.commit}"
            commits = repo.iter_commits(between, paths, max_count=MOST_SUBJECTS, no_merges=True)
            return [f"{commit.hexsha[:7]} {commit.summary!s}" for commit in commits]
    return []


def _as_lines(file: File) -> bytes:
    data = file.read()
    if b"\0" in data:
        return f"Binary file of {file.size:,} bytes, sha256 {file.hash}\n".encode()
    return data.replace(b"\r\n", b"\n")
