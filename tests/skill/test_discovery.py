import json

import pytest

from skillpm.errors import SkillpmError
from skillpm.skill.discovery import NoSuchSkill, discover, select
from skillpm.skill.listing import LoadedListing
from tests.support.files import Link, skill_md, skills, tree_of


def listing_of(files):
    links = [path for path, content in files.items() if isinstance(content, Link)]
    return LoadedListing("acme/tools", "tools", tree_of(files), links)


def offered(files, base=""):
    return [skill.path for skill in discover(listing_of(files), base).skills]


def chosen(files, name):
    return [skill.path for skill in select(listing_of(files), "", [name])]


def copies(*folders):
    """Each with text of its own."""
    return {f"{folder}/pdf/SKILL.md": skill_md("pdf", folder) for folder in folders}


def test_a_root_skill_and_those_below_it_are_all_listed_and_selectable():
    files = {"SKILL.md": skill_md("root"), "beside/SKILL.md": skill_md("beside"), **skills("pdf")}
    assert offered(files) == ["beside", "skills/pdf", ""]
    assert [chosen(files, name) for name in ("root", "pdf", "beside")] == [[""], ["skills/pdf"], ["beside"]]


def test_the_copy_under_skills_wins_and_the_others_are_named():
    catalogue = discover(listing_of(copies("docs", "examples", "skills")))
    assert [skill.path for skill in catalogue.skills] == ["skills/pdf"]
    assert [path for path, _ in catalogue.passed_over] == ["docs/pdf", "examples/pdf"]


def test_the_order_of_preference_is_the_same_for_listing_and_choosing():
    order = ["skills/office", "plugin", "examples", ".agents/skills", ".claude/skills", ".other/skills"]
    for first, folder in enumerate(order):
        files = copies(*order[first:])
        assert offered(files) == chosen(files, "pdf") == [f"{folder}/pdf"]


def test_identical_copies_collapse_and_different_ones_need_a_path():
    assert offered(skills("pdf", under="a") | skills("pdf", under="b")) == ["a/pdf"]
    with pytest.raises(SkillpmError) as raised:
        chosen(copies("a", "b"), "pdf")
    assert raised.value.details == ("pdf: a/pdf, b/pdf",)
    assert chosen(copies("a", "b"), "b/pdf") == ["b/pdf"]


@pytest.mark.parametrize("folder", ["tests/cases", "src/Fixtures", "node_modules/x", "skills/pdf/assets"])
def test_fixtures_and_parts_are_passed_over_unless_chosen_by_path(folder):
    files = skills("pdf") | skills("inner", under=folder)
    assert offered(files) == ["skills/pdf"]
    with pytest.raises(NoSuchSkill) as raised:
        chosen(files, "inner")
    assert f"--skill ./{folder}/inner" in raised.value.details[0]
    assert chosen(files, f"./{folder}/inner") == offered(files, f"{folder}/inner") == [f"{folder}/inner"]


def test_a_skill_may_itself_be_called_test():
    assert offered(skills("test", "fixtures")) == ["skills/fixtures", "skills/test"]


@pytest.mark.parametrize(
    "name", ["PDF Tools", "pdf-tools", "Documents", "skills/documents/", "./skills/documents"]
)
def test_a_skill_is_chosen_by_name_folder_or_path(name):
    assert chosen({"skills/documents/SKILL.md": skill_md("PDF Tools"), **skills("x")}, name) == [
        "skills/documents"
    ]


def test_a_declared_name_comes_before_another_skills_folder():
    assert chosen({"a/SKILL.md": skill_md("b"), "b/SKILL.md": skill_md("c")}, "b") == ["a"]


@pytest.mark.parametrize(
    ("manifest", "content"),
    [
        ("plugin.json", {"skills": ["./tests/real"]}),
        ("marketplace.json", {"plugins": [{"source": "./tests", "skills": "./real"}]}),
    ],
)
def test_a_plugin_manifest_brings_back_what_would_be_passed_over(manifest, content):
    files = skills("real", "other", under="tests")
    assert offered(files | {f".claude-plugin/{manifest}": json.dumps(content)}) == ["tests/real"]
    for broken in ("{", "[]", '{"plugins": 3, "skills": [4, "../.."]}'):
        assert offered(files | {f".claude-plugin/{manifest}": broken}) == []


def test_other_tools_files_of_the_same_names_are_no_skills():
    files = {
        "a/skill.json": '{"id": 3}',
        "b/meta.yaml": "name: b",
        "c/meta.yaml": "name: c",
        "c/index.py": "",
    }
    assert offered(files) == ["c"]


def test_a_definition_may_be_a_link_inside_the_source():
    files = {"README.md": skill_md("pdf"), "a/SKILL.md": Link("../README.md"), "b/SKILL.md": Link("/etc/x")}
    assert offered(files) == ["a"]
