"""SARIF 2.1.0, in the shape that GitHub's code scanning takes."""

from collections import Counter
from collections.abc import Mapping, Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any
from urllib.parse import quote

from skillpm import __version__
from skillpm.audit.report import Finding, Rule, Severity
from skillpm.cli import output
from skillpm.cli.formats import Checked, repository_root

SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
# The middle of each of GitHub's bands.
_SCORES = {Severity.LOW: "2.0", Severity.MEDIUM: "5.5", Severity.HIGH: "8.0", Severity.CRITICAL: "9.5"}
_MOST_RESULTS = 25_000
_LONGEST_DESCRIPTION = 1024


def print_sarif(skills: Sequence[Checked], rules: Mapping[str, Rule], command: str) -> None:
    root = repository_root()
    found = [(skill, finding) for skill in skills for finding in skill.report.findings]
    # GitHub refuses a larger run whole, so the least severe go first.
    kept = sorted(found, key=lambda pair: -pair[1].severity)[:_MOST_RESULTS]
    used = {finding.rule: finding for _, finding in kept}
    repeats: Counter[str] = Counter()
    run = {
        "tool": {
            "driver": {
                "name": f"skillpm {command}",
                "version": __version__,
                "rules": [_rule(rules.get(rule) or _rule_of(used[rule]), command) for rule in sorted(used)],
            }
        },
        "results": [_result(skill, finding, root, repeats) for skill, finding in kept],
        "properties": {"skills": len(skills), "resultsLeftOut": len(found) - len(kept)},
    }
    output.print_json({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]})


def _rule_of(finding: Finding) -> Rule:
    return Rule(finding.rule, finding.severity, finding.rule, finding.message, finding.advice)


def _rule(rule: Rule, command: str) -> dict[str, Any]:
    security = {"tags": ["security"], "security-severity": _SCORES[rule.severity]}
    return {
        "id": rule.id,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": rule.risk[:_LONGEST_DESCRIPTION]},
        "help": {"text": rule.advice},
        "properties": security if command == "audit" else {"tags": ["maintainability"]},
    }


def _result(skill: Checked, finding: Finding, root: Path, repeats: Counter[str]) -> dict[str, Any]:
    file = skill.file(finding, root)
    uri = Path(file).as_uri() if Path(file).is_absolute() else quote(file or ".", errors="surrogateescape")
    line = max(finding.line, 1)
    region: dict[str, Any] = {"startLine": line, "endLine": line}
    if finding.excerpt:
        region["snippet"] = {"text": finding.excerpt}
    # Without the line number, so that an alert outlives edits above it.
    identity = sha256(ascii((finding.rule, file, finding.excerpt or finding.message)).encode()).hexdigest()[
        :16
    ]
    repeats[identity] += 1
    # Viewers read `[text](address)` in a message as a link, and `{0}` as a placeholder.
    escapes = str.maketrans({"\\": "\\\\", "[": "\\[", "]": "\\]", "{": "{{", "}": "}}"})
    result = {
        "ruleId": finding.rule,
        "level": skill.level(finding),
        "message": {"text": output.clean(finding.message).translate(escapes)},
        "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}],
        "partialFingerprints": {"primaryLocationLineHash": f"{identity}:{repeats[identity]}"},
        "properties": {
            "skill": skill.name,
            "severity": str(finding.severity),
            "confidence": finding.confidence,
        },
    }
    if finding.approved:
        result["suppressions"] = [{"kind": "external", "justification": "Approved in skills.toml"}]
    return result
