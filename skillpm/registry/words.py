"""Text as search words. Skills and queries go through the same function, so that they meet."""

import re
import unicodedata
from itertools import groupby

# Kana, ideographs and Hangul, in which spaces do not divide words. As ranges in a pattern, they would take
# longer to compile than a search takes to run.
_UNSPACED = (("\u3040", "\u30ff"), ("\u3400", "\u9fff"), ("\uac00", "\ud7af"), ("\U00020000", "\U0003134f"))
_SYMBOL_NAMES = re.compile(r"\bc\+\+|\b[cf]#|\.net\b|\ba/b\b")
_SPELLED_OUT = {"c++": " cpp ", "c#": " csharp ", "f#": " fsharp ", ".net": " dotnet ", "a/b": " ab "}
_WORD = re.compile(r"[^\W_]+")
MAX_WORD_LENGTH = 40

_STOP_WORDS = """
    a about above after again all also always am an and any anything are as at be because been before being
    below between both but by can cannot could d did do does doesn doing don down during e each eg either else
    etc even every for from g had has have having he her here him his how i ie if in including instead into is
    isn it its itself just like ll m may me might more most must my need needs never no nor not now of off on
    once only onto or other our out over own per please re s same shall she should so some someone something
    such t than that the their them then there these they this those through to too under until up upon us
    use used uses using ve very via vs want wants was we were what whatever when whenever where whether which
    while who whom whose why will with within without would yet you your
"""
STOP_WORDS = frozenset(_STOP_WORDS.split())


def words_of(text: str) -> list[str]:
    """Lower-case words without accents. Chinese, Japanese and Korean give each pair of neighbouring signs."""
    plain = text.isascii()
    text = text.lower() if plain else _folded(text)
    words = _WORD.findall(_SYMBOL_NAMES.sub(lambda name: _SPELLED_OUT[name[0]], text))
    if not plain:
        words = [part for word in words for part in ([word] if word.isascii() else _divided(word))]
    return [word for word in words if len(word) <= MAX_WORD_LENGTH]


def is_unspaced(word: str) -> bool:
    return not word.isascii() and any(first <= word[0] <= last for first, last in _UNSPACED)


def _folded(text: str) -> str:
    # Only Latin accents go: other marks, such as kana's, make a different word.
    letters = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", letters).casefold()


def _divided(word: str) -> list[str]:
    parts = []
    for unspaced, signs in groupby(word, is_unspaced):
        run = "".join(signs)
        parts += [run[at : at + 2] for at in range(len(run) - 1)] if unspaced and len(run) > 1 else [run]
    return parts
