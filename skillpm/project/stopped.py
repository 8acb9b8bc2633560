"""A change that some skills have stopped. It knows which, so that a command can offer the rest."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from skillpm.errors import SkillpmError
from skillpm.project.gate import Review
from skillpm.project.lock import Pin
from skillpm.project.wanted import dependents
from skillpm.skill.tree import Tree


class Blocked(NamedTuple):
    review: Review
    pin: Pin | None
    tree: Tree | None
    """None where a remembered verdict made the files needless."""


class Stopped(SkillpmError):
    def __init__(self, cause: SkillpmError, culprits: Iterable[str], blocked: Iterable[Blocked] = ()) -> None:
        super().__init__(cause.message, cause.hint, cause.details)
        self.exit_code = cause.exit_code
        self.culprits = sorted(culprits)
        """The skills at fault, and those that need them."""
        self.blocked = list(blocked)


def failed(errors: Mapping[str, SkillpmError], pins: Mapping[str, Pin]) -> Stopped:
    """`errors` is by skill; several skills may share one."""
    return Stopped(combined(errors.values()), dependents(errors, pins))


def combined(errors: Iterable[SkillpmError]) -> SkillpmError:
    first, *others = distinct = list({error.message: error for error in errors}.values())
    if not others:
        return first
    hints = " ".join(list(dict.fromkeys(error.hint for error in distinct))[:3])
    details = (
        line for error in distinct for line in (error.message, *(f"  {more}" for more in error.details))
    )
    together = SkillpmError(f"{len(distinct)} things failed, and nothing was changed", hints, details)
    together.exit_code = max(error.exit_code for error in distinct)
    return together
