"""The words in skills' names that a mistyped or unfinished word may have meant."""

import json
from string import ascii_lowercase

from skillpm.registry.database import Database

_SHORTEST_GUESSED = 3
_MOST_GUESSES = 3
_MOST_COMPARED = 400
_LEAST_LIKENESS = 0.8
_LAST_LETTER = "\U0010ffff"


def is_name_word(database: Database, word: str) -> bool:
    return bool(database.rows("SELECT 1 FROM spellings WHERE word = ?", [word]))


def guesses(database: Database, word: str) -> list[str]:
    """For a word that no skill has."""
    if len(word) < _SHORTEST_GUESSED or word.isdigit():
        return []
    return _one_slip_from(database, word) or _completions(database, word) or _alike(database, word)


def close_guesses(database: Database, word: str) -> list[str]:
    """For a word that may be right as it is."""
    if len(word) <= _SHORTEST_GUESSED or word.isdigit():
        return []
    return _completions(database, word) or (_one_slip_from(database, word) if len(word) > 6 else [])


def _one_slip_from(database: Database, word: str) -> list[str]:
    """A letter dropped, added, replaced or swapped with its neighbour."""
    cuts = [(word[:at], word[at:]) for at in range(len(word) + 1)]
    slips = {head + tail[1:2] + tail[:1] + tail[2:] for head, tail in cuts}
    slips |= {head + letter + tail for head, tail in cuts for letter in ascii_lowercase}
    # In a short word, one other letter makes another word.
    if len(word) > 4:
        slips |= {head + letter + tail[1:] for head, tail in cuts for letter in ("", *ascii_lowercase)}
    sql = (
        "SELECT word FROM spellings WHERE word IN (SELECT value FROM json_each(?)) ORDER BY uses DESC LIMIT ?"
    )
    return [found for (found,) in database.rows(sql, [json.dumps(sorted(slips - {word})), _MOST_GUESSES])]


def _completions(database: Database, start: str, most: int = _MOST_GUESSES) -> list[str]:
    sql = "SELECT word FROM spellings WHERE word >= ? AND word < ? ORDER BY uses DESC, length(word) LIMIT ?"
    return [found for (found,) in database.rows(sql, [start, start + _LAST_LETTER, most])]


def _alike(database: Database, word: str) -> list[str]:
    """Further off, as when a word is spelt by ear. People seldom get the start wrong as well."""
    if len(word) < 6:
        return []
    from difflib import get_close_matches

    return get_close_matches(word, _completions(database, word[:2], _MOST_COMPARED), 1, _LEAST_LIKENESS)
