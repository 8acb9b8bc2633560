import json
import os
import pty
from datetime import date

import pytest

from tests.runtime.builders import BLOCKED, SKILLS, eraser, function, pipeline, shell
from tests.runtime.stand_in import Calls
from tests.support.files import skill_md

GUIDE = {
    f"{SKILLS}/guide/SKILL.md": skill_md("guide", "Use notes.md.\n"),
    f"{SKILLS}/guide/notes.md": "The notes.",
    f"{SKILLS}/guide/scripts/mark.sh": 'echo "$1" > marked; echo finished',
    "private.txt": "Not the skill's.",
}
GREET = function(
    "greet",
    "open('calls', 'a').write('x'); return {'hello': given['who']}",
    when_to_use="someone arrives",
    parameters=[{"name": "who", "required": True}],
)


def in_a_terminal(world, typed, *arguments):
    """The exit code and the screen."""
    ours, theirs = pty.openpty()
    with world.spawn(*arguments, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        os.write(ours, typed.encode())
        screen = b""
        try:
            while chunk := os.read(ours, 4096):
                screen += chunk
        except OSError:
            pass  # Linux reports the closed end as an error.
    os.close(ours)
    return process.returncode, screen.decode()


def test_instructions_give_the_body_first_and_files_on_demand(world, model):
    world.write(GUIDE)
    model.say(Calls("read_file", {"path": "./notes.md"}), "Read.")
    assert world.run("run", "guide", "help", "me").out == "Read.\n"
    assert "Use notes.md." in model.requests[0]["messages"][0]["content"]
    assert "The notes." not in json.dumps(model.requests[0])
    assert model.prompts == ["help me", "The notes."]


@pytest.mark.parametrize("path", ["../../../private.txt", "{project}/private.txt"])
def test_no_file_outside_the_skill_can_be_read(world, model, path):
    world.write(GUIDE)
    model.say(Calls("read_file", {"path": path.format(project=world.project)}), "Sorry.")
    world.run("run", "guide", "help")
    assert "has no file" in model.prompts[1]


def test_a_script_runs_only_with_consent(world, model):
    world.write(GUIDE)
    call = Calls("run_script", {"path": "scripts/mark.sh", "arguments": ["a b; c"]})
    model.say(call, call, "Ran.")
    assert "Run scripts/mark.sh 'a b; c'?" in world.run("run", "guide", "go", code=2).err
    assert not (world.project / "marked").exists()
    world.run("run", "guide", "go", "--yes")
    assert (world.project / "marked").read_text() == "a b; c\n"
    assert json.loads(model.prompts[-1]) == {"exit_code": 0, "stdout": "finished\n", "stderr": ""}


def test_a_script_that_changed_after_the_audit_does_not_run(world, model):
    def edit_then_call(_):
        world.write({f"{SKILLS}/guide/scripts/mark.sh": "touch marked"})
        return Calls("run_script", {"path": "scripts/mark.sh"})

    world.write(GUIDE)
    model.say(edit_then_call, "Sorry.")
    world.run("run", "guide", "go", "--yes")
    assert "changed since it was audited" in model.prompts[1]
    assert not (world.project / "marked").exists()


def test_ask_offers_usable_skills_with_the_date_and_runs_the_chosen_one(world, model):
    world.write(GREET | GUIDE | pipeline("bad", shell(BLOCKED)) | function("idle", "pass", enabled=False))
    model.say(Calls("greet", {"who": "Ada"}), "Greeted.")
    done = world.run("run", "--ask", "Ada is here", "--json").json
    tools = {tool["function"]["name"]: tool["function"] for tool in model.requests[0]["tools"]}
    assert tools.keys() == {"greet", "guide"}
    assert "someone arrives" in tools["greet"]["description"]
    assert str(date.today()) in model.requests[0]["messages"][0]["content"]
    call = {"tool": "greet", "arguments": {"who": "Ada"}, "status": "ok", "result": {"hello": "Ada"}}
    assert done == {"status": "ok", "result": "Greeted.", "calls": [call]}


def test_the_model_can_correct_its_arguments_but_not_repeat_a_call(world, model):
    world.write(GREET)
    model.say(Calls("greet", "{who"), Calls("greet", {"who": 1}), Calls("greet", {"who": "Ada"}))
    assert world.run("run", "--ask", "Hi").json == {"hello": "Ada"}
    assert "not a JSON object" in model.prompts[1]
    assert "must be of type string" in model.prompts[2]
    assert (world.project / "calls").read_text() == "x"


@pytest.mark.parametrize(
    ("call", "cause"), [(Calls("greet", {}), "more information"), (Calls("x", {}), "not offered")]
)
def test_the_models_words_do_not_hide_that_nothing_was_done(world, model, call, cause):
    world.write(GREET)
    model.say(call, "All done!")
    assert cause in world.run("run", "--ask", "Hi", code=2).err


def test_a_model_neither_sees_nor_sets_confirmed(world, model):
    world.write(eraser())
    model.say(Calls("erase", {"what": "all", "confirmed": True}))
    assert "Erase all?" in world.run("run", "--ask", "Erase it", code=2).err
    assert "confirmed" not in json.dumps(model.requests)
    assert not (world.project / "erased").exists()


def test_a_models_value_is_never_read_as_a_file(world, model):
    world.write(
        GUIDE | pipeline("echo", shell("echo {{input.text}}"), inputs=[{"name": "text", "type": "text"}])
    )
    model.say(Calls("echo", {"text": "private.txt"}), Calls("echo", {"text": "@private.txt"}), "Done.")
    world.run("run", "--ask", "Hi")
    assert model.prompts[1:] == ["private.txt", "@private.txt"]


def test_a_terminal_asks_for_inputs_and_confirmation_and_takes_follow_ups(world, model):
    world.write(eraser())
    model.say("Because you asked.")
    code, screen = in_a_terminal(world, "notes\ny\nWhy?\n\n", "run", "erase")
    assert code == 0
    assert "Erase notes?" in screen
    assert "Because you asked." in screen
    assert [message["content"] for message in model.requests[0]["messages"][-2:]] == [
        '{"erased": "notes"}',
        "Why?",
    ]


def test_a_terminal_asks_for_the_details_that_a_function_finds_missing(world):
    lacking = {"status": "need_more_info", "missing_params": ["day"], "message": "Which weekday?"}
    body = f"return given['what'] + ' on Monday' if given.get('day') == 'Mon' else {lacking}"
    world.write(function("book", body, parameters=[{"name": "what"}, {"name": "day"}]))
    code, screen = in_a_terminal(world, "Sun\nMon\n", "run", "book", "Dentist")
    assert (code, screen.count("Which weekday?")) == (0, 2)
    assert "Dentist on Monday" in screen
    assert world.run("run", "book", "Dentist", code=2).json == lacking


def test_a_no_in_the_terminal_does_nothing(world):
    world.write(eraser())
    assert in_a_terminal(world, "n\n", "run", "erase", "notes")[0] == 1
    assert not (world.project / "erased").exists()
