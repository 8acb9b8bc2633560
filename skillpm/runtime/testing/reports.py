"""Test results for machines: JSON and JUnit."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

from skillpm.runtime.testing.running import CaseResult, Verdict
from skillpm.skill.model import Skill

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


class Suite(NamedTuple):
    skill: Skill
    folder: Path
    results: Sequence[CaseResult]
    removed: Sequence[str]
    blocked: bool


def totals(suites: Iterable[Suite]) -> dict[Verdict, int]:
    counts = Counter(result.status for suite in suites for result in suite.results)
    return {verdict: counts[verdict] for verdict in Verdict}


def as_json(suites: Sequence[Suite]) -> dict[str, Any]:
    skills = [
        {
            "name": suite.skill.name,
            "description": suite.skill.description,
            "path": str(suite.folder),
            "cases": [result._asdict() for result in suite.results],
            "removed": suite.removed,
        }
        for suite in suites
    ]
    return {"skills": skills, "totals": totals(suites)}


def as_junit(suites: Sequence[Suite]) -> str:
    root = ElementTree.Element("testsuites", _counts(suites))
    for suite in suites:
        parent = ElementTree.SubElement(root, "testsuite", _counts([suite]), name=suite.skill.name)
        for result in suite.results:
            names = {"classname": suite.skill.name, "name": result.name, "file": result.file}
            case = ElementTree.SubElement(parent, "testcase", names, time=str(result.seconds))
            if result.status is not Verdict.PASSED:
                tag = "failure" if result.status is Verdict.FAILED else "error"
                ElementTree.SubElement(case, tag, message=result.problems[0]).text = "\n".join(
                    result.problems
                )
                ElementTree.SubElement(case, "system-out").text = result.output
    ElementTree.indent(root)
    text = _NOT_XML.sub(lambda found: ascii(found[0])[1:-1], ElementTree.tostring(root, encoding="unicode"))
    # As references, these mean the same to a parser and nothing to a terminal or a CI runner.
    text = re.sub(r"#(?=#)|:(?=:)|[^\n -~]", lambda found: f"&#{ord(found[0])};", text)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'


def _counts(suites: Sequence[Suite]) -> dict[str, str]:
    counts = totals(suites)
    found = {
        "tests": sum(counts.values()),
        "failures": counts[Verdict.FAILED],
        "errors": counts[Verdict.ERROR],
    }
    return {name: str(number) for name, number in found.items()}
