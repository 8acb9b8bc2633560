import json
import shlex

import pytest

from skillpm.skill.model import read_skill
from skillpm.skill.needs import Needs, missing, needs_of
from tests.support.files import Executable, skill_md, tree_of, write_files


def needs(files=(), **parts):
    tree = tree_of({"SKILL.md": skill_md("demo", **parts), **dict(files)})
    return needs_of(read_skill(tree, "demo"), tree)


@pytest.fixture
def programs(world):
    """A PATH of one folder, inside a virtual environment that has no packages yet."""
    write_files(world.root, {"env/pyvenv.cfg": "", "env/bin/python3": Executable("")})
    world.monkeypatch.setenv("PATH", str(world.root / "env/bin"))
    return world.root / "env/bin"


def test_a_plain_skill_needs_nothing():
    assert needs() == Needs()
    assert missing(Needs()) == []


@pytest.mark.parametrize("key", ["openclaw", "clawdbot", "clawdis"])
def test_declarations_under_each_alias(key):
    requires = {"skills": ["b", "a"], "bins": ["jq"], "anyBins": ["bun", "npx"], "env": ["API_KEY"]}
    found = needs(extra=f"depends_on: [a]\nmetadata: {json.dumps({key: {'requires': requires}})}\n")
    assert found == Needs(("a", "b"), (), ("jq",), ("bun", "npx"), ("API_KEY",))


@pytest.mark.parametrize(
    "extra",
    [
        "metadata: text\n",
        "metadata: {openclaw: [1]}\n",
        "metadata: {openclaw: {requires: 3, install: [1, {kind: [a]}]}}\n",
        "depends_on: [{a: b}, 3, '']\n",
        "metadata: {openclaw: {requires: {bins: ['--help', 'a; b'], env: ['A B=$(c)']}}}\n",
    ],
)
def test_wrong_shapes_are_passed_over(extra):
    assert needs(extra=extra) == Needs()


def test_siblings_are_resolved_from_the_file_that_mentions_them():
    found = needs(
        {
            "references/more.md": "[in](../scripts/a.py)\n[out](../../style/guide.md#top)\n"
            "`{baseDir}/../tools/run.sh`",
            "logo.png": b"\0../../binary/x",
        },
        body="Read `../shared/SKILL.md`, then ../shared/SKILL.md.\nSee .../elided and ../../docs/a.md or ../",
    )
    assert [(*sibling, sibling.folder) for sibling in found.siblings] == [
        ("../shared/SKILL.md", "SKILL.md", 5, "shared"),
        ("../../docs/a.md", "SKILL.md", 6, ""),
        ("../style/guide.md", "references/more.md", 2, "style"),
        ("../tools/run.sh", "references/more.md", 3, "tools"),
    ]


def test_packages_come_from_the_skills_own_manifests():
    found = needs(
        {
            "requirements.txt": "\ufeff# a\r\nrich>=13  # b\r\n-r more.txt\r\nhttpx \\\r\n --hash=a\r\n",
            "pyproject.toml": '[project]\ndependencies = ["lxml[html]"]\n',
            "scripts/package.json": '{"dependencies": {"sharp": "^1"}, "devDependencies": {"jest": "1"}}',
            "assets/app/package.json": '{"dependencies": {"react": "19"}}',
            "package.json": "{not json",
        }
    )
    assert [package.requirement for package in found.python_packages] == ["lxml[html]", "rich>=13", "httpx"]
    assert found.npm_packages == (("sharp", "sharp@^1", "scripts/package.json"),)


def test_missing_programs_and_variables_come_with_commands(world, programs):
    extension = {
        "requires": {"bins": ["here", "jq", "tsc"], "anyBins": ["nope", "here"], "env": ["SET", "UNSET"]},
        "install": [{"kind": "node", "package": "typescript", "bins": ["tsc"]}],
    }
    write_files(programs, {"here": Executable(""), "apt-get": Executable("")})
    world.monkeypatch.setenv("SET", "1")
    lacking = missing(needs(extra=f"metadata: {json.dumps({'openclaw': extension})}\n"))
    assert [(one.name, shlex.split(one.command, comments=True)) for one in lacking] == [
        ("jq", ["sudo", "apt-get", "install", "jq"]),
        ("tsc", ["npm", "install", "--global", "typescript"]),
        ("UNSET", ["export", "UNSET=VALUE"]),
    ]
    assert [one.name for one in missing(Needs(any_programs=("a", "b")))] == ["a or b"]


def test_python_packages_are_sought_where_the_agents_python_looks(programs):
    site = programs.parent / "lib/python3.12/site-packages"
    write_files(site, {f"{n}-1.0.dist-info/METADATA": f"Name: {n}\nVersion: 1.0\n" for n in ("a_b", "old")})
    found = needs({"requirements.txt": "A-B>=1\nold>=2\nclick\nother; sys_platform == 'none'\n"})
    assert [one.command for one in missing(found)] == [
        "python3 -m pip install 'old>=2'",
        "python3 -m pip install click",
    ]
    assert missing(found._replace(isolated=True)) == []


def test_npm_packages_are_sought_beside_their_manifest(world):
    folder = write_files(world.root / "my skill", {"scripts/node_modules/here/index.js": ""})
    found = needs({"scripts/package.json": '{"dependencies": {"here": "1", "gone": "1"}}'})
    [lacking] = missing(found, folder)
    assert str(lacking) == "the npm package gone"
    assert shlex.split(lacking.command)[-2:] == ["--prefix", str(folder / "scripts")]
