"""Runs a skill of any kind: arguments in, outcome out."""

import time
from collections.abc import Callable, Mapping
from typing import Any, Self

from skillpm.errors import SkillpmError
from skillpm.reporter import Reporter
from skillpm.runtime.chat import Model
from skillpm.runtime.definitions import Instructions
from skillpm.runtime.dialogue import Dialogue
from skillpm.runtime.formats.function import Function
from skillpm.runtime.formats.parameters import bind
from skillpm.runtime.formats.pipeline import Pipeline, PromptStep, SkillStep
from skillpm.runtime.formats.templates import as_text
from skillpm.runtime.functions import run_function
from skillpm.runtime.instructions import instructions_dialogue, request_of
from skillpm.runtime.outcome import Caller, Cancelled, Outcome
from skillpm.runtime.pipelines import PipelineRun, context_skills
from skillpm.runtime.runnable import Runnable
from skillpm.runtime.settings import Settings
from skillpm.runtime.workers import Workers

_MAX_NESTING = 32


class Runner:
    """Safe to use from many threads. `find` gives the audited skill of a name, or raises."""

    def __init__(
        self, settings: Settings, find: Callable[[str, Runnable], Runnable], reporter: Reporter
    ) -> None:
        self.settings = settings
        self.find = find
        self.reporter = reporter
        self.model = Model(settings)
        self.workers = Workers(settings, reporter)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.workers.close()
        self.model.close()

    def run(
        self, skill: Runnable, arguments: Mapping[str, Any], caller: Caller, show: bool = False
    ) -> Outcome:
        """With `show`, a model's final answer goes to the caller as it arrives."""
        definition = skill.definition
        bound, missing = bind(skill.name, definition.parameters, arguments)
        if missing:
            return Outcome.missing(missing)
        if caller.cancelled.is_set():
            raise Cancelled
        started = time.monotonic()
        if isinstance(definition, Function):
            caller.trace(f"arguments of {skill.name}", as_text(bound))
            outcome = run_function(self.workers, self.settings.max_retries, skill, definition, bound, caller)
        elif isinstance(definition, Instructions):
            outcome = self.dialogue_with(skill, caller).say(request_of(bound), show)
        else:
            if self.needs_model(skill):
                self.model.require()
            outcome = PipelineRun(self, skill, definition, bound, caller).run(show)
        caller.trace(f"{skill.name} took {time.monotonic() - started:.3f} s")
        return outcome

    def dialogue_with(self, skill: Runnable, caller: Caller) -> Dialogue:
        return instructions_dialogue(self.model, self.settings, skill, caller)

    def needs_model(self, skill: Runnable) -> bool:
        """Also finds and checks every skill that it uses, so that none is found wanting halfway through."""
        known: dict[str, bool] = {}

        def visit(skill: Runnable, chain: tuple[str, ...]) -> bool:
            if skill.name in chain or len(chain) > _MAX_NESTING:
                message = (
                    f"skills call each other in a cycle, or too deeply: {' -> '.join((*chain, skill.name))}"
                )
                raise SkillpmError(message, "Remove one of these `type: skill` steps.")
            if not isinstance(skill.definition, Pipeline):
                return isinstance(skill.definition, Instructions)
            if skill.name not in known:
                context_skills(skill, self.find)
                steps = skill.definition.steps
                called = [self._called(skill, step) for step in steps if isinstance(step, SkillStep)]
                needs = [visit(other, (*chain, skill.name)) for other in called]
                known[skill.name] = any(needs) or any(isinstance(step, PromptStep) for step in steps)
            return known[skill.name]

        return visit(skill, ())

    def _called(self, skill: Runnable, step: SkillStep) -> Runnable:
        other = self.find(step.skill, skill)
        parameters = other.definition.parameters
        names = [parameter.name for parameter in parameters]
        problems = [f"`{name}` is not a parameter" for name in step.inputs if name not in names]
        problems += [
            f"`{p.name}` is required" for p in parameters if p.required and p.name not in step.inputs
        ]
        if problems:
            hint = f"Correct the step's `inputs` in {skill.folder / skill.skill.definition}."
            raise SkillpmError(f"{skill.name} calls {other.name} with the wrong inputs", hint, problems)
        return other
