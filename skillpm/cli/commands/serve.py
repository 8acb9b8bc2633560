"""`skill serve`."""

from importlib.util import find_spec
from typing import Any

import click

from skillpm.cli import options, output
from skillpm.cli.console import Console, console
from skillpm.cli.running import model_options, open_library
from skillpm.errors import SkillpmError


class _Log(Console):
    def status(self, message: str) -> None:
        """Calls run side by side, so no one line can say what is being done."""
        self.detail(message)


@click.command("serve")
@click.option(
    "--port", type=click.IntRange(0, 65535), help="Serve HTTP on this port, not stdio. 0 takes a free one."
)
@click.option(
    "--host",
    metavar="ADDRESS",
    help="Listen here, not on 127.0.0.1. Beyond loopback, set SKILLPM_SERVE_TOKEN.",
)
@click.option(
    "--allow-origin", "origins", metavar="ORIGIN", multiple=True, help="Accept browser requests from here."
)
@click.option(
    "--reload/--no-reload", "hot_reload", default=None, help="Pick up changed, new and removed skills."
)
@click.option(
    "--concurrency", type=click.IntRange(1, 256), metavar="N", help="Run at most N calls at once (10)."
)
@model_options
@options.global_
@options.verbosity
def command(
    port: int | None, host: str | None, origins: tuple[str, ...], is_global: bool, **flags: Any
) -> None:
    """Offer skills to agents over MCP. Calls are logged to stderr, without their values.

    \b
    Examples:
      skill serve
      skill serve --port 8765 --reload
    """
    if port is None and (host or origins):
        raise click.UsageError("--host and --allow-origin need --port.")
    if find_spec("mcp") is None:
        hint = "Install skillpm again with that extra, as in `pip install '.[mcp]'` in its checkout."
        raise SkillpmError("`skill serve` needs the `mcp` extra", hint)
    import asyncio
    import logging

    from skillpm.runtime.serving.server import SkillServer
    from skillpm.runtime.serving.shelf import Shelf

    # The SDK's own log quotes requests, which may hold secrets.
    logging.disable()
    log = _Log()
    log.verbosity = console().verbosity
    shelf = Shelf(open_library(is_global, log, flags), log)
    with shelf.runner:
        server = SkillServer(shelf, log, shelf.runner.settings.hot_reload)
        serving = f"Serving {output.count(len(shelf.skills()), 'skill')} on"
        if port is None:
            log.note(f"{serving} stdio")
            server.run_on_stdio()
        else:
            from skillpm.runtime.serving.http import listen, run_on_http

            listener = listen(host or "127.0.0.1", port)
            log.note(f"{serving} {listener.url}")
            asyncio.run(run_on_http(server, listener, origins))
