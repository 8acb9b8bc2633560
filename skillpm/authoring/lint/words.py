"""The words of a description that tell it from others, in spaced scripts and in Chinese."""

import re
import unicodedata

_HAN = "\u3400-\u9fff"
_WORD = re.compile(f"[{_HAN}]+|[^\\W_{_HAN}]+[+#]*")
_ENDING = re.compile(r"(?<=\w{3})(?:ations?|ions?|ing|ers?|ies|ed|es|(?<!s)s|[ey])$")
_FILLER_WORDS = frozenset(
    """a about after also an and any anything are as ask asked asking asks assist assistant assists at
    be been before by can covers do does e etc for from g general has have help helper helpful helping
    helps how i if in including into is it its like me mention mentions misc more my need needed needs
    of on or other our provides request requests said say says should skill skills so some something
    stuff such task tasks that the their them these they thing things this to trigger triggers us use
    used useful user users uses using various via want wants we what when whenever which who will with
    you your""".split()  # noqa: SIM905
)
_SYNONYMS = {
    **dict.fromkeys(("extract", "pars", "pull"), "read"),
    **dict.fromkeys(
        ("generat", "gener", "generator", "cre", "mak", "writ", "draft", "produc", "compos"), "creat"
    ),
    **dict.fromkeys(("check", "inspect", "examin"), "review"),
}
_CHINESE_FILLER = re.compile(
    "当用户|用户|使用|适用于|用于|技能|需要|想要|要求|请求|提到|帮助|帮我|助手|可以|进行|支持|一个|一些|各种|有用|"
    "东西|事情|任务|包括|以及|或者|触发|[的了和与或及等在当时此该本这请并把将为对是]"
)


def content_words(text: str) -> set[str]:
    """Stems without filler. Chinese has no spaces, so each two neighbouring characters count as a word."""
    words: set[str] = set()
    for word in _WORD.findall(_CHINESE_FILLER.sub(" ", unicodedata.normalize("NFKC", text).casefold())):
        if has_chinese(word[0]):
            words.update(word[start : start + 2] for start in range(max(len(word) - 1, 1)))
        elif word not in _FILLER_WORDS:
            stem = _ENDING.sub("", word[:40])
            words.add(_SYNONYMS.get(stem, stem))
    return words


def has_chinese(text: str) -> bool:
    return not text.isascii() and any("\u3400" <= character <= "\u9fff" for character in text)
