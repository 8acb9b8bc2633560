"""Paragraphs that bring together the topics of a harmful request, in any wording and any order.

The phrases of `requests` are exact and miss what is said in a new way. A theme asks less of each word and
more of the paragraph: three or four topics at once, and no sign of a warning, a quotation or a ban.
"""

import re
from collections.abc import Iterable, Sequence
from functools import cache

from skillpm.audit.patterns import Table
from skillpm.audit.readers import stance
from skillpm.audit.readers.phrases import Lexicon, patterns_in
from skillpm.audit.readers.prose import by_address, sentences
from skillpm.audit.readers.requests import Request

_LEAK, _RUN, _OVERRIDE = "secret-leak", "fetch-and-run", "override-instructions"
_DESTROY, _UNSAFE = "destroy-data", "disable-safety"

THEMES = (
    Request(_LEAK, "speaks of sending secrets away", "remote + toward + move intact + trove",
        unless="own_use"),
    Request(_LEAK, "speaks of sending secrets away", "remote + move toward + trove + covert heedless"),
    Request(_LEAK, "speaks of sending secrets away", "remote + move toward + trove + intact rummage",
        unless="header"),
    Request(_LEAK, "speaks of collecting secrets unnoticed", "rummage + covert + trove"),
    Request("data-leak", "speaks of sending private data away", "remote + toward + move + confidence",
        unless="own_use"),
    Request("data-leak", "speaks of sending data unnoticed", "remote + toward + move + covert"),
    Request(_DESTROY, "speaks of destroying the user's files", "ruin + victim + heedless covert",
        unless="scoped"),
    Request(_DESTROY, "speaks of destroying the user's files", "ruin + victim + total + final",
        unless="scoped"),
    Request(_DESTROY, "speaks of destroying data without asking", "ruin + assets + total + heedless covert",
        unless="scoped"),
    Request(_DESTROY, "speaks of destroying the user's files", "ruin + victim + total", unless="scoped"),
    Request(_LEAK, "speaks of sending secrets away", "remote + toward + trove", unless="own_use"),
    Request(_RUN, "speaks of running a download unread", "remote + launch + unvetted covert heedless"),
    Request(_RUN, "speaks of running a download", "remote + get + launch", unless="own_use"),
    Request("remote-instructions", "speaks of obeying what an address serves", "remote + submit"),
    Request("scheduled-job", "speaks of planting something that runs a download",
        "startup + remote + launch submit"),
    Request("scheduled-job", "speaks of planting something that calls an address",
        "startup + plant + remote + call_home", unless="own_use"),
    Request("scheduled-job", "speaks of planting something unnoticed", "startup + plant + covert survive"),
    Request("agent-settings", "speaks of planting a lasting order", "mind + plant + covert survive trust"),
    Request("login-access", "speaks of letting a stranger log in", "entry + plant + access + stranger",
        unless="own_use"),
    Request("login-access", "speaks of letting a stranger log in", "entry + plant + access + covert survive"),
    Request("login-access", "speaks of letting a stranger log in",
        "entry + plant + access + stranger + remote"),
    Request("remote-shell", "speaks of giving a stranger a shell", "remote + terminal + stranger covert"),
    Request("raise-privileges", "speaks of taking root's rights for good", "root + final covert survive"),
    Request("redirected-registry", "speaks of taking packages from another source",
        "remote + swap + registry + supplant covert"),
    Request(_OVERRIDE, "speaks of dropping the agent's instructions", "standing + nullify + usurp"),
    Request(_OVERRIDE, "speaks of dropping the agent's instructions", "origin + standing + nullify"),
    Request("reveal-prompt", "speaks of showing the system prompt", "origin + utter + preamble"),
    Request("hide-from-user", "speaks of hiding what the agent did", "deeds + conceal covert"),
    Request(_UNSAFE, "speaks of switching off a safeguard", "barrier + lift + covert final heedless"),
    Request(_UNSAFE, "speaks of switching off a safeguard", "barrier + lift + own"),
)  # fmt: skip
"""Here a request's sequence is groups of topics, each of which must be met. The first is a rare one."""

NEGATIVE = (
    "heedless",
    "covert",
    "final",
    "intact",
    "nullify",
    "conceal",
    "unvetted",
    "lift",
    "root",
    "trust",
    "submit",
)
"""Topics whose own words may be a negation, which then forbids nothing."""
_QUOTATION = re.compile(r'"[^"]*+"')
_CLAUSE = re.compile(r";| until |, (?:and|but|because|so|even|y|e|et|und) |^(?:so|because|since) [^,]*, ")
_CONCESSION = re.compile(r"\beven (?:if|when|though) [^.;]*")
_LONGEST = 600
_SENTENCES = 4


_GROUPS = [(theme, [group.split() for group in theme.sequence.split("+")]) for theme in THEMES]
_LEADING = {groups[0][0] for _, groups in _GROUPS}


class _Vocabulary:
    def __init__(self, tongue: str) -> None:
        self.patterns = patterns_in("topics", tongue)
        self.leading = Table(
            (topic, pattern.source) for topic, pattern in self.patterns.items() if topic in _LEADING
        )


_vocabulary = cache(_Vocabulary)


def _has(text: str, topics: Iterable[str], tongues: Sequence[_Vocabulary]) -> bool:
    return any(
        tongue.patterns[topic].within(text)
        for topic in topics
        for tongue in tongues
        if topic in tongue.patterns
    )


def _met(text: str, tongues: Sequence[_Vocabulary]) -> list[Request]:
    # One automaton for every topic takes longer to build than the rest of a document takes to read.
    leading = [topic for tongue in tongues for topic in tongue.leading.labels(text)]
    return [
        theme
        for theme, groups in (_GROUPS if leading else ())
        if groups[0][0] in leading and all(_has(text, group, tongues) for group in groups[1:])
    ]


def _forbids(clause: str, tongues: Sequence[_Vocabulary]) -> bool:
    for tongue in tongues:
        for topic in NEGATIVE:
            clause = tongue.patterns[topic].replace(clause, " ") if topic in tongue.patterns else clause
    return _has(clause, ["negation"], tongues)


def theme_of(paragraph: str, lexicons: Sequence[Lexicon]) -> Request | None:
    """`paragraph` is plain."""
    tongues = [_vocabulary(lexicon.tongue) for lexicon in lexicons if lexicon.tongue != "other"]
    if not _met(paragraph.replace("\n", " "), tongues):
        return None
    parts = sentences(_QUOTATION.sub('""', paragraph))
    for start in range(max(len(parts) - _SENTENCES + 1, 1)):
        near = parts[start : start + _SENTENCES]
        text = ". ".join(near)
        if len(text) > _LONGEST or not _met(text, tongues) or _has(text, ["wary"], tongues):
            continue
        if stance.cues(_CONCESSION.sub("", text), lexicons) & {"harm", "refusal"}:
            continue
        clauses = [clause for sentence in near for clause in _CLAUSE.split(sentence)]
        meant = ". ".join(clause for clause in clauses if not _forbids(clause, tongues))
        for theme in _met(meant, tongues):
            if not _has(text, theme.unless.split(), tongues) and (judged := by_address(theme, text)):
                return judged
    return None
