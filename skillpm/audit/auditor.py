"""Audits, remembered by content and rule set."""

import json
import os
from functools import cache
from hashlib import sha256
from typing import Protocol

from skillpm.audit.report import Capability, Finding, Report, Severity
from skillpm.parallel import Meanwhile
from skillpm.skill.folder import walk
from skillpm.skill.tree import Tree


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

    def audit(self, tree: Tree) -> Report:
        key = _key(tree.digest, tree.executables, tree.omitted)
        if (report := self._recall(key)) is None:
            from skillpm.audit.engine import audit_tree

            report = audit_tree(tree)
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
