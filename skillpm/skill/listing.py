"""A whole source before its bytes are read, and how one skill's tree is cut from it."""

from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Collection, Iterable, Mapping
from enum import Enum
from functools import cached_property

from skillpm.errors import SkillpmError
from skillpm.skill import limits
from skillpm.skill.paths import check_paths, join
from skillpm.skill.tree import File, Omission, Tree

_LFS_POINTER = b"version https://git-lfs.github.com/spec/v1"
_LFS_POINTER_SIZES = range(100, 1025)


class Mode(Enum):
    FILE = "file"
    LINK = "link"
    SUBMODULE = "submodule"
    LEFT_OUT = "left out"


class Listing(ABC):
    """Every path of a source. Bytes may be far away, so they are asked for in batches."""

    label: str
    """Names the source in errors."""
    name: str
    """What a skill at the root is called if it declares no name."""
    modes: Mapping[str, Mode]

    @abstractmethod
    def load(self, paths: Collection[str]) -> dict[str, File]:
        """The files at `paths`; a link's bytes are its target."""

    def prefetch(self, paths: Collection[str]) -> None:  # noqa: B027 - only remote sources have work to do
        """Say that `paths` will be loaded, so that one request can bring them all."""

    def batches(self, folders: Collection[str]) -> list[Collection[str]]:
        """`folders` in the order in which they arrive, so that work on some can begin before the rest."""
        return [folders]

    @cached_property
    def _sorted_paths(self) -> list[str]:
        return sorted(self.modes)

    def under(self, folder: str) -> list[str]:
        paths = self._sorted_paths
        if not folder:
            return paths
        # "0" is the character after "/".
        return paths[bisect_left(paths, folder + "/") : bisect_left(paths, folder + "0")]

    def resolve(self, path: str) -> str | None:
        """`path` with every link followed, or None if it leaves the source or loops."""
        reached: list[str] = []
        pending = path.split("/")[::-1]
        hops = 0
        while pending:
            part = pending.pop()
            if part == "..":
                if not reached:
                    return None
                reached.pop()
            elif part not in ("", "."):
                here = "/".join([*reached, part])
                if self.modes.get(here) is not Mode.LINK:
                    reached.append(part)
                    continue
                link = self.load([here])[here]
                target = link.text() if link.size <= 4096 else "/"
                hops += 1
                if hops > limits.MAX_LINK_HOPS or target.startswith(("/", "\\")) or target[1:2] == ":":
                    return None
                pending += target.split("/")[::-1]
        return "/".join(reached)

    def fingerprint(self, folder: str) -> object:
        """Equal for two folders of this source that hold the same files."""
        return self.tree(folder).digest

    def tree(self, folder: str) -> Tree:
        return self.trees([folder])[folder]

    def trees(self, folders: Iterable[str]) -> dict[str, Tree]:
        """The tree of each folder. A link that stays in the source becomes the content it points to."""
        folders = list(folders)
        self.prefetch([path for folder in folders for path in self.under(folder)[: limits.MAX_FILES]])
        layouts = {folder: self._layout(folder) for folder in folders}
        files = self.load({origin for origins, _ in layouts.values() for origin in origins.values()})
        return {
            folder: self._checked(folder, Tree({path: files[at] for path, at in origins.items()}, omitted))
            for folder, (origins, omitted) in layouts.items()
        }

    def _where(self, folder: str) -> str:
        return f"{folder} in {self.label}" if folder else self.label

    def _layout(self, folder: str) -> tuple[dict[str, str], list[Omission]]:
        """Each path of the skill, with the path in the source that holds its bytes."""
        origins: dict[str, str] = {}
        omitted: list[Omission] = []
        start = self.resolve(folder)
        pending: list[tuple[str, str, tuple[str, ...]]] = [] if start is None else [("", start, ())]
        visited = 0
        while pending:
            prefix, directory, links = pending.pop()
            for at in self.under(directory):
                visited += 1
                if visited > limits.MAX_FILES:
                    raise limits.too_large(self._where(folder), f"{limits.MAX_FILES:,} files")
                path = join(prefix, at[len(directory) + 1 :] if directory else at)
                target = self.resolve(at) if self.modes[at] is Mode.LINK else at
                mode = None if target is None else self.modes.get(target)
                if target is None:
                    omitted.append(Omission(path, "is a link that leaves the source or loops"))
                elif mode is Mode.FILE:
                    origins[path] = target
                elif mode is Mode.SUBMODULE:
                    hint = "Add the submodule's own repository, or ask the author to commit its files."
                    raise SkillpmError(f"{self._where(folder)}: {path} is a git submodule", hint)
                elif mode is Mode.LEFT_OUT:
                    omitted.append(Omission(path, "was made by use or is not a regular file"))
                elif not self.under(target):
                    omitted.append(Omission(path, "is a link to nothing"))
                elif not target or any(link.startswith(target + "/") for link in (*links, at)):
                    omitted.append(Omission(path, "is a link to a folder that holds it"))
                else:
                    pending.append((path, target, (*links, at)))
        check_paths(origins, self._where(folder))
        return origins, omitted

    def _checked(self, folder: str, tree: Tree) -> Tree:
        where = self._where(folder)
        if tree.size > limits.MAX_SKILL_BYTES:
            raise limits.too_large(where, f"{limits.MAX_SKILL_BYTES >> 20} MiB")
        for path, file in tree.items():
            if file.size > limits.MAX_FILE_BYTES:
                raise limits.too_large(f"{where}: {path}", f"{limits.MAX_FILE_BYTES >> 20} MiB a file")
            if file.size in _LFS_POINTER_SIZES and file.read().startswith(_LFS_POINTER):
                hint = "Clone it with Git LFS and add that folder, or ask the author to commit the file."
                raise SkillpmError(f"{where}: {path} is a Git LFS pointer, not its content", hint)
        return tree


class LoadedListing(Listing):
    """A source whose files are all at hand, such as an unpacked archive."""

    def __init__(self, label: str, name: str, files: Mapping[str, File], links: Collection[str] = ()) -> None:
        self.label = label
        self.name = name
        self.modes = {path: Mode.LINK if path in links else Mode.FILE for path in files}
        self._files = files

    def load(self, paths: Collection[str]) -> dict[str, File]:
        return {path: self._files[path] for path in paths}
