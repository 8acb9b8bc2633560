"""What was typed, as FTS5 expressions: one for each word, with its other forms and corrections."""

from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

from skillpm.errors import SkillpmError
from skillpm.registry.database import Database
from skillpm.registry.spelling import close_guesses, guesses, is_name_word
from skillpm.registry.synonyms import synonyms_of, translations
from skillpm.registry.words import STOP_WORDS, is_unspaced, words_of
from skillpm.skill.paths import folder_name

MAX_LENGTH = 1000
_MOST_TERMS = 16
_SAY_LITTLE = """
    add agent avoid best better build create find fix generate get good guide help improve make new practice
    practices set skill skills tool tools work write
"""
_LITTLE_WEIGHT = 0.4
_SYNONYM_WEIGHT = 0.9
_GUESS_WEIGHT = 0.6
_RARE = 5


class Term(NamedTuple):
    forms: dict[str, float]
    """FTS5 expressions, each with its weight. A skill scores by the best of them."""
    weight: float
    matches: int

    def __str__(self) -> str:
        return f"({' OR '.join(self.forms)})"


class Query(NamedTuple):
    terms: list[Term]
    """Only those that match something."""
    names: list[str]
    """What a skill would be called if the query were its name, with and without words like "the"."""
    corrections: dict[str, list[str]]
    """Words that no skill has, and what is searched for in their place."""


def parse_query(database: Database, text: str) -> Query:
    if len(text) > MAX_LENGTH:
        raise SkillpmError(f"the query is longer than {MAX_LENGTH:,} characters", "Use a few words.")
    known, rest = translations(text)
    terms = [_term(database, dict.fromkeys([chinese, *english], 1)) for chinese, english in known.items()]
    typed = words_of(rest)
    # A sign left over between Chinese words is nearly always a particle.
    telling = [w for w in typed if w not in STOP_WORDS and not (len(w) == 1 and is_unspaced(w))]
    words = list(dict.fromkeys(telling if telling or known else typed))[:_MOST_TERMS]
    # "front end" may be written `frontend`.
    pairs = [pair for pair in pairwise(typed[: 2 * _MOST_TERMS]) if "".join(pair).isascii()]
    pairs = [pair for pair in pairs if _term(database, {"".join(pair): 1}).matches]
    corrections = {}
    for word in words:
        spellings = dict.fromkeys(synonyms_of(word), _SYNONYM_WEIGHT)
        spellings |= dict.fromkeys([word, *("".join(pair) for pair in pairs if word in pair)], 1)
        term = _term(database, spellings)
        if not term.matches and (meant := guesses(database, word)):
            corrections[word], term = meant, _term(database, dict.fromkeys(meant, 1))
        elif term.matches < _RARE and not is_name_word(database, word):
            # Some skill has nearly every typo and short form somewhere in its text.
            term = _term(database, dict.fromkeys(close_guesses(database, word), _GUESS_WEIGHT) | spellings)
        terms.append(term._replace(weight=_LITTLE_WEIGHT) if word in _SAY_LITTLE.split() else term)
    parts = [corrections.get(part, [part])[0] for part in folder_name(text).split("-")]
    names = (
        ["-".join(parts), "-".join(part for part in parts if part not in STOP_WORDS)]
        if typed or known
        else []
    )
    return Query([term for term in terms if term.matches][:_MOST_TERMS], names, corrections)


def _term(database: Database, spellings: Mapping[str, float]) -> Term:
    # Quoted, so that no word is read as FTS5's own syntax; `words_of` lets no quote through.
    quoted = {
        " AND ".join(f'"{word}"' for word in words_of(text)): weight for text, weight in spellings.items()
    }
    term = Term({f"({form})": weight for form, weight in quoted.items() if form}, 1.0, 0)
    if not term.forms:
        return term
    ((matches,),) = database.rows("SELECT count(*) FROM words WHERE words MATCH ?", [str(term)])
    return term._replace(matches=matches)
