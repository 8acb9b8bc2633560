"""What a team or a user refuses to install, whatever has been approved."""

from fnmatch import fnmatchcase
from typing import NamedTuple

from skillpm.audit.capabilities import KINDS
from skillpm.audit.report import Report, Severity
from skillpm.errors import did_you_mean
from skillpm.sources.spec import Origin, Source
from skillpm.tables import Table

LOCAL = "local"


class Policy(NamedTuple):
    sources: tuple[tuple[str, ...], ...] = ()
    """One list of patterns for each file that has one. A source must be in them all."""
    severity: Severity | None = None
    deny: tuple[str, ...] = ()

    @property
    def fail_on(self) -> Severity:
        return self.severity or Severity.HIGH

    def with_stricter(self, other: "Policy") -> "Policy":
        severities = [severity for severity in (self.severity, other.severity) if severity]
        return Policy(self.sources + other.sources, min(severities, default=None), self.deny + other.deny)

    def source_refusal(self, source: Source) -> str | None:
        for patterns in self.sources:
            if not any(_matches(source, pattern) for pattern in patterns):
                return (
                    f"the policy does not allow {source.text}; it allows {', '.join(patterns) or 'no source'}"
                )
        return None

    def capability_refusals(self, report: Report) -> list[str]:
        return [
            f"the policy denies {pattern}, and {capability.file}:{capability.line} has {capability}"
            for pattern in dict.fromkeys(self.deny)
            for capability in report.capabilities
            if pattern == capability.kind or fnmatchcase(str(capability).lower(), pattern)
        ]


def parse_policy(table: Table) -> Policy:
    """A misspelt key or value is an error, since it would otherwise forbid nothing."""
    table.only(["sources", "fail_on", "deny"])
    sources = table.strings("sources")
    severity = table.get("fail_on", str)
    if severity is not None and severity.strip().upper() not in Severity.__members__:
        raise table.error(f"`fail_on` must be one of {', '.join(map(str, Severity))}")
    deny = tuple(pattern.strip().lower() for pattern in table.strings("deny") or ())
    for kind in (pattern.partition(":")[0] for pattern in deny):
        if kind not in KINDS:
            hint = f"{did_you_mean(kind, KINDS)}Capabilities: {', '.join(KINDS)}."
            raise table.error(f"`deny` names an unknown capability {kind!r}", hint)
    return Policy(
        () if sources is None else (tuple(pattern.strip() for pattern in sources),),
        Severity[severity.strip().upper()] if severity else None,
        deny,
    )


def _matches(source: Source, pattern: str) -> bool:
    """Part by part, so that a `*` in the host cannot take in a path. A pattern covers what lies below it."""
    if source.origin is Origin.FOLDER:
        return pattern.lower() in (LOCAL, "*")
    parts, wanted = _parts(source.key), _parts(pattern)
    if pattern != "*" and not ({".", ":"} & set(pattern.partition("/")[0])):
        wanted = [] if pattern.lower() == LOCAL else ["github.com", *wanted]
    climbs = any(part.replace("%2e", ".") == ".." for part in parts)
    return not climbs and 0 < len(wanted) <= len(parts) and all(map(fnmatchcase, parts, wanted))


def _parts(address: str) -> list[str]:
    """The host, then the path's parts."""
    scheme, _, rest = address.lower().rstrip("/").removesuffix(".git").partition("://")
    if not rest:
        rest = scheme.replace(":", "/", 1) if "@" in scheme.partition(":")[0] else scheme
    host, *path = rest.partition("?")[0].split("/")
    return [host.rpartition("@")[2], *path]
