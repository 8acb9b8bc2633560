"""Audits on several cores: this process, and others that each take one tree at a time."""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from queue import SimpleQueue

from skillpm.audit.report import Report
from skillpm.skill.tree import Tree

MOST_HANDS = 4
# `multiprocessing` would fork beside running threads, or start a tracker and import the command line again.
# `-I` keeps the project's folder off the path, which is then this process's own.
_START = ("-I", "-c", f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()")


class Crew:
    """Safe to use from several threads, each of which waits for a free hand."""

    def __init__(self) -> None:
        self.size = min(os.cpu_count() or 1, MOST_HANDS)
        self._processes = [
            subprocess.Popen(
                [sys.executable, *_START, *sys.path],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
            for _ in range(self.size - 1)
        ]
        self._free: SimpleQueue[Callable[[Tree], Report]] = SimpleQueue()
        self._free.put(_here)
        for process in self._processes:
            self._free.put(partial(_elsewhere, process))

    def audit(self, tree: Tree) -> Report:
        hand = self._free.get()
        try:
            return hand(tree)
        finally:
            self._free.put(hand)

    def close(self) -> None:
        for process in self._processes:
            with suppress(OSError), process:
                process.kill()


def _here(tree: Tree) -> Report:
    from skillpm.audit.engine import audit_tree

    return audit_tree(tree)


def _elsewhere(process: "subprocess.Popen[bytes]", tree: Tree) -> Report:
    assert process.stdin and process.stdout
    try:
        pickle.dump(tree, process.stdin)
        process.stdin.flush()
        report: Report = pickle.load(process.stdout)
    except (OSError, EOFError, ValueError, pickle.PickleError):
        # Whatever ended that process happens again here, where it can be reported.
        process.kill()
        return _here(tree)
    return report


def serve() -> None:
    """Ends with an error when the process that started it has gone."""
    from skillpm.audit.engine import warm

    warm()
    while True:
        pickle.dump(_here(pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
        sys.stdout.buffer.flush()
