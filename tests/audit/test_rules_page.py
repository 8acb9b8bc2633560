"""`docs/rules.md` is the catalogue. `python -m tests.audit.test_rules_page` writes it."""

from pathlib import Path

from skillpm.audit.catalogue import FAMILIES

PAGE = Path(__file__).parents[2] / "docs" / "rules.md"
OPENING = """# Audit rules

<!-- Generated from skillpm/audit/catalogue.py by `python -m tests.audit.test_rules_page`. -->

Each rule has its usual severity here: `high` and `critical` block, `medium` and `low` warn. A finding can be
higher or lower by its [context](audit.md#context). `skill audit --explain RULE` prints the same text.
"""


def page():
    parts = [OPENING]
    for family, rules in FAMILIES.items():
        parts.append(f"## {family}\n")
        parts += [
            f"### {rule.id}\n\n{rule.summary} ({rule.severity}). {rule.risk}\n\nWhat to do: {rule.advice}\n"
            for rule in rules
        ]
    return "\n".join(parts)


def test_the_page_is_current():
    assert PAGE.read_text("utf-8") == page()


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
