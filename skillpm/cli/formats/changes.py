"""What `audit --base` found, as findings in `skills.toml`, so that every format can show it."""

from collections.abc import Iterator, Sequence

from skillpm.audit.report import Finding, Report, Rule, Severity
from skillpm.cli.formats import Checked
from skillpm.project.project import Project
from skillpm.project.review import manifest_at, newly_permitted
from skillpm.project.scope import MANIFEST

NEW_APPROVAL = Rule(
    "new-approval",
    Severity.CRITICAL,
    "A change approves a finding",
    "A pull request can add an approval beside the skill that needs it, and so pass every other check.",
    "Read the approved file. If you accept it, merge the change; later ones start from there.",
)
LOOSER_POLICY = Rule(
    "looser-policy",
    Severity.CRITICAL,
    "A change loosens the policy",
    "A pull request can widen the policy to let in a skill that it adds.",
    "If the team agrees to the new policy, merge the change; later ones start from there.",
)


def changes_since(project: Project, base: str, skills: Sequence[Checked]) -> Checked:
    """`skills` supply the findings that the new approvals are for."""
    findings = tuple(_findings(project, base, skills))
    return Checked(MANIFEST, f"Changes since {base}", project.scope.root, Report(findings), Severity.HIGH)


def _findings(project: Project, base: str, skills: Sequence[Checked]) -> Iterator[Finding]:
    approvals, loosenings = newly_permitted(manifest_at(project.scope, base), project.written)
    lines = (project.texts.manifest or "").lower().split("\n")

    def finding(rule: Rule, near: str, message: str, excerpt: str = "") -> Finding:
        line = next((number for number, text in enumerate(lines, 1) if near in text), 1)
        return Finding(rule.id, rule.severity, MANIFEST, line, message, excerpt, rule.advice)

    approved = {
        (skill.name, found.rule, found.file): found
        for skill in skills
        for found in reversed(skill.report.findings)
        if found.approved
    }
    for rule, file, content, name in approvals:
        found = approved.get((name, rule, file))
        message = f"newly approves {rule} in {file or 'the whole'} of {name}"
        detail = f" (line {found.line}: {found.message})" if found else ""
        yield finding(NEW_APPROVAL, content, message + detail, found.excerpt if found else "")
    for loosening in loosenings:
        yield finding(LOOSER_POLICY, "policy", loosening)
