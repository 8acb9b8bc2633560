"""The test cases of a version that is not installed yet."""

import tempfile
from functools import cache
from pathlib import Path

from skillpm.errors import SkillpmError
from skillpm.project.scope import Scope
from skillpm.project.staging import write_tree
from skillpm.reporter import Reporter
from skillpm.runtime.library import Library
from skillpm.runtime.outcome import explanation
from skillpm.runtime.runnable import prepare
from skillpm.runtime.runner import Runner
from skillpm.runtime.testing.cases import read_cases
from skillpm.runtime.testing.running import Tester, Verdict
from skillpm.skill.model import read_skill
from skillpm.skill.tree import Tree


def failures_of(name: str, tree: Tree, scope: Scope, reporter: Reporter | None = None) -> list[str]:
    """A line for each case that failed or could not run. `tree` is run, so must have passed the gate."""
    reporter = reporter or Reporter()
    library = Library.open(scope, reporter, {})
    with tempfile.TemporaryDirectory(prefix="skillpm-", ignore_cleanup_errors=True) as root:
        folder = Path(root).resolve() / name
        pin = library.places.projects[0].pins.get(name)
        try:
            skill, _ = prepare(read_skill(tree, name), folder, tree, pin.skill if pin else "")
        except SkillpmError as error:
            return ["; ".join(explanation(error))]
        write_tree(tree, str(folder))
        with Runner(library.settings, library.find, reporter) as runner:
            tester = Tester(
                runner, cache(lambda: [other for other in library.usable() if other.name != name])
            )
            results = [tester.run(skill, case) for case in read_cases(tree)]
    return [
        f"{result.name}{' could not run' * (result.status is Verdict.ERROR)}: {'; '.join(result.problems)}"
        for result in results
        if result.status is not Verdict.PASSED
    ]
