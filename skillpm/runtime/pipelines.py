"""One run of a pipeline: its variables, and its steps in order."""

import os
import tempfile
import time
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from skillpm.errors import SkillpmError
from skillpm.runtime import tokens
from skillpm.runtime.chat import Message, Options
from skillpm.runtime.definitions import Instructions
from skillpm.runtime.dialogue import system_message
from skillpm.runtime.formats.parameters import from_text
from skillpm.runtime.formats.pipeline import (
    GIT_DIFF,
    RESULTS,
    SHELL_OUTPUT,
    Chunking,
    Pipeline,
    PromptStep,
    ShellStep,
    SkillStep,
    Step,
)
from skillpm.runtime.formats.templates import as_text, render, sole_variable, variables
from skillpm.runtime.outcome import Caller, Outcome, SkillFailed, Status
from skillpm.runtime.processes import Finished, last_lines, run_command
from skillpm.runtime.runnable import Runnable

if TYPE_CHECKING:
    from skillpm.runtime.runner import Runner

DEFAULT_SECONDS = 60
_MIN_PIECE_TOKENS = 16


def context_skills(skill: Runnable, find: Callable[[str, Runnable], Runnable]) -> list[Runnable]:
    """What `skill` depends on, directly or not, once each and each after its own dependencies."""
    found: dict[str, Runnable] = {}

    def visit(skill: Runnable, chain: tuple[str, ...]) -> None:
        for name in skill.definition.depends_on if isinstance(skill.definition, Pipeline) else ():
            other = find(name, skill)
            if other.name in chain:
                message = f"skills depend on each other in a cycle: {' -> '.join((*chain, other.name))}"
                raise SkillpmError(message, "Remove one of them from `depends_on`.")
            if other.name not in found:
                visit(other, (*chain, other.name))
                found[other.name] = other

    visit(skill, (skill.name,))
    return list(found.values())


class PipelineRun:
    def __init__(
        self,
        runner: "Runner",
        skill: Runnable,
        pipeline: Pipeline,
        arguments: Mapping[str, Any],
        caller: Caller,
    ) -> None:
        self._runner = runner
        self._skill = skill
        self._pipeline = pipeline
        self._caller = caller
        self._values = {f"input.{p.name}": arguments.get(p.name) for p in pipeline.parameters}
        if caller.git_diff is not None:
            self._values[GIT_DIFF] = caller.git_diff

    def run(self, show: bool) -> Outcome:
        for name, value in self._values.items():
            self._caller.trace(f"variable {name}", as_text(value))
        steps = self._pipeline.steps
        output: Any = ""
        for number, step in enumerate(steps, 1):
            started, what = time.monotonic(), f"step {number} of {self._skill.name}"
            self._runner.reporter.status(f"Running {what}")
            if isinstance(step, ShellStep):
                output = self._shell(step, what)
            elif isinstance(step, PromptStep):
                output = self._prompt(step, show and number == len(steps))
            else:
                outcome = self._call(step, show and number == len(steps))
                if outcome.status is Status.NEED_MORE_INFO:
                    hint = "Give the inputs that this step passes on."
                    raise SkillFailed(f"{what} needs more: {as_text(outcome.result)}", hint)
                if outcome.status is not Status.OK:
                    return outcome
                output = outcome.result
            for name in _outputs(step):
                self._values[name] = output
                self._caller.trace(f"variable {name}", as_text(output))
            self._caller.trace(f"{what} took {time.monotonic() - started:.3f} s")
        return Outcome(Status.OK, output)

    def plan(self) -> list[dict[str, Any]]:
        """The steps as they would run, with a note in place of what only running would tell."""
        planned: list[dict[str, Any]] = []
        for number, step in enumerate(self._pipeline.steps, 1):
            if isinstance(step, ShellStep):
                values = {name: as_text(self._value(name)) for name in step.command.variables}
                planned.append({"type": "shell", "command": step.command.template, "values": values})
            elif isinstance(step, PromptStep):
                prompts = self._prompts(step)
                if step.chunking and step.chunking.combine and len(prompts) > 1:
                    prompts.append(
                        self._render(step.chunking.combine, RESULTS, "<the answers for each piece>")
                    )
                planned += [{"type": "prompt", "messages": self._messages(text)} for text in prompts]
            else:
                planned.append({"type": "skill", "skill": step.skill, "values": self._inputs(step)})
            self._values |= dict.fromkeys(_outputs(step), f"<output of step {number}>")
        return planned

    def _value(self, name: str) -> Any:
        if name == GIT_DIFF and name not in self._values:
            self._values[name] = diff = self._git_diff()
            self._caller.trace(f"variable {name}", diff)
        return self._values[name]

    def _command(self, command: list[str], what: str) -> Finished:
        settings, caller = self._runner.settings, self._caller
        env = {**settings.command_environment(), "SKILL_DIR": str(self._skill.folder)}
        seconds = settings.time_limit(self._pipeline.timeout, DEFAULT_SECONDS)
        return run_command(command, what, env, caller.folder, seconds, caller.cancelled)

    def _git_diff(self) -> str:
        # Outside a repository `git diff` means something else, and answers with its usage.
        commands = [["git", "rev-parse", "--git-dir"]]
        diff = ["git", "-c", "core.quotePath=false", "diff", "--no-color", "--no-ext-diff", "--no-textconv"]
        for command in (*commands, [*diff, "--cached"], diff):
            done = self._command(command, "git diff")
            if done.code:
                message = f"{self._skill.name} uses {{{{{GIT_DIFF}}}}}, but git cannot give the change"
                raise SkillpmError(message, "Run it inside a git repository.", last_lines(done.err))
            if command not in commands and done.out:
                return done.out
        self._runner.reporter.warn(f"{{{{{GIT_DIFF}}}}} is empty: nothing is staged or changed")
        return ""

    def _shell(self, step: ShellStep, what: str) -> str:
        script = step.command.script(lambda name: as_text(self._value(name)))
        if "\0" in script:
            raise SkillpmError(f"{what} was given a value with a NUL character", "A shell takes only text.")
        self._caller.trace(f"command of {what}", script)
        # In a file, a value is neither bounded by the system's limit on arguments nor shown by `ps`.
        with tempfile.TemporaryDirectory(prefix="skillpm-") as folder:
            path = os.path.join(folder, "step")
            Path(path).write_bytes(script.encode(errors="replace"))
            done = self._command(["sh", path], what)
        if done.code:
            details = last_lines(done.err.replace(path, "sh") or done.out)
            raise SkillFailed(
                f"{what} failed with exit code {done.code}", "`--dry-run` shows the steps.", details
            )
        if done.err:
            self._caller.trace(f"stderr of {what}", done.err)
        return done.out.rstrip("\r\n")

    def _inputs(self, step: SkillStep) -> dict[str, Any]:
        parameters = {p.name: p for p in self._runner.find(step.skill, self._skill).definition.parameters}
        inputs = {}
        for name, value in step.inputs.items():
            if isinstance(value, str):
                sole = sole_variable(value)
                value = self._value(sole) if sole else render(value, self._value)
            if value is not None and name in parameters:
                value = from_text(parameters[name], as_text(value))
            inputs[name] = value
        return inputs

    def _call(self, step: SkillStep, show: bool) -> Outcome:
        return self._runner.run(
            self._runner.find(step.skill, self._skill), self._inputs(step), self._caller, show
        )

    @cached_property
    def _context(self) -> tuple[list[str], list[str]]:
        """What goes before each prompt, and what goes after it."""
        before: list[str] = []
        after: list[str] = []
        for other in context_skills(self._skill, self._runner.find):
            own = isinstance(other.definition, Pipeline) and other.definition.appends_context
            (after if own or self._pipeline.appends_context else before).append(self._as_context(other))
        return before, after

    def _as_context(self, other: Runnable) -> str:
        """Loaded and never run: a body, or the prompts that need no step's output."""
        if isinstance(other.definition, Instructions):
            return other.definition.body
        texts = []
        if isinstance(other.definition, Pipeline):
            inputs = {f"input.{p.name}": p.schema.get("default") for p in other.definition.parameters}
            inputs |= {name: value for name in inputs if (value := self._values.get(name)) is not None}
            texts = [
                render(step.template, lambda name: inputs[name] if name in inputs else self._value(name))
                for step in other.definition.steps
                if isinstance(step, PromptStep) and set(variables(step.template)) <= {GIT_DIFF, *inputs}
            ]
        return "\n\n".join(texts) or f"{other.name}: {other.skill.description}"

    def _messages(self, prompt: str) -> list[Message]:
        before, after = self._context
        user = {"role": "user", "content": "\n\n".join((prompt, *after))}
        return [*system_message(self._runner.settings, *before), user]

    def _ask(self, prompt: str, show: bool = False) -> str:
        options = Options(self._pipeline.temperature, self._pipeline.timeout, self._pipeline.retries)
        return self._runner.model.complete(
            self._messages(prompt), self._caller, options, show=show
        ).text.strip()

    def _render(self, template: str, variable: str, value: str) -> str:
        return render(template, lambda name: value if name == variable else self._value(name))

    def _room(self, template: str, variable: str) -> int:
        """Tokens for a value: half of what is free, as the answer needs room and counts are rough."""
        used = tokens.size_of(self._messages(self._render(template, variable, "")))
        room = (self._runner.settings.context_window - used) // 2 // variables(template).count(variable)
        if room < _MIN_PIECE_TOKENS:
            raise tokens.TooLong(
                f"the prompt is about {used:,} tokens without {{{{{variable}}}}}, which leaves no room"
            )
        return room

    def _prompts(self, step: PromptStep) -> list[str]:
        if step.chunking is None:
            return [render(step.template, self._value)]
        over, room = step.chunking.over, self._room(step.template, step.chunking.over)
        pieces = tokens.split(as_text(self._value(over)), min(step.chunking.tokens or room, room))
        return [self._render(step.template, over, piece) for piece in pieces]

    def _prompt(self, step: PromptStep, show: bool) -> str:
        prompts = self._prompts(step)
        if step.chunking is None or len(prompts) == 1:
            return self._ask(prompts[0], show)
        answers = []
        for number, prompt in enumerate(prompts, 1):
            self._runner.reporter.status(f"Reading piece {number} of {len(prompts)}")
            answers.append(self._ask(prompt))
        return self._combine(step.chunking, answers, show) if step.chunking.combine else "\n\n".join(answers)

    def _combine(self, chunking: Chunking, answers: list[str], show: bool) -> str:
        """Answers that are too long for one prompt are combined in groups, and those again."""
        while True:
            groups = list(tokens.pack(answers, self._room(chunking.combine, RESULTS)))
            if len(groups) == len(answers):
                # No two fit with room to spare. Try pairs; the window check refuses what cannot fit at all.
                groups = [answers[start : start + 2] for start in range(0, len(answers), 2)]
            prompts = [self._render(chunking.combine, RESULTS, "\n\n".join(group)) for group in groups]
            if len(prompts) == 1:
                return self._ask(prompts[0], show)
            answers = [self._ask(prompt) for prompt in prompts]


def _outputs(step: Step) -> list[str]:
    names = [step.output_var] if step.output_var else []
    return [*names, SHELL_OUTPUT] if isinstance(step, ShellStep) and step.capture else names
