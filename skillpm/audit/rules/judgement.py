"""What a rule says of a fact, before the fact's context is weighed."""

from typing import NamedTuple

from skillpm.audit.report import Severity


class Judgement(NamedTuple):
    rule: str
    message: str
    severity: Severity | None = None
    """None for the rule's usual one."""
    confidence: str = "high"


def warning(rule: str, message: str) -> Judgement:
    return Judgement(rule, message, Severity.MEDIUM, "medium")
