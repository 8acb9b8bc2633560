"""Time a warm function call through `skill serve` beside a bare SDK tool, then load it with many clients."""

import argparse
import asyncio
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import AsyncExitStack, contextmanager
from pathlib import Path
from statistics import median, quantiles
from typing import Any

from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

from bench.tables import markdown

SERVERS = {
    "bare": [str(Path(__file__).with_name("serve_bare.py"))],
    "skillpm": ["-m", "skillpm", "serve"],
}
META = (
    "name: echo\ndescription: Gives back its tag.\nparameters: [{name: tag, type: string, required: true}]\n"
)
CODE = """\
from skillpm import Skill

class Echo(Skill):
    name = "echo"

    def run(self, ctx, tag):
        ctx.state["calls"] = ctx.state.get("calls", 0) + 1
        return {"tag": tag, "calls": ctx.state["calls"], "session": ctx.session_id}
"""
WARM_UP = 50


@contextmanager
def scratch_project() -> Iterator[tuple[Path, dict[str, str]]]:
    with tempfile.TemporaryDirectory() as root:
        project = Path(root, "project")
        skill = project / ".agents/skills/echo"
        skill.mkdir(parents=True)
        (skill / "meta.yaml").write_text(META)
        (skill / "index.py").write_text(CODE)
        homes = {name: f"{root}/{name}" for name in ("HOME", "SKILLPM_CACHE_DIR", "SKILLPM_CONFIG_DIR")}
        yield project, {"PATH": os.environ["PATH"], **homes}


@contextmanager
def on_http(server: str, project: Path, env: dict[str, str]) -> Iterator[str]:
    """The server's address. It logs to a file, as a deployed one would."""
    log = project.parent / f"{server}.log"
    command = [sys.executable, *SERVERS[server], "--port", "0"]
    with log.open("w") as stream, subprocess.Popen(command, cwd=project, env=env, stderr=stream) as process:
        try:
            while "/mcp\n" not in log.read_text():
                if process.poll() is not None:
                    sys.exit(log.read_text())
                time.sleep(0.05)
            yield log.read_text().partition("/mcp\n")[0].split()[-1] + "/mcp"
        finally:
            process.terminate()


async def echo(client: Client, tag: str) -> dict[str, Any]:
    result: dict[str, Any] = (await client.call_tool("echo", {"tag": tag})).structured_content or {}
    return result


async def overhead(transport: str, calls: int, project: Path, env: dict[str, str]) -> list[str]:
    """The two servers take turns call by call, so that both meet the same noise."""
    times: dict[str, list[float]] = {server: [] for server in SERVERS}
    async with AsyncExitStack() as stack:
        clients = {}
        for server, arguments in SERVERS.items():
            if transport == "stdio":
                command = StdioServerParameters(command=sys.executable, args=arguments, env=env, cwd=project)
                log = stack.enter_context((project.parent / f"{server}.log").open("w"))
                client = Client(stdio_client(command, log), mode="legacy")
            else:
                client = Client(stack.enter_context(on_http(server, project, env)), mode="legacy")
            clients[server] = await stack.enter_async_context(client)
        for number in range(WARM_UP + calls):
            for server, client in clients.items():
                started = time.perf_counter()
                result = await echo(client, str(number))
                times[server].append((time.perf_counter() - started) * 1000)
                if result.get("tag") != str(number):
                    sys.exit(f"{server} gave {result} for {number}")
    bare, ours = (times[server][WARM_UP:] for server in SERVERS)
    cells = [f"{median(each):.2f} ms ({quantiles(each, n=20)[-1]:.2f})" for each in (bare, ours)]
    return [transport, *cells, f"{median(ours) / median(bare):.2f}x"]


async def load(url: str, clients: int, calls: int) -> list[int]:
    """Answers, those lost, and those that belong to another call or conversation."""

    async def converse(who: int) -> list[dict[str, Any]]:
        async with Client(url, read_timeout_seconds=60) as client:
            answers = []
            for number in range(calls // clients):
                try:
                    answers.append(await echo(client, f"{who}/{number}"))
                except Exception as error:
                    print(f"client {who}, call {number}: {error!r}", file=sys.stderr)
                    answers.append({})
            return answers

    conversations = await asyncio.gather(*map(converse, range(clients)))
    owners = {answers[0].get("session"): who for who, answers in enumerate(conversations)}
    lost = sum(not answer for answers in conversations for answer in answers)
    mixed = sum(
        (answer["tag"], answer["calls"], owners.get(answer["session"]))
        != (f"{who}/{number}", number + 1, who)
        for who, answers in enumerate(conversations)
        for number, answer in enumerate(answers)
        if answer
    )
    return [sum(map(len, conversations)), lost, mixed]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.serve", description=__doc__)
    parser.add_argument("--calls", type=int, default=1000)
    parser.add_argument("--clients", type=int, default=20)
    arguments = parser.parse_args()
    with scratch_project() as (project, env):
        rows = [asyncio.run(overhead(kind, arguments.calls, project, env)) for kind in ("stdio", "HTTP")]
        print(markdown(["transport", "bare tool: median (95%)", "function: median (95%)", "ratio"], rows))
        with on_http("skillpm", project, env) as url:
            started = time.perf_counter()
            made, lost, mixed = asyncio.run(load(url, arguments.clients, arguments.calls))
            row = [arguments.clients, made, lost, mixed, f"{time.perf_counter() - started:.1f} s"]
        print(markdown(["clients", "calls", "lost", "mixed up", "time"], [row]))
    sys.exit(bool(lost or mixed))


if __name__ == "__main__":
    main()
