import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillpm.skill.model import read_skill, renamed
from skillpm.skill.paths import folder_name, path_problem
from tests.support.files import skill_md, tree_of

CLEAN = "---\nname: pdf\ndescription: Reads PDF files.\n---\nBody.\n"


def read(text):
    return read_skill(tree_of({"SKILL.md": text}), "folder", "skills/folder")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "  \n"),
        "\n" + CLEAN,
        CLEAN.removesuffix("\nBody.\n"),
        CLEAN.replace("pdf", '"pdf"'),
        CLEAN.replace("Reads PDF files.", ">-\n  Reads PDF\n  files."),
        CLEAN + "---\nname: other\n---\n",
    ],
)
def test_every_usual_way_of_writing_reads_the_same(text):
    skill = read(text)
    assert (skill.name, skill.description, skill.problem) == ("pdf", "Reads PDF files.", "")


def test_an_unquoted_colon_is_read_and_its_line_is_named():
    skill = read(skill_md("pdf", description="Use when: reading\n  or writing", extra="tags: [a, b]\n"))
    assert skill.fields == {"name": "pdf", "description": "Use when: reading or writing", "tags": ["a", "b"]}
    assert skill.problem.startswith("skills/folder/SKILL.md has invalid YAML on line 3")


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("Only a body.", "no frontmatter"),
        ("---\nname: pdf\n", "no frontmatter"),
        ("---\n---\n", "no description"),
        ("---\n- a list\n---\n", "invalid YAML"),
        ("---\nname: [a]\ndescription: {a: b}\n---\n", "no description"),
        ("---\nwhen: 2026-13-01\n---\n", "invalid YAML"),
        ("---\na: !!python/name:os.getcwd\n---\n", "invalid YAML"),
        ("---\na: &a [1]\nb: [" + "*a," * 99 + "]\n---\n", "aliases"),
        ("---\na: " + "[" * 999 + "]" * 999 + "\n---\n", "levels"),
        ("---\na: é\nb: \x1b[31m\n---\n", "line 3: the character U+001B"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
    ],
    ids=range(11),
)
def test_a_broken_definition_keeps_its_folders_name_and_says_why(text, problem):
    skill = read(text)
    assert skill.name == "folder" and problem in skill.problem


@pytest.mark.parametrize(
    ("text", "warning"),
    [("\ufeff" + CLEAN, "byte-order mark"), (CLEAN.replace("Reads", "Use: reads"), "invalid YAML")],
)
def test_add_installs_a_flawed_skill_as_it_is_and_warns(world, text, warning):
    world.write({"source/folder/SKILL.md": text})
    said = world.run("add", "./source", "--yes").err
    assert "SKILL.md" in said and warning in said
    assert world.installed("pdf") == {"SKILL.md": text.encode()}


@pytest.mark.parametrize(
    ("declared", "name"),
    [
        ("PDF Tools", "pdf-tools"),
        ("team:review/code", "team-review-code"),
        ("写作 助手", "写作-助手"),
        ("Cafe\u0301", "café"),
        ("NUL", "skill-nul"),
        ("--help", "help"),
        ("..", "unnamed-skill"),
    ],
)
def test_folder_names(declared, name):
    assert folder_name(declared) == name


@given(st.text())
def test_any_name_gives_one_safe_and_stable_folder(declared):
    name = folder_name(declared)
    assert "/" not in name and path_problem(name, windows=True) is None
    assert folder_name(name) == name


@given(st.lists(st.sampled_from(["name", "description", *":-[]{}&*!|>'\"#%\t\r\n a\0\ufeff", "\n---\n"])))
def test_any_frontmatter_is_read_without_an_error(pieces):
    skill = read("---\n" + "".join(pieces) + "\n---\n")
    assert skill.name and (skill.description or skill.problem)


@pytest.mark.parametrize("name", ["other", "123", "true"])
@pytest.mark.parametrize("text", [CLEAN, "\ufeff" + CLEAN.replace("\n", "\r\n"), CLEAN + "name: pdf\n"])
def test_renaming_changes_one_line(text, name):
    tree = renamed(tree_of({"SKILL.md": text}), name)
    assert read_skill(tree, "folder").fields["name"] == name
    lines = zip(text.encode().split(b"\n"), tree["SKILL.md"].read().split(b"\n"), strict=True)
    assert [number for number, (old, new) in enumerate(lines) if old != new] == [1]


@pytest.mark.parametrize("name", ["1.10", "007", "off", "2048", "2026-01-02"])
def test_a_name_that_yaml_would_convert_stays_as_written(name):
    assert read(CLEAN.replace("pdf", name)).name == name
