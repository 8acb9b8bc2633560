"""TOML that reviews well: one line a key."""

import re
from collections.abc import Mapping

import tomli_w

_LONG_ARRAY = re.compile(r"= \[\n((?:    .*,\n)+)\]")


def table_text(values: Mapping[str, object]) -> str:
    return _LONG_ARRAY.sub(_on_one_line, tomli_w.dumps(values))


def _on_one_line(array: re.Match[str]) -> str:
    return "= [" + array[1][4:-2].replace(",\n    ", ", ") + "]"
