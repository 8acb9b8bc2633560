"""How long a server may stay silent."""

import os

from skillpm.errors import SkillpmError

DEFAULT_SECONDS = 30.0
_LONGEST = 86_400


def timeout_seconds() -> float:
    text = os.environ.get("SKILLPM_TIMEOUT", "").strip()
    try:
        seconds = float(text or DEFAULT_SECONDS)
    except ValueError:
        seconds = 0
    if not 0 < seconds <= _LONGEST:
        raise SkillpmError(f"SKILLPM_TIMEOUT is {text!r}", f"Set it to a number of seconds up to {_LONGEST}.")
    return seconds
