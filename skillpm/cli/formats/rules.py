"""`--explain`."""

import textwrap
from collections.abc import Mapping

from skillpm.audit.report import Rule
from skillpm.cli import output
from skillpm.errors import SkillpmError, did_you_mean


def explain_rule(name: str, rules: Mapping[str, Rule], as_json: bool) -> None:
    name = name.strip().lower()
    if name != "all" and name not in rules:
        raise SkillpmError(
            f"there is no rule {name!r}", did_you_mean(name, rules) + "`--explain all` lists them."
        )
    chosen = list(rules.values()) if name == "all" else [rules[name]]
    if as_json:
        output.print_json({"rules": [{**rule._asdict(), "severity": str(rule.severity)} for rule in chosen]})
    elif name == "all":
        output.table(
            [(rule.id, rule.severity, rule.summary) for rule in chosen], ("rule", "severity", "finds")
        )
    else:
        rule = rules[name]
        output.line(output.style(rule.id, bold=True), f" ({rule.severity}): ", rule.summary)
        for paragraph in (rule.risk, f"What to do: {rule.advice}"):
            output.block("\n" + textwrap.fill(paragraph, 88))
