"""One request to an OpenAI-compatible chat endpoint, with retries."""

import json
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import urlsplit

from skillpm import __version__
from skillpm.errors import SkillpmError
from skillpm.folders import config_dir
from skillpm.runtime.outcome import MORE_TIME, Caller, Cancelled
from skillpm.runtime.replies import Reply, ReplyBuilder, error_text
from skillpm.runtime.settings import Settings
from skillpm.runtime.tokens import TooLong, check_fits

if TYPE_CHECKING:
    import httpx

Message = dict[str, Any]

DEFAULT_SECONDS = 60
_MAX_WAIT_SECONDS = 120
_MAX_REPLY_BYTES = 64 * 2**20
_PASSING_STATUSES = frozenset({408, 429, 500, 502, 503, 504, 529})
_WINDOW_WORDS = ("context_length", "context length", "context size", "context window", "prompt is too long")


class Options(NamedTuple):
    """None leaves the choice to the settings."""

    temperature: float | None = None
    timeout: float | None = None
    retries: int | None = None


class _Passing(SkillpmError):
    """A failure that may be gone on the next try."""

    retry_after: float | None = None


class Model:
    """Safe to use from many threads. Loads its HTTP client on first use."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._key = os.environ.get(settings.api_key_env, "").strip()

    @property
    def is_configured(self) -> bool:
        return bool(self._settings.base_url and self._settings.model)

    def require(self) -> None:
        settings, config = self._settings, config_dir() / "config.toml"
        if not settings.base_url:
            hint = (
                f"Set OPENAI_BASE_URL and SKILLPM_MODEL, or `base_url` and `name` under [model] in {config}."
            )
            raise SkillpmError("this needs a model, and no endpoint is set", hint)
        if not settings.model:
            hint = f"Pass --model, set SKILLPM_MODEL, or set `name` under [model] in {config}."
            raise SkillpmError("this needs a model, and none is named", hint)
        if not settings.base_url.lower().startswith(("http://", "https://")):
            hint = "Give it in full, such as http://127.0.0.1:8080/v1."
            raise SkillpmError("the model's endpoint is not an HTTP or HTTPS address", hint)
        if not (self._key.isascii() and self._key.isprintable()):
            raise SkillpmError(f"{settings.api_key_env} holds characters that no key has", "Set it again.")

    def complete(
        self,
        messages: Sequence[Message],
        caller: Caller,
        options: Options,
        tools: Sequence[dict[str, Any]] = (),
        show: bool = False,
    ) -> Reply:
        """With `show`, the reply's text goes to the caller as it arrives."""
        self.require()
        settings = self._settings
        check_fits(messages, tools, settings.context_window)
        body: dict[str, Any] = {
            "model": settings.model,
            "messages": messages,
            "stream": show and caller.streams,
        }
        temperatures = (settings.forced_temperature, options.temperature, settings.temperature)
        if (temperature := next((value for value in temperatures if value is not None), None)) is not None:
            body["temperature"] = temperature
        if tools:
            body["tools"] = tools
        for message in messages:
            caller.trace(f"prompt ({message['role']})", message.get("content") or "")
        retries = settings.max_retries if options.retries is None else options.retries
        seconds = settings.time_limit(options.timeout, DEFAULT_SECONDS)
        tries = 0
        while True:
            builder = ReplyBuilder(caller.show if body["stream"] else None)
            started, tries = time.monotonic(), tries + 1
            try:
                self._send(body, builder, seconds, caller)
                break
            except _Passing as error:
                # What has been shown cannot be taken back.
                if tries > retries or builder.has_shown:
                    raise
                wait = 0.25 * 2**tries if error.retry_after is None else error.retry_after
                if error.retry_after and wait > _MAX_WAIT_SECONDS:
                    raise SkillpmError(error.message, f"It asks to try again in {wait:,.0f} s.") from None
                caller.trace(f"trying again in {wait:g} s, because {error.message}")
                if caller.cancelled.wait(min(wait, _MAX_WAIT_SECONDS)):
                    raise Cancelled from None
        reply = builder.reply()
        caller.trace(
            f"raw reply, after {time.monotonic() - started:.2f} s",
            json.dumps(reply.message, ensure_ascii=False),
        )
        if builder.finish_reason == "length":
            hint = "Give it a shorter input, or raise the server's context size or limit on output."
            raise SkillpmError("the model's reply was cut off at its length limit", hint)
        if builder.finish_reason == "content_filter":
            raise SkillpmError("the model's provider withheld the reply", "Change the request, or the model.")
        return reply

    @cached_property
    def _client(self) -> "httpx.Client":
        import ssl

        import httpx
        import truststore

        headers = {"User-Agent": f"skillpm/{__version__}", "Content-Type": "application/json"}
        if self._key:
            headers["Authorization"] = f"Bearer {self._key}"
        return httpx.Client(headers=headers, verify=truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT))

    def _send(self, body: dict[str, Any], builder: ReplyBuilder, seconds: float, caller: Caller) -> None:
        import httpx

        deadline = time.monotonic() + seconds

        def chunks(response: httpx.Response) -> Iterator[bytes]:
            size = 0
            for chunk in response.iter_bytes():
                size += len(chunk)
                if caller.cancelled.is_set():
                    raise Cancelled
                if time.monotonic() > deadline:
                    raise httpx.ReadTimeout("")
                if size > _MAX_REPLY_BYTES:
                    raise ValueError(f"it is longer than {_MAX_REPLY_BYTES >> 20} MiB")
                yield chunk

        where = "the model"
        try:
            base = urlsplit(self._settings.base_url)
            where = f"the model at {base.netloc.rpartition('@')[2]}"
            url = base._replace(
                path=base.path.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
            )
            with self._client.stream(
                "POST", url.geturl(), content=json.dumps(body), timeout=seconds
            ) as response:
                if not response.is_success:
                    raise self._refusal(where, response, b"".join(chunks(response)))
                if "text/event-stream" not in response.headers.get("content-type", ""):
                    builder.add_whole(json.loads(b"".join(chunks(response))))
                elif not builder.add_stream(chunks(response)):
                    raise httpx.ReadError("the reply ended before it was complete")
        except httpx.TimeoutException:
            raise _Passing(f"{where} timed out after {seconds:g} s", MORE_TIME) from None
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            hint = "Check that its server is running, and the address and any proxy."
            raise _Passing(f"no answer from {where}: {self._mask(str(error))}", hint) from None
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            hint = "Check that the address is that of an OpenAI-compatible API; most end in /v1."
            raise SkillpmError(f"{where} gave no usable reply: {self._mask(str(error))}", hint) from None

    def _refusal(self, where: str, response: "httpx.Response", content: bytes) -> SkillpmError:
        status, text = response.status_code, self._mask(content.decode(errors="replace"))
        with suppress(ValueError, RecursionError):
            text = error_text(json.loads(text))
        message = f"{where} answered {status}: {text[:400] or response.reason_phrase}"
        if status == 413 or any(words in text.lower() for words in _WINDOW_WORDS):
            return TooLong(message)
        if status in _PASSING_STATUSES:
            error = _Passing(message, "Try again later.")
            error.retry_after = _retry_after(response.headers.get("retry-after", ""))
            return error
        if status in (401, 403):
            return SkillpmError(message, f"Check the key in {self._settings.api_key_env}.")
        return SkillpmError(message, "Check the model's name and the address; most end in /v1.")

    def _mask(self, text: str) -> str:
        return text.replace(self._key, "***") if len(self._key) > 3 else text

    def close(self) -> None:
        if "_client" in vars(self):
            self._client.close()


def _retry_after(header: str) -> float | None:
    """Seconds to wait; the header holds either those or a date."""
    from email.utils import mktime_tz, parsedate_tz

    with suppress(ValueError):
        return max(0.0, float(header))
    date = parsedate_tz(header)
    return max(0.0, mktime_tz(date) - time.time()) if date else None
