"""Every version that a folder of a repository has had, from trees alone."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from skillpm.sources.git import Git
from skillpm.sources.objects import Entry

MAX_VERSIONS = 2000

_EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
_ABSENT = "000000"
# `diff-tree --stdin` repeats each pair of trees, then lists what differs.
_RECORD = re.compile(rb"[0-9a-f]{40} [0-9a-f]{40}\n|:\d+ (\d+) \w+ (\w+) \w+\0([^\0]*)\0")


class Version(NamedTuple):
    commit: str
    tree_id: str
    entries: dict[str, Entry]
    """By path within the folder."""


def versions(git: Git, tips: Sequence[str], folder: str) -> Iterator[Version]:
    """Each distinct content once: those of the first tip's history first, and there the newest first."""
    commits = [tips[0], *commits_changing(git, tips[:1], [folder])]
    if tips[1:]:
        commits += commits_changing(git, [*tips[1:], f"^{tips[0]}"], [folder])
    asked = "".join(f"{commit}:{folder}\n" for commit in commits).encode()
    answers = git.run("cat-file", "--batch-check=%(objectname) %(objecttype)", stdin=asked).splitlines()
    by_tree: dict[str, str] = {}
    for commit, answer in zip(commits, answers, strict=True):
        if answer.endswith(b" tree"):
            by_tree.setdefault(answer[:40].decode(), commit)
    trees = list(by_tree)[:MAX_VERSIONS]
    pairs = "".join(f"{old} {new}\n" for old, new in pairwise([_EMPTY_TREE, *trees]))
    changes: list[list[re.Match[bytes]]] = []
    for record in _RECORD.finditer(git.run("diff-tree", "--stdin", "-r", "-z", stdin=pairs.encode())):
        if record[1] is None:
            changes.append([])
        else:
            changes[-1].append(record)
    entries: dict[str, Entry] = {}
    for tree_id, records in zip(trees, changes, strict=True):
        for record in records:
            mode, blob, path = (part.decode(errors="surrogateescape") for part in record.groups())
            if mode == _ABSENT:
                del entries[path]
            else:
                entries[path] = Entry(mode, blob)
        yield Version(by_tree[tree_id], tree_id, dict(entries))


def commits_changing(git: Git, revisions: Sequence[str], paths: Sequence[str]) -> list[str]:
    """Newest first, with side branches: a skill may have been installed from one before it was merged."""
    limit = ["--", *paths] if all(paths) else []
    listed = git.run("rev-list", "--full-history", "--stdin", *limit, stdin="\n".join(revisions).encode())
    return listed.decode().split()
