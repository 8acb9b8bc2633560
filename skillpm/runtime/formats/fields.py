"""Reads a definition's fields and notes every fault, so that `lint` shows them all at once."""

import json
import math
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple, TypeVar

from skillpm.errors import did_you_mean

T = TypeVar("T")
Place = tuple[str | int, ...]

MAX_SECONDS = 86_400
_KIND_NAMES: dict[type, str] = {
    str: "text",
    bool: "true or false",
    list: "a list",
    dict: "a set of named fields",
}


class Fault(NamedTuple):
    rule: str
    place: Place
    """The keys and list positions that lead to it."""
    message: str


class Fields:
    """One mapping of a file. A field with a fault reads as absent."""

    def __init__(self, values: object, faults: list[Fault], place: Place = ()) -> None:
        self.faults = faults
        self.place = place
        self.values: dict[Any, Any] = values if isinstance(values, dict) else {}
        if not isinstance(values, dict):
            self.fault(None, f"must be {_KIND_NAMES[dict]}")

    def fault(self, key: str | None, problem: str, rule: str = "definition-invalid") -> None:
        place = self.place if key is None else (*self.place, key)
        name = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in place)
        self.faults.append(Fault(rule, place, f"`{name[1:]}` {problem}" if name else f"the file {problem}"))

    def known(self, keys: Collection[str]) -> None:
        for key in map(str, self.values):
            if key not in keys:
                problem = f"is not a known field. {did_you_mean(key, keys)}".rstrip(". ")
                self.fault(key, problem, "definition-unknown-field")

    def get(self, key: str, kind: type[T], default: T) -> T:
        value = self.values.get(key)
        if isinstance(value, kind):
            return value
        if value is not None:
            advice = "; put it in quotes" if kind is str else ""
            self.fault(key, f"must be {_KIND_NAMES[kind]}{advice}")
        return default

    def text(self, key: str) -> str:
        """Text that has to be there."""
        value = self.values.get(key)
        if value is None or (isinstance(value, str) and not value.strip()):
            self.fault(key, "is missing")
        return self.get(key, str, "")

    def choice(self, key: str, choices: Collection[str], default: str) -> str:
        value = self.get(key, str, default).strip().lower()
        if value in choices:
            return value
        self.fault(key, f"must be one of {', '.join(choices)}, not {value!r}")
        return default

    def number(self, key: str, low: float = -math.inf, high: float = math.inf) -> float | None:
        value = self.values.get(key)
        if value is None:
            return None
        if type(value) in (int, float) and low <= value <= high:
            number: float = value
            return number
        self.fault(key, "must be a number" + (f" from {low:g} to {high:,}" if high < math.inf else ""))
        return None

    def whole(self, key: str, low: int, high: int) -> int | None:
        value = self.number(key, low, high)
        if value is not None and value != int(value):
            self.fault(key, "must be a whole number")
        return None if value is None else int(value)

    def seconds(self, key: str) -> float | None:
        return self.number(key, 0.01, MAX_SECONDS)

    def texts(self, key: str) -> tuple[str, ...]:
        """A list of texts, where one alone may stand without brackets."""
        value = self.values.get(key)
        values = [] if value is None else value if isinstance(value, list) else [value]
        if all(isinstance(entry, str) and entry for entry in values):
            return tuple(values)
        self.fault(key, "must be a list of texts; put numbers in quotes")
        return ()

    def data(self, key: str) -> Any:
        """Any value, as JSON would carry it: YAML's dates become text."""
        try:
            return json.loads(json.dumps(self.values.get(key), default=str, allow_nan=False))
        except (ValueError, TypeError):
            self.fault(key, "must be a value that JSON can hold")
            return None

    def child(self, key: str) -> "Fields":
        value = self.values.get(key)
        return Fields({} if value is None else value, self.faults, (*self.place, key))

    def children(self, key: str) -> Iterator["Fields"]:
        for position, values in enumerate(self.get(key, list, [])):
            child = Fields(values, self.faults, (*self.place, key, position))
            if isinstance(values, dict):
                yield child
