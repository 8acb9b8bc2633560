import json

import pytest

from skillpm.errors import SkillpmError
from skillpm.project.importing import apm, dotagents, gh, npx
from skillpm.project.importing.claims import Broken, Skipped
from skillpm.skill.tree import File
from tests.importing.peers import REPO, apm_lock, dotagents_lock, dotagents_manifest, gh_rewritten, npx_lock
from tests.support.files import skill_md, tree_of, write_files

GITHUB = f"https://github.com/{REPO}"
COMMIT = "a" * 40


@pytest.fixture
def read(world):
    return lambda reader, files: list(reader.read(world.write(files), False))


def summary(claim):
    source = claim.source
    return claim.name, source.url, source.ref or source.version, source.path, source.skill


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, (GITHUB, None, "skills/x", None)),
        ({"ref": "v1", "skillPath": "SKILL.md"}, (GITHUB, "v1", "", None)),
        ({"pinnedRef": "v1", "sourceUrl": f"{GITHUB}.git"}, (GITHUB, "v1", "skills/x", None)),
        ({"skillPath": None}, (GITHUB, None, "", "x")),
        ({"sourceType": "gitlab", "source": "g/s/r"}, ("https://gitlab.com/g/s/r", None, "skills/x", None)),
        (
            {"sourceType": "git", "source": "git@h.invalid:r.git"},
            ("git@h.invalid:r.git", None, "skills/x", None),
        ),
        (
            {"sourceType": "git", "source": "https://h.invalid/r"},
            ("git+https://h.invalid/r", None, "skills/x", None),
        ),
        ({"sourceType": "well-known", "source": "h.invalid"}, ("https://h.invalid", None, "", "x")),
    ],
)
def test_npx_sources(read, fields, expected):
    [claim] = read(npx, {"skills-lock.json": npx_lock(x=fields)})
    assert summary(claim) == ("x", *expected)


def test_npx_names_become_its_folder_names(read):
    found = read(npx, {"skills-lock.json": npx_lock(**{"React: Best/Practices.": {}, "写作": {}})})
    assert [claim.name for claim in found] == ["react-best-practices", "unnamed-skill"]


def test_npx_global_lock_follows_xdg(world, monkeypatch):
    write_files(world.home, {"state/skills/.skill-lock.json": npx_lock(3, x={})})
    assert not list(npx.read(world.home, True))
    monkeypatch.setenv("XDG_STATE_HOME", str(world.home / "state"))
    assert [claim.name for claim in npx.read(world.home, True)] == ["x"]


def test_the_hash_of_npx_skills():
    """The expected value is from a run of skills 1.7.4."""
    names = ["a_b.md", "a-b.md", "B.md", "b/c.md", "notes.md", "10.md", "9.md", "node_modules/x.js"]
    tree = tree_of({"SKILL.md": skill_md("x"), **{name: name for name in names}})
    assert npx.folder_hash(tree) == "1f959ad26720c0078a1cdefb5f0d909c02185afbde873b103050ea87b15d8637"


@pytest.mark.parametrize(
    "fields",
    [
        {"skillPath": "../x/SKILL.md"},
        {"source": "ext::inert"},
        {"ref": "--force"},
        {"source": 1},
        {"sourceUrl": "https://me:hunter2@h.invalid/r.git"},
    ],
)
def test_a_bad_entry_is_named_and_spares_the_others(read, fields):
    bad, good = read(npx, {"skills-lock.json": npx_lock(bad=fields, good={})})
    assert isinstance(bad, Broken) and good.source.url == GITHUB
    assert "skills-lock.json, `skills`, `bad`" in bad.error.message and "hunter2" not in bad.error.message


@pytest.mark.parametrize(
    ("reader", "name", "text", "reason"),
    [
        (npx, "skills-lock.json", npx_lock(x={})[:-9], "not valid JSON"),
        (npx, "skills-lock.json", "<<<<<<< HEAD\n{}", "not valid JSON"),
        (npx, "skills-lock.json", "[]", "must be a table"),
        (npx, "skills-lock.json", npx_lock(2), "up to version 1"),
        (apm, "apm.lock.yaml", "a: [", "not valid YAML"),
        (apm, "apm.lock.yaml", "lockfile_version: '9'", "up to version 3"),
        (apm, "apm.yml", "dependencies: {apm: 3}", "must be a list"),
        (dotagents, "agents.toml", "[[skills]", "not valid TOML"),
        (dotagents, "agents.toml", "version = 2", "up to version 1"),
    ],
)
def test_a_damaged_file_is_not_read_as_empty(read, reader, name, text, reason):
    with pytest.raises(SkillpmError, match=f"{name}.*{reason}"):
        read(reader, {name: text})


@pytest.mark.parametrize(
    ("reader", "name", "text"),
    [
        (npx, "skills-lock.json", npx_lock(x={})),
        (apm, "apm.yml", f"dependencies:\n  apm:\n    - {REPO}\n"),
        (dotagents, "agents.toml", dotagents_manifest({"name": "x", "source": REPO})),
    ],
)
def test_files_as_windows_saves_them(read, reader, name, text):
    [clean] = read(reader, {name: text})
    assert read(reader, {name: "\ufeff" + text.replace("\n", "\r\n")}) == [clean]


def test_apm_manifest_alone(world, read):
    wanted = [
        f"{REPO}/skills/a#v1",
        f"{REPO}#^1.2",
        {"git": "https://h.invalid/r", "path": "pack", "ref": "main", "skills": ["b"]},
        "./local",
        {"name": "plugin", "marketplace": "m"},
        f"{REPO}/prompts/x.prompt.md",
    ]
    *claims, plugin, prompt = read(apm, {"apm.yml": json.dumps({"devDependencies": {"apm": wanted}})})
    assert list(map(summary, claims)) == [
        ("*", GITHUB, "v1", "skills/a", None),
        ("*", GITHUB, "^1.2", "", None),
        ("b", "git+https://h.invalid/r", "main", "pack", "b"),
        ("*", str(world.project / "local"), None, "", None),
    ]
    assert isinstance(plugin, Skipped) and isinstance(prompt, Skipped)


def test_apm_lock_takes_the_transport_from_the_manifest(read):
    package = {"deployed_files": [".github/skills/x/"], "virtual_path": "skills/x", "constraint": "^1"}
    manifest = f"dependencies:\n  apm:\n    - git@github.com:{REPO}.git\n"
    [claim] = read(apm, {"apm.lock": apm_lock(package), "apm.yml": manifest})
    assert summary(claim) == ("x", f"git@github.com:{REPO}.git", "^1", "skills/x", None)
    assert (claim.folders, claim.delivered) == ((".github/skills",), None)


def test_a_large_apm_lock_is_read(read):
    files = [f".claude/skills/x/{number:0200}.md" for number in range(5000)]
    [claim] = read(apm, {"apm.lock.yaml": apm_lock({"deployed_files": files})})
    assert claim.name == "x"


def test_dotagents_sources(world, read):
    manifest = 'defaultRepositorySource = "gitlab"\n' + dotagents_manifest(
        {"name": "a", "source": "g/r@v1"},
        {"name": "b", "source": f"{GITHUB}@v1", "ref": "v2", "path": "x/b"},
        {"name": "c", "source": "git:https://h.invalid/r"},
        {"name": "d", "source": "path:local/d"},
        {"name": "e", "source": "https://h.invalid"},
    )
    assert list(map(summary, read(dotagents, {"agents.toml": manifest}))) == [
        ("a", "https://gitlab.com/g/r", "v1", "", "a"),
        ("b", GITHUB, "v2", "x/b", None),
        ("c", "git+https://h.invalid/r", None, "", "c"),
        ("d", str(world.project / "local/d"), None, "", None),
        ("e", "https://h.invalid", None, "", "e"),
    ]


def test_a_dotagents_pin_for_another_source_is_not_used(read):
    manifest = dotagents_manifest({"name": "x", "source": REPO})
    for source, commit in ((REPO, COMMIT), ("other/repo", "")):
        [claim] = read(
            dotagents, {"agents.toml": manifest, "agents.lock": dotagents_lock("x", COMMIT, source)}
        )
        assert claim.commit == commit


@pytest.mark.parametrize(
    ("metadata", "ref", "version"),
    [
        ({"ref": "refs/heads/main"}, "main", None),
        ({"ref": "refs/tags/v1.0.0"}, None, ">=1.0.0"),
        ({"ref": "refs/tags/v1.0.0", "pinned": "v1.0.0"}, "v1.0.0", None),
        ({"ref": "refs/tags/nightly"}, "nightly", None),
        ({"ref": COMMIT, "owner": "example", "repo": "demo"}, COMMIT, None),
    ],
)
def test_what_gh_follows(world, metadata, ref, version):
    world.write({"x/SKILL.md": gh_rewritten(skill_md("x"), tree_sha="b" * 40, **metadata)})
    [claim] = gh.read([world.project / "x", world.project / "absent"], world.project)
    assert (claim.source.url, claim.source.ref, claim.source.version) == (GITHUB, ref, version)


def test_rewrites_are_told_from_edits():
    def is_same(tool, installed, upstream):
        return tool.is_rewritten(File(installed.encode()), File(upstream.encode()))

    original = skill_md("x", "\nBody\n", extra="# comment\nmetadata: {author: me}\n")
    assert is_same(gh, gh_rewritten(original), original)
    for old, new in (("Body", "Edited"), ("author: me", "author: you"), ("name: x", "name: x\nmodel: big")):
        assert not is_same(gh, gh_rewritten(original).replace(old, new), original)
    moved = "[a](../../../apm_modules/o/r/a.md) [b](b.md)"
    assert is_same(apm, moved, "[a](../../a.md) [b](b.md)")
    assert not is_same(apm, moved, "[a](../../a.md) [b](c.md)")
    assert not is_same(apm, moved + "!", "[a](../../a.md) [b](b.md)")
