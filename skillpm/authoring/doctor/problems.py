"""What the doctor reports."""

import shlex
from pathlib import Path
from typing import NamedTuple


class Problem(NamedTuple):
    code: str
    is_error: bool
    """An error keeps a skill from working; a warning may."""
    skill: str
    """Empty if it is not about one skill."""
    path: Path | None
    message: str
    fix: str
    agents: tuple[str, ...] = ()
    """The ids of the agents that it affects; empty if it affects all."""


def quoted(path: object) -> str:
    """As a shell takes it."""
    return shlex.quote(str(path))
