"""Where a project, or the user's own set of skills, keeps its files."""

from pathlib import Path
from typing import NamedTuple

from skillpm.errors import SkillpmError
from skillpm.folders import config_dir

MANIFEST = "skills.toml"
LOCK = "skills.lock"
STATE = ".skillpm"


class Scope(NamedTuple):
    root: Path
    """With every link resolved."""
    is_global: bool = False

    @property
    def manifest_path(self) -> Path:
        return self.root / MANIFEST

    @property
    def lock_path(self) -> Path:
        return self.root / LOCK

    @property
    def state_dir(self) -> Path:
        return self.root / STATE

    def holds(self, path: Path) -> bool:
        """Whether the resolved `path` is versioned with the project."""
        return not self.is_global and path.is_relative_to(self.root)

    def shown(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix() if self.holds(path) else str(path)


def global_scope() -> Scope:
    return Scope(config_dir().resolve(), is_global=True)


def project_scope() -> Scope | None:
    """None in the home folder, whose agent folders are the global ones."""
    here, home = Path.cwd().resolve(), Path.home().resolve()
    if here == home:
        return None
    folders = [here, *here.parents]
    folders = folders[: folders.index(home)] if home in folders else folders
    for marker in (MANIFEST, ".git"):
        for folder in folders:
            if (folder / marker).exists():
                return Scope(folder, is_global=folder == global_scope().root)
    return Scope(here)


def scope_to_read(is_global: bool) -> Scope:
    """In the home folder, where agents often start a server, the global skills are the ones meant."""
    return (None if is_global else project_scope()) or global_scope()


def find_scope(is_global: bool) -> Scope:
    scope = global_scope() if is_global else project_scope()
    if scope is None:
        hint = "Go to a project's folder, or use --global for skills of your own."
        raise SkillpmError("the home folder is not a project", hint)
    return scope
