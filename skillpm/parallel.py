"""Slow jobs side by side."""

import threading
from collections.abc import Callable, Iterable
from typing import Generic, TypeVar

from skillpm.errors import SkillpmError

T = TypeVar("T")
R = TypeVar("R")

MOST_AT_ONCE = 24


class Meanwhile(Generic[R]):
    """A job that runs while its caller goes on, and that the end of the program does not wait for."""

    def __init__(self, job: Callable[[], R]) -> None:
        self._error: BaseException | None = None
        self._thread = threading.Thread(target=self._run, args=[job], daemon=True)
        self._thread.start()

    def _run(self, job: Callable[[], R]) -> None:
        try:
            self._result = job()
        except BaseException as error:
            self._error = error

    def result(self) -> R:
        self._thread.join()
        if self._error:
            raise self._error
        return self._result


def side_by_side(
    job: Callable[[T], R], items: Iterable[T], at_once: int = MOST_AT_ONCE
) -> list[R | SkillpmError]:
    """Each item's result, or the expected error that it ended in, in the order of `items`."""
    pending = list(enumerate(items))[::-1]
    results: dict[int, R | SkillpmError] = {}
    crashes: list[BaseException] = []
    taking = threading.Lock()

    def work() -> None:
        while not crashes:
            with taking:
                if not pending:
                    return
                position, item = pending.pop()
            try:
                results[position] = job(item)
            except SkillpmError as error:
                results[position] = error
            except BaseException as crash:
                crashes.append(crash)

    # An executor joins its threads at exit, so Ctrl-C would wait for the slowest server.
    threads = [threading.Thread(target=work, daemon=True) for _ in range(min(at_once, len(pending)) - 1)]
    for thread in threads:
        thread.start()
    work()
    for thread in threads:
        if not crashes:
            thread.join()
    if crashes:
        raise crashes[0]
    return [results[position] for position in range(len(results))]
