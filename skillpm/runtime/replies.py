"""A model's reply, put together from one JSON body or from a stream of pieces."""

import json
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple


class ToolCall(NamedTuple):
    id: str
    name: str
    arguments: str
    """JSON, if the model did well."""


class Reply(NamedTuple):
    text: str
    calls: tuple[ToolCall, ...] = ()

    @property
    def message(self) -> dict[str, Any]:
        message: dict[str, Any] = {"role": "assistant", "content": self.text}
        if self.calls:
            message["tool_calls"] = [
                {
                    "id": call.id,
                    "type": "function",
                    "function": {"name": call.name, "arguments": call.arguments},
                }
                for call in self.calls
            ]
        return message


class ReplyBuilder:
    """Raises ValueError, LookupError, TypeError or AttributeError on what is not a chat completion."""

    def __init__(self, show: Callable[[str], None] | None) -> None:
        self._show = show
        self._text: list[str] = []
        self._calls: dict[object, dict[str, list[str]]] = {}
        self.finish_reason: str | None = None

    @property
    def has_shown(self) -> bool:
        return bool(self._show and self._text)

    def add_whole(self, body: Any) -> None:
        if body.get("error") or not body.get("choices"):
            raise ValueError(error_text(body)[:400])
        choice = body["choices"][0]
        calls = choice["message"].get("tool_calls") or ()
        numbered = [{**call, "index": number} for number, call in enumerate(calls)]
        self._add({**choice["message"], "tool_calls": numbered}, choice)

    def add_stream(self, chunks: Iterable[bytes]) -> bool:
        """Whether the stream came to its proper end."""
        for line in _lines(chunks):
            data = line.removeprefix(b"data:").strip()
            if not line.startswith(b"data:") or not data:
                continue
            if data == b"[DONE]":
                return True
            event = json.loads(data)
            if event.get("error"):
                raise ValueError(error_text(event)[:400])
            for choice in (event.get("choices") or ())[:1]:
                self._add(choice.get("delta") or {}, choice)
        return self.finish_reason is not None

    def _add(self, message: dict[str, Any], choice: dict[str, Any]) -> None:
        self.finish_reason = choice.get("finish_reason") or self.finish_reason
        text = message.get("content") or message.get("refusal") or ""
        if not isinstance(text, str):
            text = "".join(part.get("text", "") for part in text)
        if text:
            self._text.append(text)
            if self._show:
                self._show(text)
        for piece in message.get("tool_calls") or ():
            # Some servers number no pieces: there an id starts a call, and other pieces continue the last.
            place = piece.get("index", piece.get("id") or next(reversed(self._calls), 0))
            call = self._calls.setdefault(place, {"id": [], "name": [], "arguments": []})
            for part, value in {**(piece.get("function") or {}), "id": piece.get("id")}.items():
                if value and part in call and (part == "arguments" or value not in call[part]):
                    call[part].append(value if isinstance(value, str) else json.dumps(value))

    def reply(self) -> Reply:
        calls = (
            ToolCall(
                "".join(call["id"]) or f"call_{number}",
                "".join(call["name"]),
                "".join(call["arguments"]) or "{}",
            )
            for number, call in enumerate(self._calls.values())
        )
        return Reply("".join(self._text), tuple(calls))


def error_text(body: Any) -> str:
    error = body.get("error", body) if isinstance(body, dict) else body
    if isinstance(error, dict) and isinstance(error.get("message"), str):
        return (
            f"{error['message']} ({error['code']})"
            if isinstance(error.get("code"), str)
            else error["message"]
        )
    return error if isinstance(error, str) else json.dumps(error)


def _lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Split as bytes: splitting text would also break at U+2028, which JSON may hold unescaped."""
    pending = bytearray()
    for chunk in chunks:
        *ended, rest = chunk.split(b"\n")
        for part in ended:
            yield bytes(pending + part)
            pending.clear()
        pending += rest
    yield bytes(pending)
