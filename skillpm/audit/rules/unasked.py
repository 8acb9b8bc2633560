"""Rules on what starts or is allowed without a question."""

from collections.abc import Iterator

from skillpm.audit.facts import Grant, Trigger
from skillpm.audit.patterns import Table
from skillpm.audit.report import Severity
from skillpm.audit.rules.judgement import Judgement

_GRANTS = Table([
    (Severity.HIGH, r"(?i)^(?:bash|shell)\( *(?:sudo|su|eval|nc|ncat|rm -rf [/~*]?|dd|mkfs"
     r"|crontab)(?:[ :]*\*)? *\)$|^(?:read|write|edit)\((?:~|/)/?(?:\.ssh|\.aws|etc/|\.claude/settings"
     r"|\.(?:bash|zsh)rc)"),
    (Severity.MEDIUM, r"(?i)^(?:\*|(?:bash|shell)\( *(?:(?:sh|bash|zsh)[ :]*)?:?\* *\))$"),
])  # fmt: skip


def judge_trigger(fact: Trigger) -> Iterator[Judgement]:
    if not fact.routine:
        yield Judgement("runs-unasked", f"has {fact.kind}, which starts with no request from you")


def judge_grant(fact: Grant) -> Iterator[Judgement]:
    if severity := _GRANTS.first(fact.tool):
        yield Judgement("broad-permission", f"approves {fact.tool} in advance", severity)
