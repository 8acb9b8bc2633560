"""Whether a skill may be installed or run: its audit, with approvals, policy and advisories applied."""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import NamedTuple

from skillpm.audit.auditor import Auditor
from skillpm.audit.report import Finding, Report, Severity
from skillpm.errors import SkillpmError, did_you_mean
from skillpm.project.approvals import Approval, approval_of
from skillpm.project.lock import Pin
from skillpm.project.manifest import Entry
from skillpm.project.policy import Policy
from skillpm.registry.advisories import Advisories
from skillpm.skill.tree import Tree
from skillpm.sources.cache import Cache

Consent = Callable[[str, Finding], bool]
"""Whether a person approves a blocking finding of the named skill."""


class Review(NamedTuple):
    name: str
    report: Report
    """With approved findings marked."""
    fail_on: Severity
    refusals: tuple[str, ...] = ()
    """What the policy or an advisory says against it. No approval lifts these."""
    used: tuple[Approval, ...] = ()
    granted: tuple[Approval, ...] = ()

    @property
    def blocking(self) -> list[Finding]:
        return self.report.blocking(self.fail_on)

    @property
    def verdict(self) -> str:
        return "block" if self.refusals else self.report.verdict(self.fail_on)


class Gate:
    def __init__(self, policy: Policy, entries: Mapping[str, Entry]) -> None:
        self.policy = policy
        self.auditor = Auditor(Cache())
        self._advisories = Advisories.load()
        self._approvals: dict[str, set[Approval]] = {}
        for entry in entries.values():
            for approval in entry.allow:
                self._approvals.setdefault(approval.skill or entry.name, set()).add(
                    approval._replace(skill="")
                )

    def review(
        self, name: str, *trees: Tree, pin: Pin | None = None, consent: Consent | None = None
    ) -> Review:
        """One verdict on the forms that the skill `name` takes: upstream's tree, and any edited one."""
        reports = [self.auditor.audit(tree) for tree in trees]
        capabilities = tuple(dict.fromkeys(each for report in reports for each in report.capabilities))
        refusals = self._refusals(Report((), capabilities), pin, [tree.digest for tree in trees])
        findings: dict[tuple[Approval | None, Finding], Finding] = {}
        used: dict[Approval, None] = {}
        granted: dict[Approval, None] = {}
        for tree, report in zip(trees, reports, strict=True):
            for finding in report.findings:
                approval = approval_of(finding, tree) if finding.severity >= self.policy.fail_on else None
                if approval and approval in self._approvals.get(name, ()):
                    used[approval] = None
                elif (
                    approval
                    and approval not in granted
                    and consent
                    and not refusals
                    and consent(name, finding)
                ):
                    granted[approval] = None
                findings[approval, finding] = finding._replace(
                    approved=approval in used or approval in granted
                )
        report = Report(tuple(findings.values()), capabilities)
        return Review(name, report, self.policy.fail_on, refusals, tuple(used), tuple(granted))

    def remembered(self, pin: Pin) -> Review | None:
        """The review, where it can be had without the skill's files."""
        report = self.auditor.remembered(pin.digest, pin.executables)
        if report is None or report.blocking(self.policy.fail_on):
            return None
        return Review(pin.name, report, self.policy.fail_on, self._refusals(report, pin, [pin.digest]))

    def _refusals(self, report: Report, pin: Pin | None, digests: Iterable[str]) -> tuple[str, ...]:
        source, commit = (pin.source, pin.commit) if pin else ("", "")
        refusals = [
            str(found) for digest in digests for found in self._advisories.matching(source, commit, digest)
        ]
        if pin and self.policy.sources and (refusal := self.policy.source_refusal(pin.as_source())):
            refusals.append(refusal)
        return tuple(dict.fromkeys([*refusals, *self.policy.capability_refusals(report)]))


def allowed_rules(names: Collection[str]) -> frozenset[str]:
    """The rule ids that `--allow` names."""
    if not names:
        return frozenset()
    from skillpm.audit.catalogue import RULES

    rules = frozenset(part.strip().lower() for name in names for part in name.split(","))
    for rule in sorted(rules - RULES.keys()):
        raise SkillpmError(
            f"there is no rule {rule!r}", f"{did_you_mean(rule, RULES)}A finding names its rule."
        )
    return rules
