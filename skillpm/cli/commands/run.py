"""`skill run`."""

import sys
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from skillpm.cli import options, output
from skillpm.cli.console import console
from skillpm.cli.running import complete_target, model_options, open_library
from skillpm.errors import CheckFailed, SkillpmError

if TYPE_CHECKING:
    from skillpm.cli.terminal_caller import TerminalCaller
    from skillpm.runtime.outcome import Outcome
    from skillpm.runtime.requests import Request


@click.command("run")
@click.argument("target", metavar="[NAME|/TRIGGER|PATH]", required=False, shell_complete=complete_target)
@click.argument("words", nargs=-1)
@click.option(
    "-i",
    "--input",
    "inputs",
    metavar="KEY=VALUE",
    multiple=True,
    help="An input. VALUE may be @FILE, or - for stdin.",
)
@click.option("--ask", metavar="REQUEST", help="Let the model choose the skill and fill in its parameters.")
@click.option("--prompt", metavar="TEXT", help="Send text to the model, without a skill.")
@click.option(
    "--stream/--no-stream", default=True, help="Print the model's answer as it arrives (the default)."
)
@click.option("--once", is_flag=True, help="Take no follow-up questions.")
@click.option("--debug", is_flag=True, help="Show variables, rendered prompts, raw replies and timing.")
@click.option("--dry-run", is_flag=True, help="Show what would be run and sent, and do neither.")
@model_options
@options.global_
@options.yes
@options.json
@options.verbosity
def command(
    target: str | None,
    words: tuple[str, ...],
    inputs: tuple[str, ...],
    ask: str | None,
    prompt: str | None,
    stream: bool,
    once: bool,
    debug: bool,
    dry_run: bool,
    is_global: bool,
    yes: bool,
    as_json: bool,
    **flags: Any,
) -> None:
    """Run a skill: instructions, a pipeline or a function. WORDS are its first input.

    \b
    Examples:
      skill run /commit --input scope=parser
      skill run code-review --input code=src/app.py
      skill run --ask "what is on my calendar tomorrow?"
    """
    from skillpm.cli.run_inputs import ask_for_details, expand, read_arguments
    from skillpm.cli.terminal_caller import TerminalCaller
    from skillpm.runtime.requests import ModelRequest, Request, SkillRequest
    from skillpm.runtime.runner import Runner

    if [target, ask, prompt].count(None) != 2:
        raise click.UsageError("Give one of a skill, --ask and --prompt.")
    if inputs and target is None:
        raise click.UsageError("--input needs a skill.")
    library = open_library(is_global, console(), flags)
    caller = TerminalCaller(stream and not as_json, yes, debug)
    with Runner(library.settings, library.find, console()) as runner:
        request: Request
        if target is not None:
            skill = library.admit(library.places.locate(target))
            arguments = read_arguments(skill.name, skill.definition.parameters, inputs, words)
            details_for = partial(ask_for_details, skill.name, skill.definition.parameters)
            request = SkillRequest(runner, caller, skill, arguments, details_for)
        else:
            offered = None if ask is None else library.usable()
            request = ModelRequest(runner, caller, expand(ask or prompt or ""), offered)
        if dry_run:
            _print_plan(request, as_json)
            return
        try:
            outcome = request.start()
            if as_json:
                output.print_json(request.as_json(outcome))
            else:
                caller.print_result(outcome)
                if (
                    not once
                    and output.is_interactive()
                    and sys.stdout.isatty()
                    and runner.model.is_configured
                ):
                    outcome = _follow_up(request, caller, outcome)
        finally:
            caller.stream.finish()
    _check(outcome)


def _follow_up(request: "Request", caller: "TerminalCaller", outcome: "Outcome") -> "Outcome":
    console().note("Ask a follow-up question, or press Enter to finish.")
    while True:
        click.echo("> ", err=True, nl=False)
        if not (question := sys.stdin.readline().strip()):
            return outcome
        try:
            outcome = request.follow_up(question)
            caller.print_result(outcome)
        except SkillpmError as error:
            caller.stream.finish()
            console().warn(" ".join((f"{error.message}.", *error.details, error.hint)))


def _print_plan(request: "Request", as_json: bool) -> None:
    from skillpm.runtime.formats.templates import as_text

    plan = request.plan()
    if as_json:
        output.print_json(request.as_json(plan))
    elif not isinstance(plan.result, list):
        output.print_json(plan.result)
    else:
        for number, step in enumerate(plan.result, 1):
            output.line(output.style(f"{number}. {step['type']} {step.get('skill', '')}".strip(), bold=True))
            if "command" in step:
                output.block(step["command"], "  $ ")
            parts = [(message["role"], message["content"]) for message in step.get("messages", ())]
            parts += [("tool", tool["function"]["name"]) for tool in step.get("tools", ())]
            for title, value in (*parts, *step.get("values", {}).items()):
                output.line("  ", output.style(f"{title}:", dim=True))
                output.block(as_text(value), "    ")
    _check(plan)


def _check(outcome: "Outcome") -> None:
    from skillpm.runtime.outcome import Status

    if outcome.status is Status.NEED_MORE_INFO:
        names = outcome.result.get("missing_params")
        names = names if names and isinstance(names, list) else ["KEY"]
        flags = " ".join(f"--input {name}=VALUE" for name in names)
        raise SkillpmError("the skill needs more information", f"Pass {flags}; a VALUE of - waits for stdin.")
    if outcome.status is Status.NEEDS_CONFIRM:
        message = f"nobody is there to answer: {outcome.result['message']}"
        raise SkillpmError(message, "Run it in a terminal, or pass --yes.")
    if outcome.status is Status.DECLINED:
        raise CheckFailed("not confirmed, so it was not done")
