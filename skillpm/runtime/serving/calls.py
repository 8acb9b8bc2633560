"""Calls that run on threads, a bounded number at once, and can pause for a person's answer."""

import asyncio
import os
import queue
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress

from skillpm.runtime.outcome import Caller, Conversation, Outcome, Question

ANSWER_SECONDS = 600
_MAX_PAUSED = 100
_CLOSING_SECONDS = 2


class Call(Caller):
    def __init__(self, subject: object, conversation: Conversation, can_ask: bool) -> None:
        super().__init__(conversation)
        self.subject = subject
        """The tool and arguments, so that a yes to one call cannot be used for another."""
        self.token = os.urandom(16).hex()
        self.events: asyncio.Queue[Question | Outcome | Exception] = asyncio.Queue()
        self.answers: queue.SimpleQueue[bool | None] = queue.SimpleQueue()
        self._can_ask = can_ask
        self._loop = asyncio.get_running_loop()

    def post(self, event: Question | Outcome | Exception) -> None:
        with suppress(RuntimeError):  # The server has stopped.
            self._loop.call_soon_threadsafe(self.events.put_nowait, event)

    def confirm(self, question: Question) -> bool | None:
        if not self._can_ask:
            return None
        self.post(question)
        with suppress(queue.Empty):
            return self.answers.get(timeout=ANSWER_SECONDS)
        return None

    def cancel(self) -> None:
        self.cancelled.set()
        self.answers.put(None)


class Calls:
    """Used from the event loop. A call that waits for a person does not count against the bound."""

    def __init__(self, concurrency: int) -> None:
        self._slots = asyncio.Semaphore(concurrency)
        self._threads = ThreadPoolExecutor(concurrency + _MAX_PAUSED)
        self._working: dict[Future[None], Call] = {}
        self._paused: dict[str, Call] = {}

    async def start(self, call: Call, work: Callable[[Caller], Outcome]) -> Question | Outcome:
        def run() -> None:
            try:
                call.post(work(call))
            except Exception as error:
                call.post(error)

        def go() -> None:
            future = self._threads.submit(run)
            self._working[future] = call
            future.add_done_callback(self._working.pop)

        return await self._advance(call, go)

    def paused(self, token: str, subject: object) -> Call | None:
        call = self._paused.get(token)
        return call if call and call.subject == subject else None

    async def resume(self, call: Call, answer: bool | None) -> Question | Outcome:
        self._paused.pop(call.token, None)
        call.token = os.urandom(16).hex()
        return await self._advance(call, lambda: call.answers.put(answer))

    async def _advance(self, call: Call, go: Callable[[], object]) -> Question | Outcome:
        try:
            async with self._slots:
                go()
                event = await call.events.get()
        except BaseException:
            call.cancel()
            raise
        if isinstance(event, Exception):
            raise event
        if isinstance(event, Question):
            self._paused[call.token] = call
            if len(self._paused) > _MAX_PAUSED:
                self._paused.pop(next(iter(self._paused))).cancel()
        return event

    def close(self) -> None:
        """Safe from any thread. Gives the calls a moment to end the processes that they started."""
        self._threads.shutdown(wait=False, cancel_futures=True)
        working = self._working.copy()
        for call in working.values():
            call.cancel()
        wait(working, _CLOSING_SECONDS)
