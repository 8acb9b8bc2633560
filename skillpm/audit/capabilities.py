"""What a skill can do, in a few words, and what an update adds to it. Imports no parser."""

from collections.abc import Mapping

from skillpm.audit.catalogue import RULES
from skillpm.audit.report import Finding, Report

KINDS: Mapping[str, str] = {
    "autorun": "runs unasked",
    "tool": "pre-approves tools",
    "secret": "reads credentials",
    "send": "scripts send data to",
    "network": "contacts",
    "env": "reads variables",
    "install": "installs packages",
    "write": "writes outside the project",
    "delete": "deletes",
    "run": "starts programs",
}
COLLECTED_TESTS = "tests that a test runner collects"
"""An `autorun` that is no power: what a test does is judged and listed like any script's."""

_MOST_IN_SUMMARY = 4
_POWERS = {
    "autorun": "now runs something unasked",
    "secret": "now reads a credential",
    "send": "now has a script send data to a new host",
}


def summary(report: Report) -> tuple[str, ...]:
    """Sorted `kind:value` strings. A kind with a long list of values is the one entry `kind:many`."""
    values: dict[str, set[str]] = {}
    for capability in report.capabilities:
        values.setdefault(capability.kind, set()).add(capability.value)
    return tuple(
        f"{kind}:{value}"
        for kind, found in sorted(values.items())
        for value in (sorted(found) if len(found) <= _MOST_IN_SUMMARY else ["many"])
    )


def gained_powers(old: Report, new: Report) -> list[Finding]:
    """The new capabilities that should stop an unattended update."""
    rule = RULES["new-power"]
    known = {(capability.kind, capability.value) for capability in old.capabilities}
    known.add(("autorun", COLLECTED_TESTS))
    return [
        Finding(
            rule.id,
            rule.severity,
            capability.file,
            capability.line,
            f"{_POWERS[capability.kind]}: {capability.value}",
            str(capability),
            rule.advice,
        )
        for capability in new.capabilities
        if capability.kind in _POWERS and (capability.kind, capability.value) not in known
    ]
