"""The errors that users see: what failed, on what, and what to do next."""

from collections.abc import Iterable


class SkillpmError(Exception):
    """The job could not be done.

    `message`, `hint` and each of `details` are printed as one line, so outside text cannot forge another.
    """

    exit_code = 2

    def __init__(self, message: str, hint: str = "", details: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint
        self.details = tuple(details)

    def as_json(self) -> dict[str, object]:
        return {"message": self.message, "details": self.details, "hint": self.hint}


class CheckFailed(SkillpmError):
    """The job was understood and a check said no."""

    exit_code = 1


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence that names the nearest choices, ending in a space, or nothing if none is near."""
    from difflib import get_close_matches

    by_folded = {choice.casefold(): choice for choice in choices}
    folded = word.casefold()
    near = get_close_matches(folded, by_folded, n=3, cutoff=0.7)
    # Two swapped letters are too much of a short name for that.
    near = near or [choice for choice in by_folded if sorted(choice) == sorted(folded)][:3]
    near = near or sorted(choice for choice in by_folded if folded and folded in choice)[:3]
    if not near:
        # A slip in the first word of a longer name, such as `clade` for `claude-code`.
        starts = get_close_matches(folded, {choice.partition("-")[0] for choice in by_folded}, 1, 0.8)
        near = sorted(choice for choice in by_folded if choice.partition("-")[0] in starts)[:3]
    return f"Did you mean {' or '.join(repr(by_folded[choice]) for choice in near)}? " if near else ""
