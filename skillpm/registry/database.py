"""The indexes compiled into one SQLite file, so that a search parses nothing and ranks them all together."""

import json
import os
import sqlite3
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from skillpm import __version__
from skillpm.folders import cache_dir
from skillpm.registry.entries import Entry
from skillpm.registry.local import MANIFEST, LocalIndex, bundled_index, local_indexes
from skillpm.reporter import Reporter

FILE = "search.db"
# Raise it when the tables or the making of words change.
_SCHEMA_VERSION = 2


class Found(NamedTuple):
    entry: Entry
    index_name: str


class Database:
    """A context manager. It is compiled again whenever an index has changed or the file is damaged."""

    def __init__(self, reporter: Reporter) -> None:
        self._reporter = reporter
        self._indexes = local_indexes()
        self._stamp = stamp_of(self._indexes)
        self._cached = cache_dir() / "registry" / FILE
        # Installing the package compiles the bundled index, so that the first search is as quick as any.
        self._connection = (
            _current(bundled_index().folder / FILE, self._stamp)
            or _current(self._cached, self._stamp)
            or self._compile()
        )

    def __enter__(self) -> "Database":
        return self

    def __exit__(self, *_: object) -> None:
        self._connection.close()

    @property
    def index_names(self) -> list[str]:
        return [index.name for index in self._indexes]

    def rows(self, sql: str, values: Sequence[object] = ()) -> list[sqlite3.Row]:
        try:
            return self._connection.execute(sql, values).fetchall()
        except sqlite3.DatabaseError:
            self._connection.close()
            self._connection = self._compile()
            return self._connection.execute(sql, values).fetchall()

    def found(self, number: int) -> Found:
        sql = "SELECT entry, index_name FROM entries JOIN skills USING (id) WHERE id = ?"
        ((stored, index_name),) = self.rows(sql, [number])
        entry = Entry(*json.loads(stored))
        return Found(entry._replace(capabilities=tuple(entry.capabilities)), index_name)

    def _compile(self) -> sqlite3.Connection:
        from skillpm.registry.compiler import compile_indexes, save

        self._reporter.status("Preparing the indexes for search")
        connection = compile_indexes(self._indexes, self._stamp)
        # Without a writable cache, searching is slower but still works.
        with suppress(OSError):
            save(connection, self._cached)
        return connection


def stamp_of(indexes: Sequence[LocalIndex]) -> str:
    """Changes when any index does, since a manifest holds the hash of every other file."""
    sums = (f"{index.name}:{index.read(MANIFEST, lambda text, _: crc32(text.encode()))}" for index in indexes)
    return " ".join([__version__, str(_SCHEMA_VERSION), *sums])


def _current(path: Path, stamp: str) -> sqlite3.Connection | None:
    if not os.path.isfile(path):
        return None
    with suppress(sqlite3.DatabaseError):
        # The file is replaced and never changed, so it needs no lock and may lie in a read-only folder.
        connection = sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)
        with suppress(sqlite3.DatabaseError):
            if connection.execute("SELECT stamp FROM about").fetchone() == (stamp,):
                return connection
        connection.close()
    return None
