import pytest

from skillpm.audit.report import Severity
from skillpm.authoring.lint import overlap
from tests.authoring.checks import lint_files, rules_of
from tests.support.files import Executable, Link, skill_md

SHELL = "#!/bin/sh\necho hello\n"


def demo(body="Say hello.\n", files=(), **parts):
    return {
        f"demo/{path}": text
        for path, text in {"SKILL.md": skill_md("demo", body, **parts), **dict(files)}.items()
    }


@pytest.mark.parametrize(
    ("rule", "files"),
    [
        ("broken-link", demo("See [it](references/gone.md#top).")),
        ("broken-link", demo("![it][a]\n\n[a]: assets/gone.png")),
        ("broken-link", demo("See [it](../gone/SKILL.md).")),
        ("broken-link", demo("See [it](Guide.md).", {"guide.md": ""})),
        ("broken-link", demo(files={"data.csv": Link("gone.csv")})),
        ("missing-file", demo("Run `scripts/gone.py`.")),
        ("missing-file", demo("```sh\npython3 scripts/gone.py --all\n```")),
        ("missing-file", demo("Run `${CLAUDE_SKILL_DIR}/bin/gone.sh`.")),
        ("missing-file", demo("详见references/gone.md文件。")),
        ("vague-description", demo(description="Helps with stuff.")),
        ("vague-description", demo(description="A useful helper. Use when needed, for various tasks")),
        ("vague-description", demo(description="'TODO: say what it does and when to use it'")),
        ("vague-description", demo(description="一个有用的助手")),
        ("description-when", demo(description="Converts spreadsheets to charts.")),
        ("description-when", demo(description="把电子表格转换成图表。")),
        ("long-body", demo("line\n" * 501)),
        ("many-examples", demo("".join(f"### Example {n}: greet\n" for n in range(6)))),
        ("many-examples", demo("".join(f"**示例{n}**\n\n" for n in range(6)))),
        ("unused-reference", demo(files={"references/schema.md": ""})),
        ("unused-reference", demo(files={"references/表格.md": ""})),
        (
            "deep-reference",
            demo("[a](references/a.md)", {"references/a.md": "[b](b.md)", "references/b.md": ""}),
        ),
        ("script-not-executable", demo("```\n./scripts/go.sh\n```", {"scripts/go.sh": SHELL})),
        (
            "script-not-executable",
            demo("Run `scripts/go.py`.", {"scripts/go.py": "#!/usr/bin/env python3\n"}),
        ),
        ("undeclared-dependency", demo("For user requests.", {"scripts/a.py": "import os, requests\n"})),
        ("undeclared-dependency", demo(files={"scripts/a.mjs": "import { a } from '@scope/thing/sub';\n"})),
        ("absolute-path", demo("Read /Users/alice/notes/today.md.")),
        ("absolute-path", demo(files={"scripts/a.py": "open('C:\\\\Users\\\\wei\\\\a.txt')"})),
    ],
)
def test_each_rule_matches(tmp_path, rule, files):
    assert rules_of(tmp_path, files) == [rule]


@pytest.mark.parametrize(
    "files",
    [
        demo("[a](https://a.invalid/b.md) [b](#top) [c](URL) [d]({name}.md) [e](/docs/a.md) <me@a.invalid>"),
        demo("`[a](gone.md)`\n\n```md\n[a](gone.md)\n```"),
        demo("[a](references/my%20page.md) [b](references/)", {"references/my page.md": ""}),
        {**demo("[a](../notes/a.md) and `scripts/build.sh`"), "notes/a.md": "", "scripts/build.sh": ""},
        {**demo("See a-b and its references/c.md."), "a-b/references/c.md": ""},
        demo(
            "Use `scripts/a.py --all`.\n```\npython3 scripts/a.py\n```", {"scripts/a.py": "#!/bin/python\n"}
        ),
        demo("Ready-to-run: `scripts/a.py`", {"scripts/a.py": "#!/bin/python\n"}),
        demo("```\nuv run python \\\n  scripts/a.py --all\n```", {"scripts/a.py": "#!/bin/python\n"}),
        demo("Both commands call `scripts/_shared.py`.", {"scripts/_shared.py": "#!/bin/python\n"}),
        demo("Report it as `scripts/tool.py:15`."),
        demo("Rules start with `query-`.", {"references/query-plans.md": ""}),
        demo("Create `scripts/build.sh`.\n\nThen run `scripts/build.sh`."),
        demo("```\ngit clone https://a.invalid/b\ncd b\npython scripts/train.py\n```"),
        demo("Run `scripts/<name>.py`, `scripts/*.sh` or `$OTHER_SKILL_DIR/scripts/a.py`."),
        demo(description="把电子表格转换成图表。当用户需要数据可视化时使用。"),
        demo(description="Converts spreadsheets to charts.", extra="when_to_use: Asked for a chart\n"),
        demo(description="Deploy", extra="disable-model-invocation: true\n"),
        demo(description="Convierte hojas de cálculo en gráficos para informes."),
        demo("line\n" * 500),
        demo("```\n" + "# Example 1\nExample 2\n" * 9 + "```"),
        demo("See `references/rules/{id}.md`.", {"references/rules/a1.md": "", "references/README.md": ""}),
        demo("详见references/表格.md。", {"references/表格.md": ""}),
        demo("`scripts/a.py`", {"scripts/a.py": "open('references/b.json')", "references/b.json": ""}),
        demo("Run `./scripts/go.sh`.", {"scripts/go.sh": Executable(SHELL)}),
        demo("Run `bash scripts/go.sh`.", {"scripts/go.sh": SHELL + ". ./lib.sh\n", "scripts/lib.sh": SHELL}),
        demo(files={"scripts/a.py": "import yaml, b\n", "scripts/b.py": "", "requirements.txt": "PyYAML\n"}),
        demo("Needs `pip install python-docx`.", {"scripts/a.py": "import docx\n"}),
        demo(
            files={"scripts/a.py": "try:\n    import rich\nexcept ImportError:\n    x = '''\nimport b\n'''\n"}
        ),
        demo(files={"scripts/a.py": "# /// script\n# dependencies = ['pillow']\n# ///\nimport PIL\n"}),
        demo(files={"a.js": "const fs = require('fs')\nimport y from 'yaml'", "package.json": '{"yaml": 1}'}),
        demo("See /Users/you/a, /home/username/b, /home/$USER/c and https://a.invalid/home/news/d."),
    ],
)
def test_near_misses(tmp_path, files):
    assert rules_of(tmp_path, files) == []


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_lines_count_the_frontmatter_and_wide_characters(tmp_path, end):
    files = demo("中文\n\n[a](references/a.md) [b](gone.md)\n", {"references/a.md": "é\n\n[c](gone.md)\n"})
    found = lint_files(tmp_path, {path: text.replace("\n", end) for path, text in files.items()})
    assert [(one.file, one.line, one.severity) for one in found] == [
        ("SKILL.md", 7, Severity.HIGH),
        ("references/a.md", 3, Severity.MEDIUM),
    ]


def test_fix_sets_the_execute_bit(tmp_path):
    assert rules_of(tmp_path, demo("Run `./scripts/go.sh`.", {"scripts/go.sh": SHELL}), fix=True) == []
    assert (tmp_path / "demo/scripts/go.sh").stat().st_mode & 0o777 == 0o755


def test_a_skill_inside_another_answers_for_its_own_files(tmp_path):
    files = demo(
        files={"references/inner/SKILL.md": skill_md("inner"), "references/inner/a.md": "[a](gone.md)"}
    )
    assert rules_of(tmp_path, files) == []


@pytest.mark.parametrize(
    ("other", "body", "severities"),
    [
        ("plugins/demo", "Another.", [Severity.HIGH]),
        ("more/demo", "Say hello.\n", [Severity.MEDIUM]),
        ("plugins/demo", "Say hello.\n", []),
        (".claude/skills/demo", "Another.", []),
        ("tests/fixtures/demo", "Another.", []),
    ],
)
def test_duplicate_names(tmp_path, other, body, severities):
    found = lint_files(
        tmp_path, {"skills/demo/SKILL.md": skill_md("demo"), f"{other}/SKILL.md": skill_md("demo", body)}
    )
    assert [(one.rule, one.severity) for one in found] == [("duplicate-name", level) for level in severities]


PDF = "Extract text and tables from PDF files. Use when the user wants to read a PDF document."
PDF_REWORDED = "Reads tables and text in PDF documents. Use when given PDF files."
REVIEW = "审查代码变更并指出缺陷。当用户要求代码审查时使用。"


@pytest.mark.parametrize(
    ("compete", "skills"),
    [
        (True, {"pdf-reader": PDF, "pdf-extractor": PDF_REWORDED}),
        (True, {"one": REVIEW, "two": "审查代码变更，指出缺陷和风险。当需要代码审查时使用。"}),
        (False, {"pdf-reader": PDF, "word-reader": PDF.replace("PDF", "word")}),
        (False, {"one": PDF, "two": PDF.replace("PDF", "Word")}),
        (False, {"one-pdf": PDF, "two": f"{PDF} For scans, see one-pdf."}),
        (False, {"one": PDF, "two": "Fill in and sign PDF forms. Use when the user has a form to complete."}),
        (False, {"one": REVIEW, "two": "生成每周工作总结。当用户要求写周报时使用。"}),
    ],
)
def test_overlap(tmp_path, compete, skills):
    files = {f"{name}/SKILL.md": skill_md(name, description=text) for name, text in skills.items()}
    assert rules_of(tmp_path, files) == ["overlap"] * compete


def test_rivals_are_found_far_apart_among_many():
    entries = [overlap.Entry(f"s{n}", f"Read PDF files, a{n}x b{n}x c{n}x d{n}x e{n}x") for n in range(500)]
    entries = [overlap.Entry("first", PDF), *entries, overlap.Entry("last", f"{PDF} Quickly.")]
    assert [found[:2] for found in overlap.overlaps(entries)] == [(501, 0)]


def test_a_reference_that_another_skill_names_is_used(tmp_path):
    files = demo(files={"references/shared.md": "", "references/idle.md": ""})
    other = skill_md(
        "other", "Read ../demo/references/shared.md.\n", "Bakes bread. Use when flour is at hand."
    )
    found = lint_files(tmp_path, {**files, "other/SKILL.md": other})
    assert [(one.rule, one.file) for one in found] == [("unused-reference", "references/idle.md")]
