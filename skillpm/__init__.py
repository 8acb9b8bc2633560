"""A package manager for agent skills."""

__version__ = "0.1.0"

# Type checkers treat this name as true; importing it from `typing` would slow every command.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from skillpm.runtime.api import Context as Context
    from skillpm.runtime.api import Skill as Skill
else:

    def __getattr__(name: str) -> type:
        if name not in ("Context", "Skill"):
            raise AttributeError(f"module 'skillpm' has no attribute {name!r}")
        from skillpm.runtime import api

        return getattr(api, name)
