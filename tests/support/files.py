"""Describe a folder as a dict: text or bytes by path, with `Executable` and `Link` for the other modes."""

import os
from pathlib import Path

from skillpm.skill.tree import File, Tree


class Executable(str):
    pass


class Link(str):
    pass


def skill_md(name, body="Say hello.\n", description="Greets people. Use when asked to greet.", extra=""):
    return f"---\nname: {name}\ndescription: {description}\n{extra}---\n{body}"


def skills(*names, under="skills"):
    return {f"{under}/{name}/SKILL.md": skill_md(name) for name in names}


def as_bytes(content):
    return content if isinstance(content, bytes) else content.encode()


def write_files(root, files):
    """A value of None deletes the file."""
    for path, content in files.items():
        target = Path(root, path)
        target.parent.mkdir(parents=True, exist_ok=True)
        if content is None or target.is_symlink():
            target.unlink()
        if isinstance(content, Link):
            target.symlink_to(content)
        elif content is not None:
            target.write_bytes(as_bytes(content))
            target.chmod(0o755 if isinstance(content, Executable) else 0o644)
    return Path(root)


def read_files(root, skip=(".git", ".skillpm")):
    """Every file's bytes and every link's target below `root`."""
    found = {}
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if name not in skip]
        for path in (Path(folder, name) for name in names + folders):
            if path.is_symlink():
                found[path.relative_to(root).as_posix()] = Link(os.readlink(path))
            elif path.is_file():
                found[path.relative_to(root).as_posix()] = path.read_bytes()
    return found


def tree_of(files):
    return Tree({path: File(as_bytes(data), isinstance(data, Executable)) for path, data in files.items()})
