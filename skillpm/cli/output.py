"""Everything that is printed passes through here, so that a skill's text stays text."""

import json
import os
import re
import sys
from collections.abc import Iterable, Sequence
from itertools import accumulate

import click

# Terminal controls, line and direction changes, invisible tags, and bytes that were not UTF-8.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\U000e0000-\U000e007f]"
)


class Styled(str):
    """Text that is already clean and may carry colour."""


def clean(text: object) -> str:
    """One line that neither a terminal nor a CI runner will obey."""
    if isinstance(text, Styled):
        return text
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], str(text))


def style(text: object, colour: str | None = None, *, bold: bool = False, dim: bool = False) -> Styled:
    return Styled(click.style(clean(text), fg=colour, bold=bold or None, dim=dim or None))


def line(*parts: object, err: bool = False) -> None:
    """Print `parts` as one line, to stdout for results and to stderr for everything else."""
    text = "".join(map(clean, parts))
    plain = click.unstyle(text)
    # GitHub's runner obeys `::` after any indentation and `##[` anywhere; Azure's obeys `##vso[`.
    if plain.lstrip().startswith("::") or "##" in plain:
        text = re.sub(r"(?i)##(?=(vso)?\[)", r"#\\#", re.sub(r"^(\s*):(?=:)", r"\1\\:", plain))
    click.echo(text, err=err, color=False if _no_colour() else None)


def block(text: str, indent: str = "", err: bool = False) -> None:
    """Print text of many lines."""
    for part in text.replace("\r\n", "\n").removesuffix("\n").split("\n"):
        line(indent, part, err=err)


def table(rows: Iterable[Sequence[object]], header: Sequence[str] = (), err: bool = False) -> None:
    """Aligned columns. In a terminal, a plain last column is cut to fit."""
    cells = [[Styled(clean(cell)) for cell in row] for row in rows]
    if not cells:
        return
    if header:
        cells.insert(0, [style(title.capitalize(), bold=True) for title in header])
    widths = [max(_width(row[column]) for row in cells) for column in range(len(cells[0]) - 1)]
    room = _terminal_width(err) - sum(widths) - 2 * len(widths)
    for *first, last in cells:
        if 20 <= room < _width(last) and "\x1b" not in last:
            fitting = sum(used < room for used in accumulate(map(_width, last[:room])))
            last = Styled(last[:fitting] + "…")
        padded = (cell + " " * (width + 2 - _width(cell)) for cell, width in zip(first, widths, strict=True))
        line(Styled(("".join(padded) + last).rstrip()), err=err)


def print_json(value: object) -> None:
    if context := click.get_current_context(silent=True):
        context.meta["printed_json"] = True
    click.echo(re.sub(r"(?i)##(?=(vso)?\[)", r"#\\u0023", json.dumps(value, indent=2, default=str)))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def is_interactive() -> bool:
    """Whether a person is there to answer."""
    return sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()


def _width(text: str) -> int:
    """In a terminal's cells, of which a Chinese character takes two."""
    plain = click.unstyle(text)
    if plain.isascii():
        return len(plain)
    from unicodedata import combining, east_asian_width

    return sum(0 if combining(letter) else 1 + (east_asian_width(letter) in "WF") for letter in plain)


def _terminal_width(err: bool) -> int:
    if not (sys.stderr if err else sys.stdout).isatty():
        return sys.maxsize
    import shutil

    return shutil.get_terminal_size().columns


def _no_colour() -> bool:
    return bool(os.environ.get("NO_COLOR"))
