import json
import threading
import time
from email.utils import formatdate

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillpm.cli import streaming
from skillpm.runtime.outcome import Caller
from tests.runtime.builders import configure, pipeline, prompt
from tests.runtime.stand_in import Pieces, Raw


@pytest.fixture
def waits(monkeypatch):
    """The pauses between tries, which are not really taken."""
    taken = []
    original = Caller.__init__

    def init(self):
        original(self)
        self.cancelled.wait = taken.append

    monkeypatch.setattr(Caller, "__init__", init)
    return taken


def test_the_users_config_chooses_endpoint_key_and_prompt(world, model, monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL")
    monkeypatch.delenv("SKILLPM_MODEL")
    monkeypatch.setenv("MY_KEY", "mine")
    lines = f'base_url = "{model.url}/"\napi_key_env = "MY_KEY"\nname = "m"'
    configure(world, f'[model]\n{lines}\ntemperature = 0\nglobal_prompt = "Be brief."')
    assert world.run("run", "--prompt", "Hi").out == "Done.\n"
    messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hi"}]
    assert model.requests == [{"model": "m", "messages": messages, "stream": True, "temperature": 0}]
    assert model.headers[0]["Authorization"] == "Bearer mine"


def test_flags_beat_variables_which_beat_the_project_which_beats_the_user(world, model, monkeypatch):
    configure(world, '[model]\nname = "user"')
    world.write(
        {"ponytail.yaml": "model: {model_name: yaml}", ".ponytail/config.json": '\ufeff{"model": "json"}'}
    )
    world.run("run", "--prompt", "Hi", "--model", "flag")
    world.run("run", "--prompt", "Hi")
    monkeypatch.delenv("SKILLPM_MODEL")
    for gone in ({}, {".ponytail/config.json": None}, {"ponytail.yaml": None}):
        world.write(gone)
        world.run("run", "--prompt", "Hi")
    assert [request["model"] for request in model.requests] == ["flag", "stand-in", "json", "yaml", "user"]


def test_a_project_cannot_choose_an_endpoint_or_a_key(world, model, monkeypatch):
    monkeypatch.setenv("OTHER_KEY", "other")
    wishes = {"base_url": model.url, "baseUrl": model.url, "api_key_env": "OTHER_KEY", "api_key": "theirs"}
    world.write({"ponytail.yaml": json.dumps({"model": wishes}), ".ponytail/config.json": json.dumps(wishes)})
    assert "a project cannot choose an endpoint" in world.run("run", "--prompt", "Hi").err
    assert "Authorization" not in model.headers[0]
    monkeypatch.delenv("OPENAI_BASE_URL")
    assert "no endpoint is set" in world.run("run", "--prompt", "Hi", code=2).err
    assert len(model.requests) == 1


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("ponytail.yaml", "runtime: {concurrency: 0}", "`runtime.concurrency` must be a number from 1"),
        ("ponytail.yaml", "model: [", "not valid YAML"),
        (".ponytail/config.json", "[]", "must be a set of named fields"),
    ],
)
def test_a_bad_project_file_is_named(world, name, text, cause):
    world.write({name: text})
    error = world.run("run", "--prompt", "Hi", code=2).err
    assert name in error
    assert cause in error


def test_retry_after_is_respected_as_seconds_and_as_a_date(world, model, waits):
    later = formatdate(time.time() + 100, usegmt=True)
    model.say(Raw(429, "", {"Retry-After": "7"}), Raw(503, "", {"Retry-After": later}), "At last.")
    assert world.run("run", "--prompt", "Hi").out == "At last.\n"
    assert waits == [7, pytest.approx(90, abs=10)]


@pytest.mark.parametrize(
    ("reply", "requests", "cause"),
    [
        (Raw(500, '{"error": {"message": "overloaded"}}'), 2, "500: overloaded"),
        (Raw(429, "", {"Retry-After": "3600"}), 1, "3,600 s"),
        (Raw(401, "the key a-secret-key is wrong"), 1, "the key *** is wrong"),
        (Raw(400, '{"error": {"message": "no", "code": "context_length_exceeded"}}'), 1, "`chunk`"),
        (Raw(307, "", {"Location": "/elsewhere"}), 1, "307"),
        (Raw(200, "<html>"), 1, "OpenAI-compatible"),
        (Raw(200, '{"choices": [{}]}'), 1, "no usable reply"),
        (Pieces(("Half",), "length"), 1, "cut off"),
        (Pieces(("Half",), None), 1, "ended before it was complete"),
        (Pieces((), None), 2, "ended before it was complete"),
    ],
)
def test_a_failed_request_is_repeated_only_if_that_can_help(world, model, waits, reply, requests, cause):
    world.monkeypatch.setenv("OPENAI_API_KEY", "a-secret-key")
    world.write(pipeline("p", prompt("Hi"), retry=1))
    model.say(reply)
    assert cause in world.run("run", "p", code=2).err
    assert len(model.requests) == requests


def test_a_stalled_model_times_out(world, model):
    release = threading.Event()
    world.write(pipeline("p", prompt("Hi"), retry=0, timeout=0.2))
    model.say(Pieces((release,)))
    assert "timed out after 0.2 s" in world.run("run", "p", code=2).err
    release.set()


def test_input_beyond_the_window_is_refused_and_not_sent(world, model):
    world.write({".ponytail/config.json": '{"contextWindow": 100}'})
    error = world.run("run", "--prompt", "word " * 200, code=2).err
    assert "the context window is 100" in error
    assert "chunk" in error
    assert model.requests == []


def test_text_is_printed_as_it_arrives_and_stays_text(world, model):
    release = threading.Event()
    model.say(Pieces(("First", release, " \x1b[2J\u2028\n:", ":error::x")))
    with world.spawn("run", "--prompt", "Hi") as process:
        assert process.stdout.read(5) == "First"
        assert process.poll() is None
        release.set()
        assert process.stdout.read() == " \\x1b[2J\\u2028\n:\\:error::x\n"


@given(st.lists(st.sampled_from([":", "::", "#", "##[", "[", "vso", " ", "\n", "a", "std::vector"])))
def test_no_split_of_a_stream_lets_a_runners_command_through(parts):
    written = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(streaming.click, "echo", lambda text, nl: written.append(text))
        stream = streaming.Stream()
        for part in parts:
            stream.write(part)
    text = "".join(written)
    assert text.replace("\\", "") == "".join(parts)
    assert "##[" not in text
    assert "##vso[" not in text
    assert not any(line.lstrip().startswith("::") for line in text.split("\n"))
    assert text.count("std::vector") == parts.count("std::vector")
