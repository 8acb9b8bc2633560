"""Typed access to TOML and JSON that people write, with errors that name the file and the key."""

from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

import rtoml

from skillpm.errors import SkillpmError, did_you_mean
from skillpm.folders import config_dir

T = TypeVar("T")

MAX_FILE_BYTES = 64 * 2**20
_TYPE_NAMES: dict[type, str] = {
    str: "text in quotes",
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    list: "a list",
    dict: "a table",
}


class Table:
    """One table of a parsed file. `where` names it in errors."""

    def __init__(self, values: object, where: str) -> None:
        if not isinstance(values, dict):
            raise SkillpmError(f"{where} must be a table", "Correct the file and try again.")
        self.values: Mapping[str, Any] = values
        self.where = where

    def error(self, problem: str, hint: str = "") -> SkillpmError:
        return SkillpmError(f"{self.where}: {problem}", hint or "Correct the file and try again.")

    def only(self, known: Collection[str]) -> None:
        for key in self.values:
            if key not in known:
                hint = f"{did_you_mean(str(key), known)}Known keys: {', '.join(known)}."
                raise self.error(f"unknown key {key!r}", hint)

    def get(self, key: str, kind: type[T]) -> T | None:
        value = self.values.get(key)
        if kind is float and type(value) is int:
            value = float(value)
        if value is not None and type(value) is not kind:
            raise self.error(f"`{key}` must be {_TYPE_NAMES[kind]}")
        return value

    def require(self, key: str, kind: type[T]) -> T:
        value = self.get(key, kind)
        if value is None:
            raise self.error(f"`{key}` is missing")
        return value

    def strings(self, key: str) -> tuple[str, ...] | None:
        values = self.get(key, list)
        if values is not None and not all(isinstance(value, str) for value in values):
            raise self.error(f"`{key}` must be a list of texts in quotes")
        return None if values is None else tuple(values)

    def table(self, key: str) -> "Table":
        return Table(self.values.get(key, {}), f"{self.where}, `{key}`")

    def tables(self, key: str) -> Iterator["Table"]:
        for number, values in enumerate(self.get(key, list) or (), 1):
            yield Table(values, f"{self.where}, `{key}` number {number}")


def read_text(path: Path) -> str | None:
    """The file's text with its byte-order mark and line ends as they are, or None if there is no file."""
    try:
        with path.open("rb") as stream:
            data = stream.read(MAX_FILE_BYTES + 1)
    except FileNotFoundError:
        return None
    if len(data) > MAX_FILE_BYTES:
        raise SkillpmError(
            f"{path} is larger than {MAX_FILE_BYTES >> 20} MiB", "Check that it is the right file."
        )
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        raise SkillpmError(f"{path} is not UTF-8 (byte {error.start})", "Save it as UTF-8.") from None


def parse_toml(text: str, where: str) -> Table:
    try:
        return Table(rtoml.loads(text.removeprefix("\ufeff")), where)
    except ValueError as error:
        hint = "Correct the file, or restore it from version control."
        raise SkillpmError(f"{where} is not valid TOML: {error}", hint) from None


def user_config() -> Table:
    """The user's `config.toml`; each part of the program reads its own keys."""
    path = config_dir() / "config.toml"
    return parse_toml(read_text(path) or "", str(path))
