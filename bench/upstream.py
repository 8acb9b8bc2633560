"""Upstream repositories, handled with plain git so that no tool is judged by its own idea of them."""

import hashlib
import re
import subprocess
import sys
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

_DECLARED_NAME = re.compile(rb"""^name:\s*["']?([\w.-]+)""", re.MULTILINE)


class Blob(NamedTuple):
    id: str
    executable: bool


class UpstreamSkill(NamedTuple):
    repository: str
    name: str
    path: str
    files: dict[str, Blob]


def clone_missing(root: Path, repositories: Iterable[str]) -> None:
    for repository in repositories:
        if not (root / f"{repository}.git").exists():
            print(f"cloning {repository}", file=sys.stderr)
            url = f"https://github.com/{repository}"
            command = ["git", "clone", "-q", "--bare", "--single-branch", url, root / f"{repository}.git"]
            subprocess.run(command, check=True)


def commit(repository: Path, files: Mapping[str, bytes]) -> None:
    """Add a commit to a bare repository, which is made if need be."""
    header = b"commit refs/heads/main\ncommitter bench <bench@example.invalid> now\ndata 6\nChange\n"
    if repository.exists():
        header += b"from refs/heads/main^0\n"
    else:
        subprocess.run(["git", "init", "-q", "--bare", "-b", "main", "--template=", repository], check=True)
    changes = (
        b"M 644 inline %b\ndata %d\n%b\n" % (at.encode(), len(data), data) for at, data in files.items()
    )
    command = ["git", "--git-dir", repository, "fast-import", "--quiet", "--date-format=now"]
    subprocess.run(command, input=b"".join([header, *changes]), check=True)


@cache
def blobs_of(root: Path, repository: str) -> dict[str, Blob]:
    """The regular files at the head of the default branch."""
    found = {}
    for entry in _git(root, repository, "ls-tree", "-rz", "HEAD").decode().split("\0")[:-1]:
        details, _, path = entry.partition("\t")
        mode, _, blob = details.split()
        if mode.startswith("100"):
            found[path] = Blob(blob, mode == "100755")
    return found


def skill_at(root: Path, repository: str, path: str, name: str = "") -> UpstreamSkill:
    prefix = f"{path}/" if path else ""
    files = {
        at[len(prefix) :]: blob for at, blob in blobs_of(root, repository).items() if at.startswith(prefix)
    }
    if not name:
        declared = _DECLARED_NAME.search(_git(root, repository, "cat-file", "blob", files["SKILL.md"].id))
        name = declared[1].decode() if declared else path.rpartition("/")[2]
    return UpstreamSkill(repository, name, path, files)


@cache
def skills_of(root: Path, repository: str) -> tuple[UpstreamSkill, ...]:
    """The skills directly under `skills/`, which every tool finds."""
    matches = (re.fullmatch(r"(skills/[^/]+)/SKILL\.md", path) for path in blobs_of(root, repository))
    return tuple(skill_at(root, repository, match[1]) for match in matches if match)


def differences(skill: UpstreamSkill, folder: Path) -> dict[str, str]:
    """How each of the skill's files in `folder` is wrong."""
    wrong = {}
    for path, blob in skill.files.items():
        file = folder / path
        if not file.is_file():
            wrong[path] = "missing"
            continue
        data = file.read_bytes()
        if hashlib.sha1(b"blob %d\0%b" % (len(data), data)).hexdigest() != blob.id:
            wrong[path] = "changed"
        elif bool(file.stat().st_mode & 0o100) != blob.executable:
            wrong[path] = "of another mode"
    return wrong


def _git(root: Path, repository: str, *arguments: str) -> bytes:
    return subprocess.check_output(["git", "--git-dir", root / f"{repository}.git", *arguments])
