"""Finding skills by words or by name. FTS5 ranks with BM25; a name counts for more than a description."""

import json
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from skillpm.registry.database import Database, Found
from skillpm.registry.query import Query, Term, parse_query
from skillpm.skill.paths import folder_name

# In the order of the table's columns: whole, short and long names, terms, topics, source.
_SCORE = "-bm25(words, 6.0, 4.0, 2.5, 1.0, 0.6, 0.8)"
_IN_LIST = "IN (SELECT value FROM json_each(?))"
_FEWEST_CANDIDATES = 100
_MOST_SCORED = 5000
_LEAST_SHARE_OF_BEST = 0.15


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


def named(database: Database, name: str) -> list[Found]:
    """Every indexed skill that is called `name`, however its case and spaces were typed."""
    rows = database.rows("SELECT id FROM skills WHERE name = ? ORDER BY id", [folder_name(name)])
    return [database.found(number) for (number,) in rows]


def search(database: Database, text: str, filters: Filters, limit: int) -> Results:
    """The best first, after any skill of exactly that name. No text gives all that pass, in name order."""
    passes, values = _condition(filters)
    if not text.strip():
        rows = database.rows(
            f"SELECT id FROM skills WHERE {passes} ORDER BY name, id LIMIT ?", [*values, limit]
        )
        return Results([database.found(number) for (number,) in rows], {})
    query = parse_query(database, text)
    sql = f"SELECT id FROM skills WHERE name {_IN_LIST} AND {passes} LIMIT ?"
    exact = {number for (number,) in database.rows(sql, [json.dumps(query.names), *values, limit])}
    candidates = _candidates(database, query.terms, filters, max(limit, _FEWEST_CANDIDATES))
    scores = _scores(database, query, {*exact, *candidates})
    least = max(scores.values(), default=0) * _LEAST_SHARE_OF_BEST
    kept = [number for number, score in scores.items() if number in exact or score >= least]
    kept.sort(key=lambda number: (number not in exact, -scores[number], number))
    return Results([database.found(number) for number in kept[:limit]], query.corrections)


def _candidates(database: Database, terms: list[Term], filters: Filters, wanted: int) -> list[int]:
    """The best by BM25 alone. Scoring is the slow part, so in a large index the likeliest are tried first."""
    passes, values = _condition(filters)
    joined = "CROSS JOIN skills ON id = words.rowid" if any(filters) else ""
    matches = f"SELECT words.rowid FROM words {joined} WHERE words MATCH ? AND {passes}"
    sql = f"{matches} ORDER BY {_SCORE} DESC LIMIT ?"
    numbers: dict[int, None] = {}
    for expressions in _widening(terms):
        for expression in expressions:
            numbers |= {number: None for (number,) in database.rows(sql, [expression, *values, wanted])}
        if len(numbers) >= wanted:
            break
    return list(numbers)


def _widening(terms: list[Term]) -> Iterator[list[str]]:
    """Rounds of FTS5 expressions, of which the last matches any term anywhere."""
    if sum(term.matches for term in terms) > _MOST_SCORED:
        rarest_first = sorted(terms, key=lambda term: (-term.weight, term.matches))
        rarest, *others = map(str, rarest_first)
        in_a_name = f"{{whole_name short_name long_name}}: {rarest}"
        if others:
            yield [in_a_name, f"{rarest} AND ({' OR '.join(others)})"]
        else:
            yield [in_a_name]
    if terms:
        yield [" OR ".join(map(str, terms))]


def _scores(database: Database, query: Query, candidates: set[int]) -> dict[int, float]:
    """BM25 again, with each term's weight, and scaled by the share of the query that a skill has."""
    # The `+` makes SQLite read each word's matches once, and not once for each candidate.
    sql = f"SELECT rowid, {_SCORE} FROM words WHERE words MATCH ? AND +rowid {_IN_LIST}"
    listed = json.dumps(sorted(candidates))
    sums, shares = dict.fromkeys(candidates, 0.0), dict.fromkeys(candidates, 0.0)
    for term in query.terms:
        best: dict[int, float] = {}
        for form, weight in term.forms.items():
            for number, score in database.rows(sql, [form, listed]):
                best[number] = max(weight * score, best.get(number, 0))
        for number, score in best.items():
            sums[number] += term.weight * score
            shares[number] += term.weight
    return {number: sums[number] * math.sqrt(shares[number]) for number in candidates}


def _condition(filters: Filters) -> tuple[str, list[object]]:
    choices = {"owner": filters.owners, "verdict": filters.verdicts, "index_name": filters.indexes}
    tests = [
        *((f"{column} {_IN_LIST}", json.dumps(allowed)) for column, allowed in choices.items() if allowed),
        *(("instr(kinds, ?)", f" {kind} ") for kind in filters.having),
        *(("NOT instr(kinds, ?)", f" {kind} ") for kind in filters.lacking),
    ]
    return " AND ".join(test for test, _ in tests) or "1", [value for _, value in tests]
