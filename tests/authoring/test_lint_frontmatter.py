import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from skillpm.audit.report import Severity
from skillpm.authoring.lint.fixes import repaired
from skillpm.skill.frontmatter import parse_document
from tests.authoring.checks import lint_files, rules_of
from tests.support.files import Link, read_files, skill_md

GOOD = skill_md("demo")
WHY = "Greets people. Use when asked to greet."


def demo(extra):
    return skill_md("demo", extra=extra)


@pytest.mark.parametrize(
    ("text", "rule", "line"),
    [
        ("# Demo\n", "frontmatter-missing", 1),
        ("", "frontmatter-missing", 1),
        ("---\nname: demo\n", "frontmatter-missing", 1),
        (GOOD.replace("---", "---js", 1), "frontmatter-missing", 1),
        ("\ufeff" + GOOD, "frontmatter-start", 1),
        ("\n" + GOOD, "frontmatter-start", 1),
        (GOOD.encode("utf-16"), "unreadable-skill", 1),
        (GOOD.encode() + b"caf\xe9", "unreadable-skill", 6),
        (skill_md("demo", description="Greets people. Use when: asked"), "invalid-yaml", 3),
        (demo("license: a\nlicense: b\n"), "invalid-yaml", 5),
        (f"---\ndescription: {WHY}\n---\n", "missing-field", 1),
        ("---\nname: demo\ndescription: ' '\n---\n", "missing-field", 3),
        (skill_md("demo", description="[a, b]"), "field-type", 3),
        (demo("metadata: text\n"), "field-type", 4),
        (demo("allowed-tools: {a: b}\n"), "field-type", 4),
        (demo("compatibility:\n"), "field-type", 4),
        (skill_md("demo", description=WHY.ljust(1025, "x")), "field-length", 3),
        (demo(f"compatibility: {'x' * 501}\n"), "field-length", 4),
        (skill_md("other"), "name-mismatch", 2),
        (demo("allowed_tools: Read\n"), "unknown-field", 4),
    ],
)
def test_errors(tmp_path, text, rule, line):
    [found] = lint_files(tmp_path, {"demo/SKILL.md": text})
    assert (found.rule, found.line, found.severity) == (rule, line, Severity.HIGH)


@pytest.mark.parametrize("name", ["Demo", "a_b", "a--b", "-a", "a-", "a b", "a.b"])
def test_forbidden_names(tmp_path, name):
    assert rules_of(tmp_path, {f"{name}/SKILL.md": skill_md(f'"{name}"')}) == ["invalid-name"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("demo", GOOD.replace("\n", "\r\n")),
        ("demo", skill_md("demo", description=WHY.ljust(1024, "x"))),
        ("demo", demo("license: MIT\nallowed-tools:\n  - Read\nmetadata:\n  version: 1.0\n")),
        ("a" * 64, skill_md("a" * 64)),
        ("翻译", skill_md("翻译", description="把技术文档翻译成中文。当用户要求翻译时使用。")),
        ("cafe\u0301", skill_md("caf\u00e9")),
    ],
)
def test_what_the_spec_allows_passes_strictly(tmp_path, name, text):
    assert rules_of(tmp_path, {f"{name}/SKILL.md": text}, strict=True) == []


@pytest.mark.parametrize(
    ("extra", "rule"),
    [
        ("when_to_use: Always\n", "agent-field"),
        ("version: 1.0.0\n", "agent-field"),
        ("argument-hint: FILE\n", "agent-field"),
        ("hooks:\n  Stop: a\n", "agent-field"),
        ("allowed-tools: [Read]\n", "strict-yaml"),
        ("license: &a MIT\n", "strict-yaml"),
        ('metadata: {"openclaw": {"emoji": "x"}}\n', "strict-yaml"),
        ("metadata:\n  openclaw:\n    a: b\n  hermes:\n      a: b\n", "strict-yaml"),
    ],
)
def test_only_strict_refuses_what_agents_accept(tmp_path, extra, rule):
    assert rules_of(tmp_path, {"demo/SKILL.md": demo(extra)}) == []
    assert rules_of(tmp_path, {}, strict=True) == [rule]


def test_a_misspelt_field_gets_a_suggestion(tmp_path):
    [found] = lint_files(tmp_path, {"demo/SKILL.md": demo("licence: MIT\n")})
    assert "Did you mean 'license'?" in found.message


def test_a_lower_case_file_name(tmp_path):
    assert rules_of(tmp_path, {"demo/skill.md": GOOD}) == ["file-name"]


def test_a_comment_that_cuts_the_description(tmp_path):
    files = {"demo/SKILL.md": skill_md("demo", description=f"{WHY} Posts to #general too.")}
    assert rules_of(tmp_path, files) == ["cut-description"]
    assert rules_of(tmp_path, {"demo/SKILL.md": skill_md("demo", description=f"{WHY} In C#. # note")}) == []


def test_a_skill_that_cannot_be_read_hides_no_other(tmp_path):
    files = {"a/SKILL.md": Link("nowhere"), "b/SKILL.md": skill_md("b"), "b/x\n": "", "c/SKILL.md": "no"}
    assert rules_of(tmp_path, files) == ["frontmatter-missing", "unreadable-skill", "unreadable-skill"]


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("\ufeff\n" + GOOD, GOOD),
        (skill_md("Demo"), GOOD),
        (GOOD.replace("name: demo\n", ""), GOOD),
        (
            skill_md("demo", description=f"{WHY} As in: hi  "),
            skill_md("demo", description=f'"{WHY} As in: hi"  '),
        ),
        (
            skill_md("demo", description=f'{WHY} Say: "it\'s\n  C:\\ me"', extra="# kept\n", body="a: b  \t"),
            skill_md(
                "demo", description=f"'{WHY} Say: \"it''s\n  C:\\ me\"'", extra="# kept\n", body="a: b  \t"
            ),
        ),
    ],
)
def test_fix_changes_no_other_byte(tmp_path, before, after, end):
    assert rules_of(tmp_path, {"demo/SKILL.md": before.replace("\n", end)}) != []
    (tmp_path / "demo/SKILL.md").chmod(0o640)
    assert rules_of(tmp_path, {}, fix=True) == []
    assert read_files(tmp_path) == {"demo/SKILL.md": after.replace("\n", end).encode()}
    assert (tmp_path / "demo/SKILL.md").stat().st_mode & 0o777 == 0o640


def test_fix_quotes_a_name_that_yaml_reads_as_a_number(tmp_path):
    assert rules_of(tmp_path, {"2048/SKILL.md": skill_md("2048")}, fix=True) == []
    assert (tmp_path / "2048/SKILL.md").read_text() == skill_md('"2048"')


@pytest.mark.parametrize(
    "text",
    [skill_md("other"), "# No frontmatter\n", demo("license: MIT\n  author: me\n"), GOOD.encode("utf-16")],
)
def test_fix_leaves_the_authors_decisions(tmp_path, text):
    found = rules_of(tmp_path, {"demo/SKILL.md": text})
    before = read_files(tmp_path)
    assert rules_of(tmp_path, {}, fix=True) == found != []
    assert read_files(tmp_path) == before


def test_fix_leaves_an_ignored_rule(tmp_path):
    lint_files(
        tmp_path, {"demo/SKILL.md": "\ufeff" + skill_md("Demo")}, fix=True, ignored={"frontmatter-start"}
    )
    assert read_files(tmp_path) == {"demo/SKILL.md": ("\ufeff" + GOOD).encode()}


@given(st.text("ab :'\"\\[]{},*`é中", max_size=30))
def test_a_quoted_description_keeps_its_text(rest):
    description = f"Use when: {rest}".strip()
    data, repairs = repaired("SKILL.md", skill_md("demo", description=description).encode(), "demo")
    document = parse_document(data.decode())
    assert (document.error, document.fields["description"], len(repairs)) == (None, description, 1)
    assert repaired("SKILL.md", data, "demo") == (data, [])


PIECES = [
    "---\n",
    "name: ",
    "description: ",
    "metadata:\n",
    "  ",
    "? ",
    "- ",
    "[",
    "](",
    ")",
    "\n",
    "\r",
    "```",
]
PIECES += [
    "&a ",
    "*a",
    "!!set ",
    "<<: ",
    "scripts/a.py",
    "../",
    "\0",
    "%00",
    "é",
    "#",
    "`",
    "\u2028",
    "~",
    "{",
]


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(*[st.lists(st.sampled_from(PIECES), max_size=14).map("".join)] * 2)
def test_any_text_gives_findings_on_its_own_lines(tmp_path, fields, body):
    text = f"---\n{fields}\n---\n{body}"
    for found in lint_files(tmp_path, {"demo/SKILL.md": text}, strict=True):
        assert 1 <= found.line <= len(text.splitlines()) + 1
