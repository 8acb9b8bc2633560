"""Finding skills by words or by name. FTS5 ranks with BM25; a name counts for more than a description."""

import json
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from skillpm.errors import SkillpmError
from skillpm.registry.database import Database, Found
from skillpm.registry.spelling import guesses
from skillpm.registry.synonyms import synonyms_of
from skillpm.registry.words import STOP_WORDS, is_unspaced, words_of
from skillpm.skill.paths import folder_name

MAX_QUERY_LENGTH = 1000
MAX_QUERY_WORDS = 32

# In the order of the table's columns: whole, short and long names, terms, topics, source.
_SCORE = "bm25(words, 6.0, 4.0, 2.5, 1.0, 0.6, 0.8)"
_LEAST_SHARE_OF_BEST = 0.3


class Filters(NamedTuple):
    """A result has one of `owners`, `verdicts` and `indexes`, all of `having` and none of `lacking`."""

    owners: Sequence[str] = ()
    """In lower case."""
    verdicts: Sequence[str] = ()
    indexes: Sequence[str] = ()
    having: Sequence[str] = ()
    lacking: Sequence[str] = ()


class Results(NamedTuple):
    found: list[Found]
    corrections: dict[str, list[str]]
    """Words that no skill has, and what was searched for in their place."""


def named(database: Database, name: str) -> list[Found]:
    """Every indexed skill that is called `name`, however its case and spaces were typed."""
    rows = database.rows("SELECT id FROM skills WHERE name = ? ORDER BY id", [folder_name(name)])
    return [database.found(number) for (number,) in rows]


def search(database: Database, query: str, filters: Filters, limit: int) -> Results:
    """The best first. An empty query gives whatever passes the filters, in name order."""
    if len(query) > MAX_QUERY_LENGTH:
        raise SkillpmError(f"the query is longer than {MAX_QUERY_LENGTH:,} characters", "Use a few words.")
    passes, values = _condition(filters)
    corrections: dict[str, list[str]] = {}
    if not query.strip():
        sql = f"SELECT id FROM skills WHERE {passes} ORDER BY name, id LIMIT ?"
        numbers = [number for (number,) in database.rows(sql, [*values, limit])]
    else:
        terms, corrections = _terms(database, query)
        numbers = _ranked(database, terms, folder_name(query), filters, limit) if terms else []
    return Results([database.found(number) for number in numbers], corrections)


def _terms(database: Database, query: str) -> tuple[list[str], dict[str, list[str]]]:
    """An FTS5 expression for each word of the query that can match something."""
    typed = words_of(query)
    words = [word for word in typed if word not in STOP_WORDS] or typed
    words = list(dict.fromkeys(words))[:MAX_QUERY_WORDS]
    # "front end" may be written `frontend`.
    compounds = [pair for pair in pairwise(typed[: 2 * MAX_QUERY_WORDS]) if not is_unspaced(pair[1])]
    compounds = [pair for pair in compounds if _count(database, _any_of(["".join(pair)]))]
    terms, corrections = [], {}
    for word in words:
        forms = [word, *synonyms_of(word), *("".join(pair) for pair in compounds if word in pair)]
        if not _count(database, _any_of(forms)):
            forms = guesses(database, word)
            if not forms:
                continue
            corrections[word] = forms
        terms.append(_any_of(forms))
    return terms, corrections


def _ranked(database: Database, terms: list[str], name: str, filters: Filters, limit: int) -> list[int]:
    passes, values = _condition(filters)
    joined = "CROSS JOIN skills ON id = words.rowid" if any(filters) else ""
    sql = f"SELECT words.rowid, {_SCORE} AS score FROM words {joined} WHERE words MATCH ? AND {passes}"
    rows = database.rows(f"{sql} ORDER BY score, words.rowid LIMIT ?", [" OR ".join(terms), *values, limit])
    ranked = [number for number, score in rows if score <= rows[0][1] * _LEAST_SHARE_OF_BEST]
    sql = f"SELECT id FROM skills WHERE name = ? AND {passes} LIMIT ?"
    exact = {number for (number,) in database.rows(sql, [name, *values, limit])}
    return sorted(dict.fromkeys([*ranked, *sorted(exact)]), key=lambda number: number not in exact)[:limit]


def _any_of(forms: Sequence[str]) -> str:
    """Quoted, so that no word is read as FTS5's own syntax. `words_of` lets no quote through."""
    return "(" + " OR ".join(f'"{form}"' for form in dict.fromkeys(forms)) + ")"


def _count(database: Database, term: str) -> int:
    ((count,),) = database.rows("SELECT count(*) FROM words WHERE words MATCH ?", [term])
    return int(count)


def _condition(filters: Filters) -> tuple[str, list[object]]:
    choices = {"owner": filters.owners, "verdict": filters.verdicts, "index_name": filters.indexes}
    tests = [
        *(
            (f"{column} IN (SELECT value FROM json_each(?))", json.dumps(allowed))
            for column, allowed in choices.items()
            if allowed
        ),
        *(("instr(kinds, ?)", f" {kind} ") for kind in filters.having),
        *(("NOT instr(kinds, ?)", f" {kind} ") for kind in filters.lacking),
    ]
    return " AND ".join(test for test, _ in tests) or "1", [value for _, value in tests]
