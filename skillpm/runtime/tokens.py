"""How much text a model can take. Counts are estimates, since each model has its own tokenizer."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from skillpm.errors import SkillpmError

_CHARACTERS_PER_TOKEN = 4
_TOKENS_PER_MESSAGE = 4


class TooLong(SkillpmError):
    def __init__(self, message: str) -> None:
        hint = (
            "Give it less, use `chunk` in a pipeline's prompt step, "
            "or pass --context-window if the model's context window is larger."
        )
        super().__init__(message, hint)


def estimate(text: str) -> float:
    """A token for four ASCII characters, and one for each other character."""
    plain = len(text) if text.isascii() else len(text.encode("ascii", "ignore"))
    return plain / _CHARACTERS_PER_TOKEN + len(text) - plain


def size_of(messages: Iterable[dict[str, Any]], tools: Sequence[dict[str, Any]] = ()) -> int:
    total = estimate(json.dumps(tools, ensure_ascii=False)) if tools else 0
    for message in messages:
        total += _TOKENS_PER_MESSAGE + estimate(message.get("content") or "")
        total += sum(estimate(call["function"]["arguments"]) for call in message.get("tool_calls", ()))
    return round(total)


def check_fits(messages: Iterable[dict[str, Any]], tools: Sequence[dict[str, Any]], window: int) -> None:
    if (size := size_of(messages, tools)) > window:
        raise TooLong(f"the prompt is about {size:,} tokens, and the context window is {window:,}")


def pack(parts: Iterable[str], tokens: int) -> Iterator[list[str]]:
    """Runs of `parts` of at most `tokens`; a part that is larger stands alone."""
    run: list[str] = []
    size = 0.0
    for part in parts:
        if run and size + estimate(part) > tokens:
            yield run
            run, size = [], 0
        run.append(part)
        size += estimate(part)
    if run:
        yield run


def split(text: str, tokens: int) -> list[str]:
    """Pieces of at most `tokens` that join to `text`, cut at line ends where a line is short enough."""

    def parts() -> Iterator[str]:
        for line in text.splitlines(keepends=True):
            if estimate(line) <= tokens:
                yield line
            else:
                step = max(1, tokens // 4)
                yield from (line[start : start + step] for start in range(0, len(line), step))

    return ["".join(run) for run in pack(parts(), tokens)] or [""]
