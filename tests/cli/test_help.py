import pytest

from skillpm.cli import output
from skillpm.cli.main import COMMANDS
from tests.support.files import skills


@pytest.mark.parametrize("name", COMMANDS)
def test_every_help_has_an_example(world, name):
    assert f"skill {name}" in world.run(name, "--help").out.partition("Example")[2]


def test_a_misspelt_command_gets_a_suggestion(world):
    assert "'install'" in world.run("instal", code=2).err


@pytest.mark.parametrize(
    ("typed", "completed"),
    [
        *(
            (f"skill {name} p", "plain,pdf")
            for name in ("remove", "audit", "info", "show", "doctor", "update --except")
        ),
        *((f"skill {name} --agent claude", "plain,claude-code") for name in ("add x", "doctor")),
        *(
            (f"skill {name} fetch-and", "plain,fetch-and-run")
            for name in ("add x --allow", "audit --explain")
        ),
        *((f"skill {name} ./s", "dir,./s") for name in ("add", "audit", "info", "show")),
    ],
)
def test_the_shell_completes_names(world, typed, completed):
    world.write(skills("pdf", under=".agents/skills"))
    variables = {"_SKILL_COMPLETE": "bash_complete", "COMP_WORDS": typed, "COMP_CWORD": typed.count(" ")}
    for name, value in variables.items():
        world.monkeypatch.setenv(name, str(value))
    assert world.run().out == f"{completed}\n"


@pytest.mark.parametrize("text", ["\x1b[2J", "a\n::error::b", "  ::set-output", "a ##[error]b", "\u202eexe"])
def test_a_skills_text_stays_text(capsys, text):
    output.line(text)
    printed = capsys.readouterr().out.removesuffix("\n")
    assert printed.isprintable()
    assert "##[" not in printed
    assert not printed.lstrip().startswith("::")
