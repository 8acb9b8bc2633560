"""The indexes on this machine: the bundled one, and a copy of each one that the user added."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, TypeVar

from skillpm.errors import SkillpmError
from skillpm.folders import config_dir
from skillpm.tables import read_text

T = TypeVar("T")

BUNDLED = "bundled"
MANIFEST = "index.json"
ADVISORIES = "advisories.toml"
ORIGIN = "origin.json"


class LocalIndex(NamedTuple):
    name: str
    folder: Path

    def read(self, file: str, parse: Callable[[str, str], T]) -> T:
        """One of its files, parsed. If that is missing or damaged, the error says how to repair the copy."""
        path = self.folder / file
        try:
            text = read_text(path)
            if text is None:
                raise SkillpmError(f"{path} is missing")
            return parse(text, str(path))
        except SkillpmError as error:
            repair = f"Run `skill index update {self.name}`, or `skill index remove {self.name}`."
            raise SkillpmError(
                error.message, "Reinstall skillpm." if self.name == BUNDLED else repair
            ) from None


def bundled_index() -> LocalIndex:
    """A wheel carries the index inside the package; an editable install reads it from the checkout."""
    here = Path(__file__).parent
    packed = here / BUNDLED
    return LocalIndex(BUNDLED, packed if packed.is_dir() else here.parent.parent / "registry-index")


def copies_folder() -> Path:
    # Not in the cache: emptying that must not lift an advisory.
    return config_dir() / "indexes"


def added_indexes() -> list[LocalIndex]:
    """In name order. A copy counts from the moment its origin is recorded, which is written last."""
    root = copies_folder()
    names = sorted(os.listdir(root)) if root.is_dir() else []
    return [LocalIndex(name, root / name) for name in names if (root / name / ORIGIN).is_file()]


def local_indexes() -> list[LocalIndex]:
    """The user's own come first: where two list the same skill, the earlier one is believed."""
    return [*added_indexes(), bundled_index()]
