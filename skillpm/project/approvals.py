"""A person's yes to one rule's findings in one file, as that file was when they looked."""

from typing import NamedTuple

from skillpm.audit.report import Finding
from skillpm.skill.tree import Tree
from skillpm.tables import Table


class Approval(NamedTuple):
    rule: str
    file: str
    content: str
    skill: str = ""
    """Set where the approval is for a dependency of the skill that it stands under."""

    def as_table(self) -> dict[str, str]:
        return {key: value for key, value in self._asdict().items() if value or key == "file"}


def approval_of(finding: Finding, tree: Tree) -> Approval:
    """A finding about something that is not a file of the skill is bound to the whole skill."""
    file = tree.get(finding.file)
    return Approval(finding.rule, finding.file, f"sha256:{file.hash}" if file else tree.digest)


def parse_approval(table: Table) -> Approval:
    table.only([*Approval._fields, "reason"])
    rule, file, content = (table.require(key, str) for key in ("rule", "file", "content"))
    return Approval(rule.strip().lower(), file, content.strip().lower(), table.get("skill", str) or "")
