"""What `run`, `test` and `serve` share: the model's flags, finding skills, and completion."""

import signal
import threading
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import click
from click.shell_completion import CompletionItem

from skillpm.cli.options import F
from skillpm.project.scope import scope_to_read
from skillpm.reporter import Reporter

if TYPE_CHECKING:
    from skillpm.runtime.library import Library

_MODEL_OPTIONS: list[Callable[[Any], Any]] = [
    click.option("--model", metavar="NAME", help="The model, in place of SKILLPM_MODEL."),
    click.option("--base-url", metavar="URL", help="Its endpoint, in place of OPENAI_BASE_URL."),
    click.option(
        "--api-key-env", metavar="NAME", help="The variable with its key, in place of OPENAI_API_KEY."
    ),
    click.option(
        "--temperature",
        "forced_temperature",
        type=click.FloatRange(0, 2),
        help="Also overrides a skill's own.",
    ),
    click.option("--global-prompt", metavar="TEXT", help="Text to put first in every request."),
    click.option("--context-window", type=click.IntRange(1), metavar="TOKENS", help="Refuse longer prompts."),
]


def model_options(command: F) -> F:
    """Each reaches the command's function under the name of its setting."""
    for option in reversed(_MODEL_OPTIONS):
        command = option(command)
    return command


def open_library(is_global: bool, reporter: Reporter, flags: Mapping[str, Any]) -> "Library":
    from skillpm.runtime.library import Library

    if threading.current_thread() is threading.main_thread():
        # Skills run in sessions of their own, so they must be ended on the way out.
        previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
        click.get_current_context().call_on_close(lambda: signal.signal(signal.SIGTERM, previous))
    return Library.open(scope_to_read(is_global), reporter, flags)


def complete_target(context: click.Context, _: click.Parameter, typed: str) -> list[CompletionItem]:
    from skillpm.errors import SkillpmError
    from skillpm.runtime.places import Places
    from skillpm.runtime.settings import load_settings
    from skillpm.runtime.triggers import completions

    try:
        scope, quiet = scope_to_read(bool(context.params.get("is_global"))), Reporter()
        skills = Places(scope, load_settings(scope, quiet), quiet).skills()
        words = completions((found.skill for found in skills), typed)
    except (SkillpmError, OSError):
        words = []
    return [CompletionItem(word) for word in words] or [CompletionItem(typed, type="dir")]
