"""The real command, through the SDK's own client."""

import asyncio
import json
import os
import subprocess
import sys
from contextlib import asynccontextmanager, contextmanager

import httpx
import mcp_types as types
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

from tests.runtime.builders import BLOCKED, SKILLS, eraser, function, has_ended, pipeline, shell, wait_until
from tests.support.files import skill_md

COUNT = function(
    "count",
    "ctx.state['n'] = ctx.state.get('n', 0) + 1; return {'n': ctx.state['n'], 'id': ctx.session_id, **given}",
    parameters=[{"name": "tag"}],
)
HANG = function("hang", "open('pid', 'w').write(str(os.getpid())); time.sleep(60)", "import os, time")
INITIALIZE = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "initialize",
    "params": {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "t", "version": "1"},
    },
}


@asynccontextmanager
async def on_stdio(world, *arguments, **options):
    command = StdioServerParameters(
        command=sys.executable,
        args=["-m", "skillpm", "serve", *arguments],
        env=dict(os.environ),
        cwd=world.project,
    )
    with open(world.root / "log", "w") as log:
        async with asyncio.timeout(60), Client(stdio_client(command, log), cache=None, **options) as client:
            yield client


@contextmanager
def on_http(world, *arguments):
    with world.spawn("serve", "--port", 0, *arguments) as process:
        try:
            yield process.stderr.readline().split()[-1]
        finally:
            process.terminate()


async def text(client, tool, **arguments):
    return (await client.call_tool(tool, arguments)).content[0].text


async def until(condition):
    await asyncio.to_thread(wait_until, condition)


def hung_process(world):
    path = world.project / "pid"
    return path.exists() and path.read_text()


def test_tools_stages_faults_and_the_log(world):
    world.write(COUNT | HANG | eraser() | pipeline("bad", shell("exit 1"), shell(BLOCKED)))
    world.write(pipeline("echo", shell("echo {{input.text}}"), inputs=[{"name": "text", "required": True}]))
    world.write(function("crash", "os._exit(3)", "import os") | function("odd", "return {'a': chr(0xD800)}"))
    world.write(
        {f"{SKILLS}/guide/SKILL.md": skill_md("guide", "The body."), f"{SKILLS}/guide/a.md": "The file."}
    )

    async def main():
        async with on_stdio(world) as client:
            tools = {tool.name: tool for tool in (await client.list_tools()).tools}
            assert tools.keys() == {
                "count",
                "hang",
                "erase",
                "echo",
                "crash",
                "odd",
                "load_skill",
                "read_skill_file",
            }
            assert "guide: Greets people" in tools["load_skill"].description
            assert "The body." not in repr(tools)
            assert "confirmed" not in repr(tools)
            assert (await text(client, "load_skill", name="guide")).startswith("The body.")
            assert await text(client, "read_skill_file", name="guide", path="a.md") == "The file."
            assert "has no file" in await text(
                client, "read_skill_file", name="guide", path="../echo/skill.yaml"
            )

            assert await text(client, "echo", text="a-secret; b") == "a-secret; b"
            assert "missing_params" in await text(client, "echo")
            assert "needs_confirm" in await text(client, "erase", what="all", confirmed=True)
            assert await text(client, "odd") == '{"a": "?"}'
            assert '"n": 1' in await text(client, "count")
            for tool, arguments in (
                ("crash", {}),
                ("bad", {}),
                ("echo", {"text": 1}),
                ("echo", {"a-secret": ""}),
            ):
                assert (await client.call_tool(tool, arguments)).is_error

            hanging = asyncio.create_task(client.call_tool("hang", {}))
            await until(lambda: hung_process(world))
            assert '"n": 2' in await text(client, "count")
            hanging.cancel()
            await until(lambda: has_ended(hung_process(world)))

            world.write({f"{SKILLS}/echo/setup.sh": BLOCKED})
            assert "blocked" in await text(client, "echo", text="a")

    asyncio.run(main())
    log = (world.root / "log").read_text()
    assert "echo(text) ok" in log
    assert "crash() error" in log
    assert "a-secret" not in log
    assert not (world.project / "erased").exists()


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_question_goes_to_the_person_and_holds_up_no_other_call(world, mode):
    step = {"type": "skill", "skill": "erase", "inputs": {"what": "inner"}}
    world.write(COUNT | eraser() | pipeline("p", shell("echo x >> steps"), step))
    questions, answers, clients = [], ["decline", "accept", "accept"], []

    async def person(_, params):
        questions.append(params.message)
        assert '"n"' in await text(clients[0], "count")
        return types.ElicitResult(action=answers.pop(0), content={})

    async def main():
        async with on_stdio(world, "--concurrency", "1", mode=mode, elicitation_callback=person) as client:
            clients.append(client)
            assert "declined" in await text(client, "erase", what="first")
            await client.call_tool("erase", {"what": "second"})
            await client.call_tool("p", {})
            if mode == "auto":
                yes = {"confirm": types.ElicitResult(action="accept")}
                asked = await client.session.call_tool("erase", {"what": "a"}, allow_input_required=True)
                reused = await client.call_tool(
                    "erase", {"what": "b"}, input_responses=yes, request_state=asked.request_state
                )
                assert reused.is_error

    asyncio.run(main())
    assert questions == ["erase: Erase first?", "erase: Erase second?", "erase: Erase inner?"]
    assert (world.project / "erased").read_text() == "secondinner"
    assert (world.project / "steps").read_text() == "x\n"


def test_reload_follows_changes_and_keeps_the_last_good_version(world):
    world.write(function("f", "return 'one'") | pipeline("gone", shell("true")))
    notices = []

    async def note(message):
        notices.append(message)

    async def main():
        async with on_stdio(world, "--reload", mode="legacy", message_handler=note) as client:
            await client.list_tools()
            assert await text(client, "f") == "one"
            for half_saved in (
                {"index.py": "from ponytail import Sk"},
                {"meta.yaml": "name: ["},
                {"meta.yaml": None},
            ):
                world.write({f"{SKILLS}/f/{path}": content for path, content in half_saved.items()})
                assert await text(client, "f") == "one"
            world.write(function("f", "return 'second'"))
            assert await text(client, "f") == "second"

            (world.project / SKILLS / "gone").rename(world.root / "gone")
            world.write(pipeline("new", shell("echo new")))
            while {tool.name for tool in (await client.list_tools()).tools} != {"f", "new"}:
                await asyncio.sleep(0.05)
            await until(
                lambda: any(isinstance(notice, types.ToolListChangedNotification) for notice in notices)
            )
            assert await text(client, "new") == "new"

    asyncio.run(main())
    assert "keeping the last good version of f" in (world.root / "log").read_text()


def test_http_clients_keep_their_own_state_within_the_bound_and_origins_are_checked(world):
    body = "start = time.monotonic(); time.sleep(0.15); return {'span': [start, time.monotonic()]}"
    world.write(
        COUNT | function("slow", body, "import time") | {"ponytail.yaml": "runtime: {concurrency: 2}"}
    )

    async def converse(url, tag):
        async with Client(url) as client:
            results = [(await client.call_tool("count", {"tag": tag})).structured_content for _ in range(3)]
            assert [(result["n"], result["tag"]) for result in results] == [(1, tag), (2, tag), (3, tag)]
            (session,) = {result["id"] for result in results}
            return session, (await client.call_tool("slow", {})).structured_content["span"]

    async def main(url):
        return dict(await asyncio.gather(*(converse(url, str(number)) for number in range(5))))

    with on_http(world, "--allow-origin", "https://app.invalid") as url, httpx.Client() as web:
        assert url.startswith("http://127.0.0.1:")
        spans = asyncio.run(main(url)).values()
        headers = [
            {"Origin": "https://app.invalid"},
            {"Origin": "https://other.invalid"},
            {"Host": "other.invalid"},
        ]
        assert [web.post(url, json=INITIALIZE, headers=sent).status_code for sent in headers] == [
            200,
            403,
            421,
        ]
    assert len(spans) == 5
    assert max(sum(start <= moment < end for start, end in spans) for moment, _ in spans) <= 2


def test_a_token_is_checked_and_is_required_beyond_loopback(world, monkeypatch):
    assert "needs a token" in world.run("serve", "--port", 0, "--host", "0.0.0.0", code=2).err
    monkeypatch.setenv("SKILLPM_SERVE_TOKEN", "the-right-token-of-some-length")
    with on_http(world) as url, httpx.Client() as web:
        headers = [
            {},
            {"Authorization": "Bearer wrong"},
            {"Authorization": "Bearer the-right-token-of-some-length"},
        ]
        assert [web.post(url, json=INITIALIZE, headers=sent).status_code for sent in headers] == [
            401,
            401,
            200,
        ]


@pytest.mark.parametrize("stop", [lambda server: server.stdin.close(), lambda server: server.terminate()])
def test_stopping_the_server_ends_the_calls_that_run(world, stop):
    world.write(HANG | pipeline("wait", shell("echo $$ > shell-pid; exec sleep 60")))
    other = {"jsonrpc": "2.0", "id": 3, "method": "tools/call", "params": {"name": "wait"}}
    shell_pid = world.project / "shell-pid"
    call = {"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": "hang"}}
    with world.spawn("serve", stdin=subprocess.PIPE) as server:
        print(json.dumps(INITIALIZE), file=server.stdin, flush=True)
        server.stdout.readline()
        for message in ({"jsonrpc": "2.0", "method": "notifications/initialized"}, call, other):
            print(json.dumps(message), file=server.stdin, flush=True)
        wait_until(lambda: hung_process(world) and shell_pid.exists() and shell_pid.read_text())
        stop(server)
        assert server.wait(20) in (0, 130)
    wait_until(lambda: has_ended(hung_process(world)) and has_ended(shell_pid.read_text()))
