"""Which descriptions compete for the same requests, without comparing every pair."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from skillpm.authoring.lint.words import content_words

SIMILAR = 0.5
"""The share of their words that two competing descriptions have in common."""
_FEWEST_WORDS = 3
_ENOUGH_SHARED = 5
_LONGEST_READ = 2048
_MOST_RIVALS = 3
_MOST_PER_WORD = 24
"""Bounds the comparisons for one description, and so keeps the whole linear."""
_PROPER_NOUN = re.compile(r"(?<=\w )[A-Z]\w+")
_SENTENCE_END = re.compile(r"\.\s|。")
_DISCLAIMER = re.compile(
    r"(?i)(?:\b(?:do not|don't|never) (?:use|trigger)|\bnot for\b|不适用|不要用|不用于|不负责)[^.。]*"
)


class Entry(NamedTuple):
    name: str
    description: str


def overlaps(entries: Sequence[Entry]) -> Iterator[tuple[int, int, float]]:
    """For each entry with an earlier rival: its index, the closest rival's, and their similarity."""
    words = [content_words(_DISCLAIMER.sub("", entry.description[:_LONGEST_READ])) for entry in entries]
    frequency = Counter(word for found in words for word in found)
    holders: dict[str, list[int]] = defaultdict(list)
    for index, own in enumerate(words):
        if len(own) < _FEWEST_WORDS:
            continue
        # Two sets this similar must share one of the rarest words of each.
        rarest = sorted(own, key=lambda word: (frequency[word], word))[
            : len(own) - math.ceil(SIMILAR * len(own)) + 1
        ]
        candidates = {other for word in rarest for other in holders[word][-_MOST_PER_WORD:]}
        rivals = []
        for other in candidates:
            shared = len(own & words[other])
            similarity = shared / (len(own) + len(words[other]) - shared)
            # In a few words, one that differs is usually the one that matters.
            if similarity >= SIMILAR and (shared >= _ENOUGH_SHARED or similarity == 1):
                rivals.append((-similarity, other))
        for negated, other in sorted(rivals)[:_MOST_RIVALS]:
            if not _told_apart(entries[index], entries[other]):
                yield index, other, -negated
                break
        for word in rarest:
            holders[word].append(index)


def _told_apart(one: Entry, other: Entry) -> bool:
    """Copies of one skill, skills that point to each other, or a family whose members name their subject."""
    if one.name == other.name or _stands_out(one, other) or _stands_out(other, one):
        return True
    return _names_own_product(one, other) and _names_own_product(other, one)


def _stands_out(entry: Entry, rival: Entry) -> bool:
    if "-" in rival.name and rival.name not in entry.name and rival.name in entry.description:
        return True
    subject = content_words(entry.name) - content_words(rival.name)
    return bool(subject & (content_words(_opening(entry)) - content_words(_opening(rival))))


def _names_own_product(entry: Entry, rival: Entry) -> bool:
    proper = content_words(" ".join(_PROPER_NOUN.findall(_opening(entry))))
    return bool(proper - content_words(rival.description[:_LONGEST_READ]))


def _opening(entry: Entry) -> str:
    return _SENTENCE_END.split(entry.description[:_LONGEST_READ], maxsplit=1)[0]
