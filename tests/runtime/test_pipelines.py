import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillpm.runtime import processes, tokens
from tests.runtime.builders import SKILLS, eraser, function, has_ended, pipeline, prompt, shell, wait_until
from tests.support.files import skill_md
from tests.support.world import git

TEXT = [{"name": "text", "required": True}]
ECHO = pipeline("echo", shell("printf %s {{input.text}}"), inputs=TEXT)


def call(skill, **inputs):
    return {"type": "skill", "skill": skill, "inputs": inputs}


def test_steps_pass_variables_on_and_the_last_is_the_result(world, model):
    steps = [
        shell("echo recent", capture=True),
        shell("echo ignored", capture=False),
        prompt("Recent: {{shell_output}} Scope: {{input.scope}}.", output_var="draft"),
        prompt("Shorten: {{draft}}"),
    ]
    trigger = {"type": "command", "pattern": "/commit"}
    world.write(pipeline("message", *steps, inputs=[{"name": "scope"}], trigger=trigger, temperature=0.2))
    model.say("a draft of {{git_diff}}", "short")
    assert world.run("run", "/commit", "--input", "scope={{shell_output}}").out == "short\n"
    assert model.prompts == ["Recent: recent Scope: {{shell_output}}.", "Shorten: a draft of {{git_diff}}"]
    assert [request["temperature"] for request in model.requests] == [0.2, 0.2]


def test_json_with_a_bom_runs_by_its_default_trigger_without_a_model(world):
    text = json.dumps({"name": "hi", "description": "d", "colour": 1, "execute": [shell("echo hi")]})
    world.write({f"{SKILLS}/hi/skill.json": "\ufeff" + text})
    done = world.run("run", "/hi")
    assert done.out == "hi\n"
    assert "`colour` is not a known field" in done.err


@pytest.mark.parametrize(
    ("later", "fields", "cause"),
    [
        (prompt("{{nothing}}"), {}, "{{nothing}}"),
        (prompt("hello"), {}, "OPENAI_BASE_URL"),
        (call("absent"), {}, "absent"),
        (call("echo"), {}, "`text` is required"),
        (call("p"), {}, "p -> p"),
        (shell("true"), {"depends_on": ["absent"]}, "absent"),
        (shell("true"), {"depends_on": ["p"]}, "p -> p"),
    ],
)
def test_what_would_fail_later_is_refused_before_the_first_step(world, later, fields, cause):
    world.write(ECHO | pipeline("p", shell("touch ran"), later, **fields))
    assert cause in world.run("run", "p", code=2).err
    assert not (world.project / "ran").exists()


def test_git_diff_is_the_staged_change_else_the_working_trees(world):
    world.write(pipeline("diff", shell("printf %s {{git_diff}}")) | {"a": "one\n", "b": "one\n"})
    assert "git repository" in world.run("run", "diff", code=2).err
    git(world.project, "init", "-q")
    git(world.project, "add", ".")
    git(world.project, "commit", "-qm", "Start")
    assert "nothing is staged" in world.run("run", "diff").err
    world.write({"a": "in a\n", "b": "in b\n"})
    assert "+in a" in world.run("run", "diff").out
    git(world.project, "add", "b")
    staged = world.run("run", "diff").out
    assert "+in b" in staged
    assert "+in a" not in staged


@pytest.mark.parametrize(
    ("arguments", "stdin", "expected"),
    [
        (["-i", "text=my notes.txt"], None, "from\nfile"),
        (["-i", "text=@my notes.txt"], None, "from\nfile"),
        (["-i", "@my notes.txt"], None, "from\nfile"),
        (["-i", "text=-"], "piped\n", "piped"),
        ([], "piped\n", "piped"),
        (["-i", "text=@@home"], None, "@home"),
        (["-i", "text=a=b"], None, "a=b"),
        (["two", "words"], None, "two words"),
        (["-i", "text=" + "x" * 300_000], None, "x" * 300_000),
    ],
    ids=range(9),
)
def test_ways_to_give_an_input(world, arguments, stdin, expected):
    world.write(ECHO | {"my notes.txt": "\ufefffrom\r\nfile\r\n"})
    assert world.run("run", "echo", "--json", *arguments, stdin=stdin).json["result"] == expected


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("text=@absent", "no file absent"),
        ("text", "KEY=VALUE"),
        ("txet=a", "'text'"),
        ("text=@binary", "UTF-8"),
    ],
)
def test_a_bad_input_is_named(world, entry, cause):
    world.write(ECHO | {"binary": b"\xff\xfe"})
    assert cause in world.run("run", "echo", "-i", entry, code=2).err


def test_a_failed_step_stops_the_rest_and_is_not_repeated(world):
    world.write(pipeline("p", shell("echo x >> tries; echo broken >&2; exit 3"), shell("touch ran"), retry=2))
    assert "exit code 3\n  broken" in world.run("run", "p", code=2).err
    assert (world.project / "tries").read_text() == "x\n"
    assert not (world.project / "ran").exists()


def test_the_time_limit_ends_a_step_and_its_children(world):
    world.write(pipeline("p", shell("sleep 60 & echo $! > pid; wait"), timeout=0.5))
    assert "timed out after 0.5 s" in world.run("run", "p", code=2).err
    wait_until(lambda: has_ended((world.project / "pid").read_text()))


def test_endless_output_is_an_error(world, monkeypatch):
    monkeypatch.setattr(processes, "MAX_OUTPUT_BYTES", 2**20)
    world.write(pipeline("p", shell("yes")))
    assert "more than 1 MiB" in world.run("run", "p", code=2).err


def test_a_step_gets_its_folder_and_not_the_models_key(world, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "a-key")
    files = {f"{SKILLS}/p/show.sh": "env"}
    world.write(pipeline("p", shell('sh "$SKILL_DIR/show.sh"')) | files)
    variables = world.run("run", "p").out
    assert "SKILLPM_CACHE_DIR" in variables
    assert "a-key" not in variables


def test_a_step_calls_another_skill_with_typed_values(world):
    double = function("double", "return given['n'] * 2", parameters=[{"name": "n", "type": "integer"}])
    steps = [
        shell("echo 21"),
        {**call("double", n="{{shell_output}}"), "output_var": "n"},
        call("echo", text="{{n}}"),
    ]
    world.write(double | ECHO | pipeline("p", *steps) | {"42": "a file that must not be read"})
    assert world.run("run", "p").out == "42\n"


def test_a_called_skills_question_reaches_the_person_and_stops_the_pipeline(world):
    world.write(eraser() | pipeline("p", call("erase", what="all"), shell("echo after")))
    assert "after" not in world.run("run", "p", code=2).out
    assert world.run("run", "p", "--yes").out == "after\n"


@pytest.mark.parametrize(
    ("mode", "expected"),
    [("prepend", ["Base.\n\nRules.", "Task."]), ("append", ["Task.\n\nBase.\n\nRules."])],
)
def test_dependencies_are_context_and_never_run(world, model, mode, expected):
    world.write({f"{SKILLS}/base/SKILL.md": skill_md("base", "Base.")})
    world.write(pipeline("rules", shell("touch ran"), prompt("Rules."), depends_on=["base"]))
    world.write(pipeline("p", prompt("Task."), depends_on=["rules", "base"], injectMode=mode))
    world.run("run", "p")
    assert [[message["content"] for message in request["messages"]] for request in model.requests] == [
        expected
    ]
    assert not (world.project / "ran").exists()


def test_chunks_cover_the_input_and_fit_the_window_when_combined(world, model):
    text = "".join(f"line {number}\n" for number in range(400)) + "end"
    step = prompt("Read:{{input.text}}", chunk={"over": "input.text", "combine": "Merge:{{results}}"})
    world.write(pipeline("p", step, inputs=TEXT))
    model.say(lambda _: f"answer {len(model.requests)}.".ljust(80, "."))
    done = world.run("run", "p", "-i", f"text={text}", "--context-window", 200)
    assert "".join(sent.removeprefix("Read:") for sent in model.prompts if sent.startswith("Read:")) == text
    merges = [sent for sent in model.prompts if sent.startswith("Merge:")]
    assert len(merges) > 1
    assert all(f"answer {number}." in "".join(merges) for number in range(1, len(model.prompts)))
    assert done.out.startswith(f"answer {len(model.prompts)}.")


@given(st.text("a\n語 ", max_size=400), st.integers(1, 40))
def test_pieces_lose_nothing_and_keep_to_their_size(text, size):
    pieces = tokens.split(text, size)
    assert "".join(pieces) == text
    assert max(map(tokens.estimate, pieces)) <= size


def test_a_dry_run_shows_the_prompts_and_does_nothing(world, model):
    world.write(pipeline("p", shell("touch ran"), prompt("{{input.text}} and {{shell_output}}"), inputs=TEXT))
    shown = world.run("run", "p", "this", "--dry-run").out
    assert "$ touch ran" in shown
    assert "this and <output of step 1>" in shown
    assert model.requests == []
    assert not (world.project / "ran").exists()


def test_debug_goes_to_stderr_without_the_key(world, model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "a-secret-key")
    world.write(pipeline("p", prompt("Say {{input.text}}"), inputs=TEXT))
    done = world.run("run", "p", "it", "--debug")
    assert done.out == "Done.\n"
    assert all(
        part in done.err for part in ("variable input.text", "| Say it", "raw reply", "step 1 of p took")
    )
    assert "a-secret-key" not in done.err
