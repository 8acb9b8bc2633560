"""Which skills a `test` command means, and their results."""

import os
from collections.abc import Sequence
from pathlib import Path

from skillpm.errors import SkillpmError
from skillpm.runtime.library import Blocked, Library, SwitchedOff
from skillpm.runtime.outcome import explanation
from skillpm.runtime.places import Found, Places
from skillpm.runtime.testing.cases import Case, read_cases
from skillpm.runtime.testing.history import compare_and_record
from skillpm.runtime.testing.reports import Suite
from skillpm.runtime.testing.running import CaseResult, Tester, Verdict
from skillpm.skill.discovery import discover
from skillpm.skill.folder import FolderListing, read_folder


def run_suites(library: Library, tester: Tester, targets: Sequence[str]) -> list[Suite]:
    places = library.places
    groups = {target: _meant(places, target) for target in targets}
    if not targets:
        here = places.at(Path.cwd())
        groups = {"": [here] if here else places.skills()}
    cases: dict[Path, tuple[Found, list[Case]]] = {}
    for target, skills in groups.items():
        with_tests = (found for found in skills if (found.folder / "tests").is_dir())
        read = {found.folder: (found, read_cases(read_folder(found.folder))) for found in with_tests}
        if not any(listed for _, listed in read.values()):
            hint = "Put a YAML file with a list of `cases` in a skill's tests/ folder."
            raise SkillpmError(f"found no test cases{target and f' in {target}'}", hint)
        cases |= {folder: entry for folder, entry in read.items() if entry[1]}
    suites = []
    for found, listed in cases.values():
        blocked = False
        try:
            skill = library.admit(found)
        except SkillpmError as error:
            if isinstance(error, SwitchedOff) and not targets and len(cases) > 1:
                continue
            blocked = isinstance(error, Blocked)
            results = [
                CaseResult(case.file, case.name, Verdict.ERROR, tuple(explanation(error))) for case in listed
            ]
        else:
            results = [tester.run(skill, case) for case in listed]
        suites.append(Suite(found.skill, found.folder, *compare_and_record(found.folder, results), blocked))
    return suites


def _meant(places: Places, target: str) -> list[Found]:
    try:
        return [places.locate(target)]
    except SkillpmError:
        if not os.path.isdir(target):
            raise
    skills = discover(FolderListing(Path(target))).skills
    return [found for skill in skills if (found := places.at(Path(target, skill.path)))]
