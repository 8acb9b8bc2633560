"""Compare `skill lint --strict` with the Agent Skills reference validator, one skill at a time."""

import argparse
import json
import subprocess
from collections import Counter
from pathlib import Path

from bench import tables
from skillpm.audit.report import Severity
from skillpm.authoring.lint.checker import lint
from skillpm.authoring.targets import targets_at
from skillpm.skill.model import Kind

_VALIDATE = """
import json, sys
from skills_ref import validate

def errors(folder):
    try:
        return validate(folder)
    except Exception as error:
        return [f"crashed: {error!r}"]

print(json.dumps([errors(folder) for folder in json.load(sys.stdin)]))
"""


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.lint_reference", description=__doc__)
    parser.add_argument("folder", type=Path, help="holds checkouts of skill repositories")
    parser.add_argument("python", help="an interpreter that has skills-ref installed")
    arguments = parser.parse_args()
    ours = {
        str(target.folder): sorted({one.rule for one in linted.findings if one.severity >= Severity.HIGH})
        for target in targets_at([arguments.folder])
        if target.skill.kind is Kind.INSTRUCTIONS
        for linted in lint([target], strict=True)
    }
    answer = subprocess.check_output(
        [arguments.python, "-c", _VALIDATE], input=json.dumps(list(ours)).encode()
    )
    outcomes: Counter[str] = Counter()
    for (folder, rules), errors in zip(ours.items(), json.loads(answer), strict=True):
        if bool(rules) == bool(errors):
            outcomes["both refuse" if rules else "both accept"] += 1
        else:
            outcomes[f"only lint refuses: {', '.join(rules)}" if rules else "only the validator refuses"] += 1
            print(f"{folder}: {', '.join(rules or errors)}")
    print("\n" + tables.markdown(["outcome", "skills"], sorted(outcomes.items())))


main()
