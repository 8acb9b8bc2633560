"""Turns the indexes' files into the tables that a search reads."""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from skillpm.errors import SkillpmError
from skillpm.folders import write_atomically
from skillpm.registry.address import address_of
from skillpm.registry.entries import Entry, parse_shard
from skillpm.registry.layout import read_manifest, shard_file
from skillpm.registry.local import LocalIndex
from skillpm.registry.words import is_unspaced, words_of

# `skills` is narrow because a filter reads it once for each match. A word says more about a skill the
# shorter the name that holds it, hence three columns for names. `words_of` has already divided the text.
_TABLES = """
    CREATE TABLE about (stamp TEXT);
    CREATE TABLE skills (
        id INTEGER PRIMARY KEY, name TEXT, owner TEXT, verdict TEXT, kinds TEXT, index_name TEXT
    );
    CREATE INDEX skills_by_name ON skills (name);
    CREATE TABLE entries (id INTEGER PRIMARY KEY, entry TEXT);
    CREATE TABLE spellings (word TEXT PRIMARY KEY, uses INTEGER) WITHOUT ROWID;
    CREATE VIRTUAL TABLE words USING fts5(
        whole_name, short_name, long_name, terms, topics, source, content = '', tokenize = 'porter ascii'
    );
"""
_ADD_WORDS = """
    INSERT INTO words (rowid, whole_name, short_name, long_name, terms, topics, source)
    VALUES (?, ?, ?, ?, ?, ?, ?)
"""


def compile_indexes(indexes: Sequence[LocalIndex], stamp: str) -> sqlite3.Connection:
    """A database in memory."""
    connection = sqlite3.connect(":memory:")
    try:
        connection.executescript(_TABLES)
    except sqlite3.OperationalError as error:
        hint = "Install skillpm with a Python whose SQLite has FTS5, as those from python.org do."
        raise SkillpmError(f"this Python's SQLite cannot search text: {error}", hint) from None
    spellings: Counter[str] = Counter()
    for number, (index, entry) in enumerate(_distinct_entries(indexes)):
        address = address_of(entry.source)
        name = words_of(entry.name)
        spellings.update({*name, "".join(name)})
        kinds = " ".join({capability.partition(":")[0]: None for capability in entry.capabilities})
        facts = (number, entry.name, address.owner, entry.verdict, _storable(f" {kinds} "), index.name)
        columns = (*_name_columns(name), entry.terms, entry.topics, _source_words(address.path))
        connection.execute("INSERT INTO skills VALUES (?, ?, ?, ?, ?, ?)", facts)
        connection.execute("INSERT INTO entries VALUES (?, ?)", (number, json.dumps(entry)))
        connection.execute(_ADD_WORDS, (number, *(_storable(_with_signs(text)) for text in columns)))
    connection.executemany("INSERT INTO spellings VALUES (?, ?)", sorted(spellings.items()))
    connection.execute("INSERT INTO words (words) VALUES ('optimize')")
    connection.execute("INSERT INTO about VALUES (?)", [stamp])
    connection.commit()
    return connection


def save(connection: sqlite3.Connection, path: Path) -> None:
    write_atomically(path, connection.serialize())


def _distinct_entries(indexes: Sequence[LocalIndex]) -> Iterator[tuple[LocalIndex, Entry]]:
    seen = set()
    for index in indexes:
        for listed in read_manifest(index):
            shard = index.read(shard_file(index, listed), partial(parse_shard, listed=listed))
            address = address_of(shard.source)
            for entry in shard.entries:
                if (place := (address, entry.ref, entry.path, entry.name)) not in seen:
                    seen.add(place)
                    yield index, entry


def _name_columns(name: list[str]) -> tuple[str, str, str]:
    """The name run together, as in `nextjs`, and its words in the column for its length."""
    whole, words = "".join(name), " ".join(name)
    return whole, words if len(name) == 2 else "", words if len(name) > 2 else ""


def _source_words(path: str) -> str:
    return " ".join(word for word in words_of(path) if word not in ("skill", "skills", "agent", "agents"))


def _with_signs(text: str) -> str:
    """Adds each Chinese sign by itself, for a query of only one."""
    if text.isascii():
        return text
    return " ".join([text, *sorted(filter(is_unspaced, set(text)))])


def _storable(text: str) -> str:
    """JSON can spell half a surrogate pair, which SQLite refuses."""
    return text if text.isascii() else text.encode(errors="replace").decode()
