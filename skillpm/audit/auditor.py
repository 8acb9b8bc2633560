"""Audits, remembered by content and rule set."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from hashlib import sha256
from typing import TYPE_CHECKING, Protocol

from skillpm.audit.report import Capability, Finding, Report, Severity
from skillpm.parallel import Meanwhile, side_by_side
from skillpm.skill.folder import walk
from skillpm.skill.tree import Tree

if TYPE_CHECKING:
    from skillpm.audit.crew import Crew

# Another process takes about as long to start as a dozen usual skills take to audit.
_WORTH_A_CREW = 16


class Store(Protocol):
    def get(self, key: str) -> bytes | None: ...

    def put(self, key: str, value: bytes) -> None: ...


@cache
def ruleset_version() -> str:
    """A hash of this package's code and data, so that no changed rule can meet an old verdict."""
    version = sha256()
    for path, entry in sorted(walk(os.path.dirname(__file__), {"__pycache__"}), key=lambda found: found[0]):
        if entry.is_file():
            with open(entry, "rb", buffering=0) as stream:
                version.update(path.encode() + stream.read().replace(b"\r\n", b"\n"))
    return version.hexdigest()[:12]


@cache
def warm_meanwhile() -> None:
    """Load the parsers and compile the patterns while the caller waits for a server."""

    def warm() -> None:
        from skillpm.audit import engine

        engine.warm()

    Meanwhile(warm)


class Auditor:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._crew: Crew | None = None

    @contextmanager
    def expecting(self, skills: int) -> Iterator[None]:
        """Gets ready for this many new skills; for many, on other cores too."""
        if skills:
            warm_meanwhile()
        if skills >= _WORTH_A_CREW:
            from skillpm.audit.crew import Crew

            self._crew = Crew()
        try:
            yield
        finally:
            crew, self._crew = self._crew, None
            if crew:
                crew.close()

    def audit_ahead(self, trees: Iterable[Tree]) -> None:
        """Has the reports ready for `audit`, which is also where any error shows."""
        with suppress(OSError):
            side_by_side(self.audit, trees, self._crew.size if self._crew else 1)

    def audit(self, tree: Tree) -> Report:
        key = _key(tree.digest, tree.executables, tree.omitted)
        if (report := self._recall(key)) is None:
            from skillpm.audit.engine import audit_tree

            report = self._crew.audit(tree) if self._crew else audit_tree(tree)
            self._store.put(key, json.dumps(report).encode())
        return report

    def remembered(self, digest: str, executables: tuple[str, ...]) -> Report | None:
        """The report for content known only by its digest, if these rules have audited it."""
        return self._recall(_key(digest, executables, ()))

    def _recall(self, key: str) -> Report | None:
        stored = self._store.get(key)
        if stored is None:
            return None
        findings, capabilities = json.loads(stored)
        return Report(
            tuple(Finding(rule, Severity(severity), *rest) for rule, severity, *rest in findings),
            tuple(Capability(*capability) for capability in capabilities),
        )


def _key(digest: str, executables: tuple[str, ...], omitted: tuple[object, ...]) -> str:
    return json.dumps(["audit", ruleset_version(), digest, executables, omitted])
