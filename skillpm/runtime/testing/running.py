"""Runs test cases. One that could not run is an error, never a pass."""

import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

from skillpm.errors import SkillpmError
from skillpm.runtime.choosing import choosing_dialogue
from skillpm.runtime.dialogue import arguments_of
from skillpm.runtime.formats.parameters import InvalidArguments
from skillpm.runtime.formats.templates import as_text
from skillpm.runtime.outcome import Caller, Question, SkillFailed, Status, explanation
from skillpm.runtime.runnable import Runnable
from skillpm.runtime.runner import Runner
from skillpm.runtime.schemas import tool_name
from skillpm.runtime.testing.cases import Case, RunCase, TriggerCase, unmet, unmet_fields


class Verdict(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    ERROR = "error"
    """It could not run."""


class CaseResult(NamedTuple):
    file: str
    name: str
    status: Verdict
    problems: tuple[str, ...] = ()
    output: str = ""
    passes: int = 0
    runs: int = 0
    seconds: float = 0
    change: str = ""
    """How it differs from the last run."""


class _CaseCaller(Caller):
    def __init__(self, case: RunCase, allow_scripts: bool) -> None:
        super().__init__()
        self._case = case
        self._allow_scripts = allow_scripts
        self.environment = case.env
        self.git_diff = case.git_diff
        self.wanted_script = False

    def confirm(self, question: Question) -> bool | None:
        if not question.is_script:
            return self._case.confirm
        # A skill's own test file cannot consent for the person.
        self.wanted_script = not self._allow_scripts
        return self._allow_scripts or None


class Tester(NamedTuple):
    runner: Runner
    others: Callable[[], Sequence[Runnable]]
    """The skills that a request could trigger instead."""
    repeat: int = 1
    allow_scripts: bool = False

    def run(self, skill: Runnable, case: Case) -> CaseResult:
        """Passes only if every repeat does."""
        if isinstance(case.body, str):
            return CaseResult(case.file, case.name, Verdict.ERROR, (case.body,))
        self.runner.reporter.status(f"Testing {skill.name}: {case.name}")
        started = time.monotonic()
        tries: list[tuple[Verdict, list[str], str]] = []
        while len(tries) < self.repeat and not (tries and tries[-1][0] is Verdict.ERROR):
            tries.append(self._once(skill, case.body))
        passes = sum(verdict is Verdict.PASSED for verdict, _, _ in tries)
        verdict, problems, output = next(
            (found for found in tries if found[0] is not Verdict.PASSED), tries[0]
        )
        seconds = round(time.monotonic() - started, 3)
        return CaseResult(case.file, case.name, verdict, tuple(problems), output, passes, len(tries), seconds)

    def _once(self, skill: Runnable, case: RunCase | TriggerCase) -> tuple[Verdict, list[str], str]:
        try:
            output, problems = (
                self._call(skill, case) if isinstance(case, RunCase) else self._choose(skill, case)
            )
        except (SkillFailed, InvalidArguments) as error:
            return Verdict.FAILED, explanation(error), ""
        except SkillpmError as error:
            return Verdict.ERROR, explanation(error), ""
        found = list(problems)
        return Verdict.FAILED if found else Verdict.PASSED, found, output

    def _call(self, skill: Runnable, case: RunCase) -> tuple[str, Iterator[str]]:
        caller = _CaseCaller(case, self.allow_scripts)
        with tempfile.TemporaryDirectory(prefix="skillpm-", ignore_cleanup_errors=True) as folder:
            caller.folder = None if case.in_project else folder
            try:
                for inputs in case.before:
                    if (earlier := self.runner.run(skill, inputs, caller)).status is not Status.OK:
                        raise SkillFailed(f"a call under `before` gave {as_text(earlier.result)}")
                outcome = self.runner.run(skill, case.inputs, caller)
            finally:
                # No case sees what another left in a worker's memory.
                self.runner.workers.close()
        if caller.wanted_script:
            raise SkillpmError("the model wants to run a script", "Allow that with `skill test --yes`.")
        return as_text(outcome.result), unmet(case.expect, outcome)

    def _choose(self, skill: Runnable, case: TriggerCase) -> tuple[str, Iterator[str]]:
        """Only the choice is made; no skill runs."""
        self.runner.model.require()
        skills = [skill, *(other for other in self.others() if other.name != skill.name)]
        reply = choosing_dialogue(self.runner, skills, Caller()).first_reply(case.request)
        own = [call for call in reply.calls if call.name == tool_name(skill.skill)]
        output = "; ".join(f"{call.name} {call.arguments}" for call in reply.calls) or reply.text
        if bool(own) != case.triggers:
            return output, iter([f"the request {'triggered' if own else 'did not trigger'} the skill"])
        return output, unmet_fields(case.arguments, arguments_of(own[0]) if own else {}, "argument")
