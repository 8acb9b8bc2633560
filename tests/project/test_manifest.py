import pytest

from skillpm.errors import SkillpmError
from skillpm.project.approvals import Approval
from skillpm.project.manifest import Entry, parse_manifest
from skillpm.project.manifest_edit import edited_manifest

WRITTEN = """\
# Our skills
agents = ["universal"]  # everyone

# Reviewed in March
[skills.alpha]
source = "acme/tools"  # the good one

# Needed by the docs team
[skills.gamma]
source   = 'acme/tools'
version = "^1"

[policy]
fail_on = "medium"
"""
APPROVAL = Approval("fetch-and-run", "SKILL.md", "sha256:" + "0" * 64)


def edited(text, agents=None, **entries):
    old = parse_manifest(text, "skills.toml")
    merged = {name: entry for name, entry in {**old.entries, **entries}.items() if entry}
    new = old._replace(entries=merged, agents=agents or old.agents)
    result = edited_manifest(text, old, new)
    assert parse_manifest(result, "skills.toml") == new
    return result


def test_a_new_entry_goes_in_name_order_above_the_next_ones_comment():
    added = '[skills.beta]\nsource = "acme/more"\n\n# Needed by'
    assert edited(WRITTEN, beta=Entry("beta", "acme/more")) == WRITTEN.replace("# Needed by", added)


def test_the_last_entry_stays_above_other_tables():
    added = '[skills.zeta]\nsource = "acme/more"\n\n[policy]'
    assert edited(WRITTEN, zeta=Entry("zeta", "acme/more")) == WRITTEN.replace("[policy]", added)


def test_removing_an_entry_keeps_the_comments_around_it():
    result = edited(WRITTEN, alpha=None)
    assert "alpha" not in result
    assert all(comment in result for comment in ("# Our skills", "# everyone", "# Needed by the docs team"))


def test_changing_one_key_leaves_the_other_lines_as_written():
    result = edited(WRITTEN, gamma=Entry("gamma", "acme/tools", version="^2"))
    assert result == WRITTEN.replace("^1", "^2")


def test_adding_and_removing_an_entry_gives_the_text_back():
    assert edited(edited(WRITTEN, beta=Entry("beta", "acme/more", allow=(APPROVAL,))), beta=None) == WRITTEN


def test_a_byte_order_mark_and_crlf_survive():
    def as_windows_saves(text):
        return "\ufeff" + text.replace("\n", "\r\n")

    beta = Entry("beta", "acme/more")
    assert edited(as_windows_saves(WRITTEN), beta=beta) == as_windows_saves(edited(WRITTEN, beta=beta))


@pytest.mark.parametrize(
    "text",
    [
        '[skills]\nalpha = { source = "acme/tools" }  # kept\n',
        'skills = { alpha = { source = "acme/tools" } }  # kept\n',
        '[skills]\nalpha.source = "acme/tools"  # kept',
        '[skills."Alpha"]  # kept\nsource = "acme/tools"',
        '[skills.alpha]\nsource = "acme/tools"  # kept\n\n[policy]\ndeny = [\n  "secret",\n]\n',
    ],
)
@pytest.mark.parametrize(
    "change",
    [
        {"beta": Entry("beta", "acme/more", agents=("cursor",))},
        {"alpha": Entry("alpha", "acme/tools", enabled=False, allow=(APPROVAL,))},
        {"agents": ("claude-code",)},
        {"数据": Entry("数据", "acme/more"), "a.b": Entry("a.b", "acme/more")},
    ],
)
def test_every_layout_of_toml_can_be_edited(text, change):
    assert "# kept" in edited(text, **change)


def test_a_reason_given_for_an_approval_survives_another_approval():
    text = edited("", alpha=Entry("alpha", "acme/tools", allow=(APPROVAL,))) + 'reason = "our installer"\n'
    both = (APPROVAL, APPROVAL._replace(file="run.sh"))
    assert 'reason = "our installer"' in edited(text, alpha=Entry("alpha", "acme/tools", allow=both))


def test_letter_case_and_spaces_read_as_the_clean_file():
    loose = 'agents = [" Claude-Code"]\n[skills.PDF]\nsource = " acme/tools "\npath = "./skills\\\\pdf/"\n'
    clean = 'agents = ["claude-code"]\n[skills.pdf]\nsource = "acme/tools"\npath = "skills/pdf"\n'
    assert parse_manifest(loose, "") == parse_manifest(clean, "")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[skills.a]\nsorce = "o/r"', "unknown key 'sorce'"),
        ("[skills.a]\nsource = 3", "must be text"),
        ('[skills."../a"]\nsource = "o/r"', "not a safe folder name"),
        ('[skills.a]\nsource = "o/r"\npath = "../x"', "leaves its folder"),
        ('[skills.a]\nsource = "o/r"\nref = "--upload-pack=x"', "`ref` is not"),
        ('[skills.a]\nsource = "o/r"\nref = "main"\nversion = "^1"', "both"),
        ('[skills.a]\nsource = "o/r"\n[skills.A]\nsource = "o/r"', "letter case"),
        ('agents = ["claud-code"]', "no agent"),
        ('agents = ["/etc"]', "not a folder of the project"),
        ('agents = ["./a/../../b"]', "not a folder of the project"),
        ('[policy]\nfail_on = "severe"', "must be one of"),
        ('[policy]\ndeny = ["netwrk"]', "unknown capability"),
        ("<<<<<<< HEAD\n=======\n>>>>>>> b\n", "merge markers"),
    ],
)
def test_bad_input_names_the_file_and_the_cause(text, cause):
    with pytest.raises(SkillpmError) as caught:
        parse_manifest(text, "skills.toml")
    assert "skills.toml" in caught.value.message
    assert cause in caught.value.message
