"""One skill's findings and capabilities, as a person reads them and as JSON."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from skillpm.audit.report import Capability, Finding, Report, Severity
from skillpm.cli import output
from skillpm.skill.paths import join

_COLOURS = {Severity.CRITICAL: "red", Severity.HIGH: "red", Severity.MEDIUM: "yellow", Severity.LOW: "cyan"}
_VERDICT_COLOURS = {"block": "red", "warn": "yellow", "pass": "green"}
_VALUES_SHOWN = 8


def print_findings(
    findings: Iterable[Finding], err: bool = False, indent: str = "  ", folder: str = ""
) -> None:
    """The worst first. Advice is given once for a run of findings that share it."""
    ordered = sorted(findings, key=lambda one: (one.approved, -one.severity, one.rule, one.file, one.line))
    for finding, following in zip(ordered, [*ordered[1:], None], strict=False):
        severity = output.style(finding.severity, _COLOURS[finding.severity], bold=not finding.approved)
        marks = [output.style(" (approved)", "green")] if finding.approved else []
        if finding.confidence != "high":
            marks.append(output.style(f" ({finding.confidence} confidence)", dim=True))
        rule = output.style(finding.rule, bold=True)
        output.line(indent, severity, " ", rule, " ", place(finding, folder), *marks, err=err)
        output.line(indent, "  ", finding.message, err=err)
        if finding.excerpt:
            output.line(indent, "  ", output.style(f"| {finding.excerpt}", dim=True), err=err)
        if finding.advice and not finding.approved and (not following or following.advice != finding.advice):
            output.line(indent, "  ", output.style("advice", "cyan"), ": ", finding.advice, err=err)


def print_capabilities(
    capabilities: Iterable[Capability], err: bool = False, indent: str = "  ", every: bool = False
) -> None:
    """One line for each kind; without `every`, only the first few values of each."""
    from skillpm.audit.capabilities import KINDS

    values: dict[str, dict[str, None]] = defaultdict(dict)
    for capability in capabilities:
        values[capability.kind][capability.value] = None
    labels = {kind: KINDS.get(kind, kind) for kind in (*KINDS, *values) if kind in values}
    width = max(map(len, labels.values()), default=0)
    for kind, label in labels.items():
        shown = list(values[kind])[: None if every else _VALUES_SHOWN]
        more = f" and {len(values[kind]) - len(shown)} more" if len(shown) < len(values[kind]) else ""
        output.line(indent, output.style(label.ljust(width), dim=True), "  ", ", ".join(shown), more, err=err)


def styled_verdict(verdict: str) -> output.Styled:
    return output.style(verdict, _VERDICT_COLOURS[verdict], bold=True)


def place(finding: Finding, folder: str = "") -> str:
    return join(folder, finding.file) + (f":{finding.line}" if finding.line > 0 else "")


def report_json(report: Report, fail_on: Severity = Severity.HIGH) -> dict[str, Any]:
    return {
        "verdict": report.verdict(fail_on),
        "capabilities": [capability._asdict() for capability in report.capabilities],
        "findings": [finding.as_json() for finding in report.findings],
    }
