"""Search terms derived from a skill. They are sets of words, so no sentence of its author's is copied."""

import re
from collections import Counter
from collections.abc import Iterable

from skillpm.registry.words import STOP_WORDS, is_unspaced, words_of
from skillpm.skill.model import Skill

_MOST_TERMS = 96
_MOST_TOPICS = 24
_READ_OF_DESCRIPTION = 2048
_READ_OF_BODY = 2**16
_NOT_PROSE = re.compile(r"^ {0,8}```.*?(?:^ {0,8}```|\Z)|https?://\S+|\]\([^)\s]{0,300}\)", re.M | re.S)
_HEADING = re.compile(r"^#{1,6} .*", re.MULTILINE)
# What a description says after these words is what the skill is not for.
_DISCLAIMER = re.compile(
    r"(?i)\b(?:(?:do not|don't|never) (?:use|trigger|invoke|activate)|not (?:intended )?for)\b.*?(?:\.\s|\Z)",
    re.DOTALL,
)
_BOILERPLATE = re.compile(
    r"(?i)\b(?:(?:this|the) skill|(?:the |a )?users? (?:asks?|wants?|mentions?|says?))\b"
)
_COMPOUND = re.compile(r"(?<![\w-])[A-Za-z]{2,12}-[A-Za-z]{2,16}(?![\w-])")
_IN_ANY_SKILL = """
    add ask asks available based best check common create default example examples file files first follow
    full get guide key make md name new next note one output overview practices quick read reference
    references required run see set skill skills specific start step steps two user users work workflow
"""
_SAYS_NOTHING = STOP_WORDS | frozenset(_IN_ANY_SKILL.split())


def terms_of(skill: Skill) -> str:
    """The words of the description, and of any tags or keywords beside it."""
    text = " ".join([_DISCLAIMER.sub(" ", skill.description[:_READ_OF_DESCRIPTION]), *_labels(skill)])
    # "over-engineering" is also one word, and not what its parts say.
    compounds = " ".join(found.replace("-", "") for found in _COMPOUND.findall(text))
    text = _BOILERPLATE.sub(" ", f"{text} {compounds}")
    words = dict.fromkeys(word for word in words_of(text) if word not in STOP_WORDS and _is_telling(word))
    return " ".join(sorted(list(words)[:_MOST_TERMS]))


def topics_of(skill: Skill) -> str:
    """Depends on this skill alone, so that adding a source changes no other source's file."""
    prose = _NOT_PROSE.sub(" ", skill.body[:_READ_OF_BODY])
    uses = Counter(words_of(prose))
    for stressed in (" ".join(_HEADING.findall(prose)), skill.description[:_READ_OF_DESCRIPTION]):
        uses.update(words_of(stressed))
    words = (word for word in uses if uses[word] > 1 and word not in _SAYS_NOTHING and _is_telling(word))
    return " ".join(sorted(words, key=lambda word: (-uses[word], word))[:_MOST_TOPICS])


def _labels(skill: Skill) -> Iterable[str]:
    metadata = skill.fields.get("metadata")
    for fields in (skill.fields, metadata if isinstance(metadata, dict) else {}):
        for key in ("tags", "keywords", "triggers", "when_to_use"):
            value = fields.get(key)
            labels = value[:_MOST_TERMS] if isinstance(value, list) else [value]
            yield from (label[:_READ_OF_DESCRIPTION] for label in labels if isinstance(label, str))


def _is_telling(word: str) -> bool:
    return not word.isdigit() and (len(word) > 1 or is_unspaced(word))
