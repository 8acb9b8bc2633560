"""What a person is told: it must be true, and lead somewhere."""

from skillpm.cli import output
from tests.support.files import read_files, skill_md, skills


def test_answering_no_is_not_an_interruption(world):
    world.repo("acme/tools", skills("pdf"))
    world.monkeypatch.setattr("skillpm.cli.output.is_interactive", lambda: True)
    before = read_files(world.project)
    err = world.run("add", "acme/tools", "--agent", "universal", stdin="n\n", code=1).err
    assert err.endswith("Nothing was changed.\n")
    assert read_files(world.project) == before


def test_a_listed_skill_that_is_not_managed_is_not_called_absent(world):
    world.repo("acme/tools", skills("docx"))
    world.run("add", "acme/tools", "--yes")
    world.write(skills("pdf", under=".agents/skills"))
    for command in ("remove", "update", "disable", "diff"):
        assert ".agents/skills/pdf is not managed" in world.refuses(command, "pdf")
    (described,) = world.run("info", "pdf", "--json").json["skills"]
    assert described["source"] == str(world.project / ".agents/skills/pdf")


def test_a_conflict_in_both_files_names_the_one_to_mend_by_hand(world):
    markers = "<<<<<<< ours\n=======\n>>>>>>> theirs\n"
    world.write({"skills.toml": markers, "skills.lock": markers})
    assert "skills.toml has merge markers" in world.refuses("list")


def test_a_dependency_is_switched_with_the_skill_that_needs_it(world):
    world.repo(
        "acme/tools", skills("base") | {"skills/top/SKILL.md": skill_md("top", "[x](../base/SKILL.md)")}
    )
    world.run("add", "acme/tools@top", "--yes")
    for command in ("disable", "enable"):
        switched = world.run(command, "top", "--json").json["skills"]
        assert [skill["status"] for skill in switched] == [f"{command}d"] * 2


def test_removing_from_one_agent_names_the_others_of_its_folder(world):
    world.repo("acme/tools", skills("pdf"))
    world.run("add", "acme/tools", "--agent", "codex", "cursor", "claude-code", "--yes")
    assert "pdf leaves codex too" in world.run("remove", "pdf", "--agent", "cursor").err


def test_a_slip_in_the_short_form_of_a_name_gets_a_suggestion(world):
    assert "Did you mean 'claude-code'?" in world.refuses("add", "acme/tools", "--agent", "clade")


def test_a_skill_file_in_lower_case_is_installed_with_a_warning(world):
    world.repo("acme/tools", {"skills/pdf/skill.md": skill_md("pdf")})
    assert "is not named SKILL.md" in world.run("add", "acme/tools", "--yes").err


def test_help_is_also_a_word(world):
    assert world.run("help", "add").out == world.run("add", "--help").out


def test_columns_line_up_and_fit_with_wide_characters(capsys, monkeypatch):
    monkeypatch.setattr(output, "_terminal_width", lambda err: 27)
    output.table([("中文", "字" * 15), ("abc", "x" * 30)], header=("name", "about"))
    assert capsys.readouterr().out.splitlines() == [
        "Name  About",
        f"中文  {'字' * 10}…",
        f"abc   {'x' * 20}…",
    ]


def test_a_pipe_gets_utf_8_whatever_the_locale(world):
    world.write({"skills/pdf/SKILL.md": skill_md("pdf", "中文").encode()})
    world.monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    out, err = world.spawn("show", "./skills/pdf", encoding="utf-8").communicate()
    assert "中文" in out, err
