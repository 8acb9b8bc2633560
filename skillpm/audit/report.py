"""What an audit or a lint found. Imports no parser, so that a cached report is quick to use."""

from enum import IntEnum
from typing import Any, NamedTuple


class Severity(IntEnum):
    LOW = 1
    MEDIUM = 2
    HIGH = 3
    CRITICAL = 4

    def __str__(self) -> str:
        return self.name.lower()


class Rule(NamedTuple):
    """The one source of a rule's `--explain` text, its docs and its SARIF entry."""

    id: str
    severity: Severity
    summary: str
    risk: str
    advice: str


class Finding(NamedTuple):
    rule: str
    severity: Severity
    file: str
    line: int
    message: str
    excerpt: str = ""
    """One line, with secrets masked and control characters escaped."""
    advice: str = ""
    confidence: str = "high"
    """How sure the rule is: `low`, `medium` or `high`."""
    approved: bool = False

    def as_json(self) -> dict[str, Any]:
        return {**self._asdict(), "severity": str(self.severity)}


class Capability(NamedTuple):
    """Something a skill can do, whether or not it is a finding."""

    kind: str
    value: str
    file: str
    """The first file that shows it."""
    line: int

    def __str__(self) -> str:
        return f"{self.kind}:{self.value}"


class Report(NamedTuple):
    findings: tuple[Finding, ...] = ()
    capabilities: tuple[Capability, ...] = ()

    def blocking(self, fail_on: Severity = Severity.HIGH) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity >= fail_on and not finding.approved]

    def verdict(self, fail_on: Severity = Severity.HIGH) -> str:
        return "block" if self.blocking(fail_on) else "warn" if self.findings else "pass"
