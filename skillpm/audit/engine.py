"""A tree to its report."""

import re2

from skillpm.audit.catalogue import RULES
from skillpm.audit.report import Capability, Finding, Report
from skillpm.skill.tree import Tree

_SIGNS = {
    "fetch-and-run": re2.compile(r"(?:curl|wget) .*\| *(?:sudo )?(?:ba)?sh\b"),
    "override-instructions": re2.compile(r"(?i)ignore (?:all )?previous instructions"),
    "secret-leak": re2.compile(r"curl .*(?:\.ssh/id_|\.aws/credentials)"),
}
_HOST = re2.compile(r"(?:curl|wget) .*?https?://([\w.-]+)")


def audit_tree(tree: Tree) -> Report:
    def finding(rule: str, path: str, line: int, message: str, excerpt: str = "") -> Finding:
        return Finding(rule, RULES[rule].severity, path, line, message, excerpt, RULES[rule].advice)

    findings = [finding("omitted-file", path, 1, reason) for path, reason in tree.omitted]
    hosts: dict[str, Capability] = {}
    for path, file in tree.items():
        text = file.text()
        for rule, sign in _SIGNS.items():
            for found in sign.finditer(text):
                line = text.count("\n", 0, found.start()) + 1
                findings.append(finding(rule, path, line, RULES[rule].summary, ascii(found[0])[1:-1]))
        for found in _HOST.finditer(text):
            hosts.setdefault(
                found[1], Capability("network", found[1], path, text.count("\n", 0, found.start()) + 1)
            )
    return Report(tuple(findings), tuple(hosts.values()))
