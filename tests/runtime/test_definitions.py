import json
import subprocess
import sys

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillpm.runtime.definitions import RULES, definition_findings
from skillpm.runtime.formats.fields import Fields
from skillpm.runtime.formats.parameters import InvalidArguments, bind, input_schema, read_parameters
from skillpm.runtime.scaffold import scaffold
from skillpm.runtime.schemas import tool_schemas
from skillpm.skill.model import Kind, read_skill
from tests.support.files import skill_md, tree_of

HEAD = "name: a\ndescription: b\n"
STEP = "execute:\n  - {type: prompt, template: hi}\n"
CODE = "from ponytail import Skill\nclass A(Skill):\n    name = 'a'\n    def run(self, ctx): pass\n"
VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-3, 3)
    | st.sampled_from([1.5, "", "a", "prompt", "shell", "{{x}}"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(
            st.sampled_from(
                ["type", "name", "command", "template", "chunk", "inputs", "enum", "default", "items"]
            ),
            inner,
            max_size=4,
        )
    ),
    max_leaves=8,
)


def found(files):
    return [(finding.rule, finding.file, finding.line) for finding in definition_findings(tree_of(files))]


@pytest.mark.parametrize(
    ("text", "rule", "line"),
    [
        ("name: a\n" + STEP, "definition-invalid", 1),
        (HEAD + "execute: []\n", "definition-invalid", 3),
        (HEAD + "execute: [\n", "definition-invalid", 1),
        (HEAD + STEP + "timeout: soon\n", "definition-invalid", 5),
        (HEAD + STEP + "injectMode: middle\n", "definition-invalid", 5),
        (HEAD + STEP + "temprature: 1\n", "definition-unknown-field", 5),
        (HEAD + STEP + "  - {type: python}\n", "definition-invalid", 5),
        (
            HEAD + STEP + "  - type: prompt\n    template: '{{shell_output}}'\n",
            "pipeline-unknown-variable",
            6,
        ),
        (
            HEAD + STEP + "  - {type: prompt, template: '{{x}}', output_var: x}\n",
            "pipeline-unknown-variable",
            5,
        ),
        (HEAD + STEP + "  - {type: shell, command: 'eval {{git_diff}}'}\n", "pipeline-unsafe-value", 5),
        (HEAD + STEP + "  - {type: skill, skill: b, inputs: {confirmed: true}}\n", "definition-invalid", 5),
        (HEAD + STEP + "inputs:\n  - {name: n, type: integer, default: one}\n", "definition-invalid", 6),
    ],
)
def test_a_pipelines_fault_has_its_rule_and_line(text, rule, line):
    assert found({"skill.yaml": text}) == [(rule, "skill.yaml", line)]
    assert rule in [known.id for known in RULES]


def test_lines_are_found_in_json_with_tabs():
    text = json.dumps({"name": "a", "description": "b", "execute": [{"type": "prompt"}]}, indent="\t")
    assert found({"skill.json": text}) == [("definition-invalid", "skill.json", 5)]


@pytest.mark.parametrize(
    ("meta", "code", "line"),
    [
        ("", CODE.replace("'a'", "'b'"), 2),
        ("", CODE.replace("def run", "def walk"), 2),
        ("", CODE + "def (", 5),
        ("", "", 1),
        ("parameters: [{name: who}]", CODE, 4),
    ],
)
def test_code_that_cannot_be_the_function_is_reported(meta, code, line):
    assert found({"meta.yaml": HEAD + meta, "index.py": code}) == [("function-code", "index.py", line)]


@given(
    st.dictionaries(st.sampled_from(["execute", "inputs", "parameters", "trigger", "env", "retry"]), VALUES)
)
def test_any_content_gives_findings_and_no_crash(fields):
    text = json.dumps({"name": "a", **fields})
    for files in ({"skill.json": text}, {"meta.yaml": text, "index.py": CODE}):
        assert "`description` is missing" in [
            finding.message for finding in definition_findings(tree_of(files))
        ]


@given(VALUES, st.sampled_from(["string", "integer", "number", "boolean", "array", "object"]))
def test_arguments_are_judged_as_json_schema_judges_them(value, kind):
    declared = {
        "p": [{"name": "x", "type": kind, "minimum": -1, "items": {"type": "integer"}, "required": True}]
    }
    parameters = read_parameters(Fields(declared, []), "p", "string")
    try:
        accepted = not bind("a", parameters, {"x": value})[1]
    except InvalidArguments:
        accepted = False
    assert accepted == jsonschema.Draft202012Validator(input_schema(parameters)).is_valid({"x": value})


@pytest.mark.parametrize("kind", [Kind.PIPELINE, Kind.FUNCTION])
@pytest.mark.parametrize("name", ["my_tool", "no", "2fa", "résumé"])
def test_a_scaffold_has_no_findings(kind, name):
    files = scaffold(kind, name)
    assert found(files) == []
    assert read_skill(tree_of(files), "other").name == name


def test_tool_schemas_hide_confirmed_and_what_cannot_be_called():
    meta = (
        "when_to_use: [on Mondays]\nparameters: [{name: confirmed}, {name: n, type: integer, required: true}]"
    )
    trees = [
        {"meta.yaml": HEAD + meta, "index.py": CODE},
        {"meta.yaml": "name: 'off'\ndescription: b\nenabled: false", "index.py": CODE},
        {"skill.yaml": "name: broken\nexecute: 1"},
        {"SKILL.md": skill_md("写作")},
    ]
    first, second = tool_schemas(read_skill(tree_of(files), "x") for files in trees)
    parameters = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
    function = {"name": "a", "description": "b\nWhen to use: on Mondays", "parameters": parameters}
    assert first == {"type": "function", "function": function}
    assert second["function"]["name"].isascii()


def test_skill_is_imported_only_when_asked_for_and_ponytail_is_no_package():
    code = (
        "import sys, importlib.util, skillpm; assert 'skillpm.runtime' not in sys.modules;"
        "from skillpm import Skill; assert importlib.util.find_spec('ponytail') is None;"
        "print(Skill.__name__)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "Skill\n"
