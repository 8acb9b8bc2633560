"""The MCP server: lists tools, runs calls, puts questions to the person and announces changes."""

import asyncio
import json
import time
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from typing import Any, TypeVar

import mcp_types as types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import NotificationOptions, Server
from mcp.server.models import InitializationOptions
from mcp.server.session import ServerSession
from mcp.server.stdio import stdio_server
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged
from mcp.shared.exceptions import MCPError
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from skillpm import __version__
from skillpm.errors import SkillpmError, did_you_mean
from skillpm.reporter import Reporter
from skillpm.runtime.formats.templates import as_text
from skillpm.runtime.outcome import Caller, Conversation, Outcome, Question, Status, explanation
from skillpm.runtime.processes import TimedOut
from skillpm.runtime.serving.calls import ANSWER_SECONDS, Call, Calls
from skillpm.runtime.serving.shelf import Shelf
from skillpm.runtime.serving.tools import Offer

T = TypeVar("T")
Context = ServerRequestContext[Any, Any]

_POLL_SECONDS = 0.4
_MAX_SESSIONS = 10_000
_CONFIRM = "confirm"
_NO_FIELDS: dict[str, Any] = {"type": "object", "properties": {}}
_CANNOT_ASK = (
    "Nothing was done: only the person can confirm, and they could not be asked. They can use `skill run`."
)


class SkillServer(Server[Any]):
    def __init__(self, shelf: Shelf, reporter: Reporter, reload: bool) -> None:
        self._shelf = shelf
        self._reporter = reporter
        self._reload = reload
        self._offer = Offer(shelf.skills())
        self._calls = Calls(shelf.runner.settings.concurrency)
        self._bus = InMemorySubscriptionBus()
        self._conversations: dict[str, Conversation] = {}
        self._listeners: dict[str, ServerSession] = {}
        super().__init__(
            "skillpm",
            version=__version__,
            lifespan=self._lifespan,
            get_tool_input_schema=lambda name: self._offer.schemas.get(name),
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
            on_subscriptions_listen=ListenHandler(self._bus),
        )

    def create_initialization_options(self, *_: Any, **__: Any) -> InitializationOptions:
        """The HTTP transport calls this without arguments."""
        return super().create_initialization_options(NotificationOptions(tools_changed=self._reload))

    def run_on_stdio(self) -> None:
        async def serve() -> None:
            async with stdio_server() as (incoming, outgoing):
                await self.run(incoming, outgoing, self.create_initialization_options())

        # A read of stdin cannot be cancelled, so on this thread a signal would wait for the next message.
        try:
            ThreadPoolExecutor(1).submit(asyncio.run, serve()).result()
        finally:
            self._calls.close()

    @asynccontextmanager
    async def _lifespan(self, _: Server[Any]) -> AsyncIterator[None]:
        watcher = asyncio.create_task(self._watch())
        try:
            yield
        finally:
            watcher.cancel()
            self._calls.close()

    async def _watch(self) -> None:
        while self._reload:
            await asyncio.sleep(_POLL_SECONDS)
            before, self._offer = self._offer, Offer(await asyncio.to_thread(self._shelf.refresh))
            if before.tools != self._offer.tools:
                # Each of these reaches only the clients of its own protocol versions.
                await self._bus.publish(ToolsListChanged())
                notices = [session.send_tool_list_changed() for session in self._listeners.values()]
                with suppress(TimeoutError):
                    await asyncio.wait_for(asyncio.gather(*notices, return_exceptions=True), 5)

    async def _list_tools(self, context: Context, _: object) -> types.ListToolsResult:
        self._conversation(context)
        return types.ListToolsResult(tools=self._offer.tools)

    def _conversation(self, context: Context) -> Conversation:
        """One for stdio, and one for each HTTP session. A request outside any session stands alone."""
        is_modern = context.protocol_version in MODERN_PROTOCOL_VERSIONS
        if context.request is not None and is_modern:
            return Conversation()
        key = "" if context.request is None else context.request.headers["mcp-session-id"]
        if not is_modern:
            _remember(self._listeners, key, context.session)
        return _remember(self._conversations, key, self._conversations.get(key) or Conversation())

    async def _call_tool(
        self, context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        offer, started = self._offer, time.monotonic()
        conversation = self._conversation(context)
        status = "cancelled"
        try:
            answer = await self._answer(context, params, offer, conversation)
            if isinstance(answer, types.InputRequiredResult):
                status = "asked the person"
                return answer
            status = answer.status
            return _result(
                {**answer.result, "note": _CANNOT_ASK} if status is Status.NEEDS_CONFIRM else answer.result
            )
        except Exception as error:
            status = "timed out" if isinstance(error, TimedOut) else "error"
            return _result("\n".join(explanation(error)), is_error=True)
        finally:
            # Values, results and error texts can all hold secrets, so only declared names are logged.
            declared = offer.schemas.get(params.name, _NO_FIELDS)["properties"]
            given = ", ".join(name for name in declared if name in (params.arguments or ()))
            self._reporter.note(
                f"{time.strftime('%Y-%m-%d %H:%M:%S')} {conversation.id[:8]} "
                f"{params.name if params.name in offer.schemas else 'unknown-tool'}({given}) "
                f"{status} {(time.monotonic() - started) * 1000:.1f} ms"
            )

    async def _answer(
        self, context: Context, params: types.CallToolRequestParams, offer: Offer, conversation: Conversation
    ) -> Outcome | types.InputRequiredResult:
        name, arguments, shelf = params.name, params.arguments or {}, self._shelf
        if name not in offer.schemas:
            raise SkillpmError(f"there is no tool named {name!r}", did_you_mean(name, offer.schemas))
        if name not in offer.callable:
            return await asyncio.to_thread(offer.read, name, arguments, shelf.current)

        def work(caller: Caller) -> Outcome:
            return shelf.runner.run(shelf.current(offer.callable[name].name), arguments, caller)

        if params.request_state is None:
            call = Call((name, arguments), conversation, _can_ask(context))
            event = await self._calls.start(call, work)
        elif paused := self._calls.paused(params.request_state, (name, arguments)):
            call = paused
            event = await self._calls.resume(call, _is_yes((params.input_responses or {}).get(_CONFIRM)))
        else:
            raise SkillpmError("that question is no longer open", "Call the tool again.")
        while isinstance(event, Question):
            text = _well_formed(f"{event.skill}: {event.text}")
            if context.protocol_version in MODERN_PROTOCOL_VERSIONS:
                form = types.ElicitRequestFormParams(message=text, requested_schema=_NO_FIELDS)
                requests: types.InputRequests = {_CONFIRM: types.ElicitRequest(params=form)}
                return types.InputRequiredResult(input_requests=requests, request_state=call.token)
            event = await self._calls.resume(call, await _elicit(context, call, text))
        return event


async def _elicit(context: Context, call: Call, text: str) -> bool | None:
    try:
        async with asyncio.timeout(ANSWER_SECONDS):
            return _is_yes(await context.session.elicit_form(text, _NO_FIELDS, context.request_id))
    except (MCPError, TimeoutError):
        return None
    except BaseException:
        call.cancel()
        raise


def _can_ask(context: Context) -> bool:
    capabilities = context.session.client_capabilities
    elicitation = capabilities.elicitation if capabilities else None
    return elicitation is not None and (elicitation.form is not None or elicitation.url is None)


def _is_yes(response: object) -> bool:
    return isinstance(response, types.ElicitResult) and response.action == "accept"


def _remember(recent: dict[str, T], key: str, value: T) -> T:
    recent.pop(key, None)
    recent[key] = value
    if len(recent) > _MAX_SESSIONS:
        del recent[next(iter(recent))]
    return value


def _well_formed(text: str) -> str:
    """Half a surrogate pair would fail in the transport, and take the connection with it."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def _result(value: Any, is_error: bool = False) -> types.CallToolResult:
    text = _well_formed(as_text(value))
    return types.CallToolResult(
        content=[types.TextContent(text=text)],
        structured_content=json.loads(text) if isinstance(value, dict) else None,
        is_error=is_error,
    )
