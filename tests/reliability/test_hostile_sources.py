"""A source can write only its own folder, runs nothing, and cannot speak to the terminal."""

import json
import os

import pytest

from tests.reliability.crafted import Crafted
from tests.reliability.scenes import AGENTS
from tests.support.files import Executable, Link, read_files, skill_md, skills
from tests.support.webhost import WebHost, tar_of, zip_of

UP = "../../../../canary"
ESCAPES = "\x1b]0;title\x07\x1b[2J\x9b31m\r\x08\u202e"
REFUSED = {
    "parent": [("..", [("..", [("..", [("..", [("canary", [("new", "x")])])])])])],
    "slashes in a name": [(f"{UP}/new", "x")],
    "backslashes": [("..\\..\\new", "x")],
    "dot": [(".", [("SKILL.md", "x")])],
    "git folder": [(".git", [("config", "x")])],
    "git folder in capitals": [(".GIT", [("config", "x")])],
    "git folder on NTFS": [("git~1", [("config", "x")])],
    "git folder on HFS+": [(".g\u200cit", [("config", "x")])],
    "case": [("A.txt", "x"), ("a.txt", "y")],
    "case of a folder": [("A", [("x", "x")]), ("a", [("y", "y")])],
    "Unicode form": [("e\u0301", "x"), ("\u00e9", "y")],
    "character that HFS+ ignores": [("a.md", "x"), ("a\u200d.md", "y")],
    "escape in a name": [(ESCAPES, "x")],
    "not UTF-8": [(b"\xff", "x")],
    "long name": [("n" * 256, "x")],
    "deep": [("d/" * 70 + "x", "x")],
}


def installed(world):
    return read_files(world.project / ".agents/skills/alpha")


@pytest.mark.parametrize("name", REFUSED)
def test_an_unsafe_entry_stops_the_skill(world, canary, attempt, name):
    result = attempt("add", Crafted(world).publish(REFUSED[name]), "-y", *AGENTS)
    assert result.code == 2 and "rename the file" in result.err
    assert read_files(world.project) == {}


@pytest.mark.parametrize("order", [1, -1])
def test_a_link_and_a_folder_of_one_name_write_nothing_through_the_link(world, canary, attempt, order):
    entries = [("x", Link(str(canary))), ("x", [("new", "x")])][::order]
    attempt("add", Crafted(world).publish(entries), "-y", *AGENTS)
    assert not any(isinstance(content, Link) for content in read_files(world.project).values())


def test_links_that_leave_or_loop_bring_nothing(world, canary, attempt):
    links = {"up": f"{UP}/secret.txt", "full": str(canary), "a": "b", "b": "a", "self": ".", "root": "../.."}
    source = Crafted(world).publish([(name, Link(target)) for name, target in links.items()])
    assert attempt("add", source, "-y", *AGENTS).code == 0
    assert list(installed(world)) == ["SKILL.md"]


@pytest.mark.parametrize("pack", [tar_of, zip_of])
@pytest.mark.parametrize("kind", ["parent", "absolute", "through a link"])
def test_an_archive_cannot_reach_out(world, canary, attempt, pack, kind):
    files = {
        "parent": {f"{UP}/new": "x"},
        "absolute": {f"{canary.as_posix()}/new": "x"},
        "through a link": {"out": Link(str(canary)), "out/new": "x"},
    }[kind]
    with WebHost({"/alpha.zip": pack({"SKILL.md": skill_md("alpha"), **files})}) as site:
        result = attempt("add", f"{site.url}/alpha.zip", "-y", *AGENTS)
    assert result.code == 2 and "the archive" in result.err
    assert read_files(world.project) == {}


def test_nothing_in_a_repository_is_run(world, canary):
    script = Executable(f"#!/bin/sh\ntouch '{canary}/ran'\n")
    files = {".gitattributes": "* filter=mark diff=mark\n", "skills/alpha/.gitattributes": "* filter=mark\n"}
    repo = world.repo("acme/tools", skills("alpha") | files | {"mark": script})
    for key in ("filter.mark.smudge", "diff.mark.textconv", "uploadpack.packObjectsHook", "core.fsmonitor"):
        repo.git("config", key, str(repo.path / "mark"))
    world.run("add", "acme/tools", "-y", *AGENTS)
    assert sorted(installed(world)) == [".gitattributes", "SKILL.md"]


def test_text_that_looks_like_an_option_or_a_helper_is_refused(world, canary, attempt):
    world.repo("acme/tools", skills("alpha"))
    option = f"--upload-pack=touch {canary.as_posix()}/ran"
    proxy = f"-oProxyCommand=touch {canary.as_posix()}/ran"
    sources = [option, f"ext::touch {canary}/ran", f"ssh://{proxy}/x", f"git@{proxy}:x/y", "fd::0"]
    for source in [*sources, f"acme/tools#{option}", f"acme/tools@{option}"]:
        assert attempt("add", "-y", *AGENTS, "--", source).code == 2, source
    entries = [{"source": source} for source in sources]
    entries += [{"source": "acme/tools", key: option} for key in ("ref", "path", "version")]
    for entry in entries:
        lines = "".join(f"{key} = {json.dumps(value)}\n" for key, value in entry.items())
        world.write({"skills.toml": f"[skills.alpha]\n{lines}"})
        assert attempt("install").code == 2, entry
    assert os.listdir(world.project / ".git") == [] and list(read_files(world.project)) == ["skills.toml"]


def test_a_servers_default_branch_cannot_spoil_the_lock(world, attempt):
    repo = world.repo("acme/tools", skills("alpha"))
    repo.git("update-ref", "refs/heads/--upload-pack=x", "HEAD")
    repo.git("symbolic-ref", "HEAD", "refs/heads/--upload-pack=x")
    world.run("add", "acme/tools", "-y", *AGENTS)
    world.run("verify")


@pytest.mark.parametrize("folder", [ESCAPES, "..", ".git", "a\\b"])
def test_a_skills_folder_cannot_spoil_the_lock(world, canary, attempt, folder):
    source = Crafted(world).publish([], folder=folder)
    if attempt("add", source, "-y", *AGENTS).code == 0:
        world.run("verify")
    else:
        assert read_files(world.project) == {}


def test_escape_sequences_reach_no_terminal(world, attempt):
    quoted = json.dumps("Greets." + ESCAPES)
    extra = f"license: {quoted}\nmetadata: {{{quoted}: {quoted}}}\n"
    source = Crafted(world).publish([], skill_md("alpha", ESCAPES + "\n", quoted, extra))
    assert "Greets." in attempt("add", source, "--list").text
    attempt("info", source)
    attempt("audit", source)
    world.write({".agents/skills/alpha/SKILL.md": skill_md("alpha", ESCAPES, quoted, extra)})
    for command in ("list", "audit", "lint", "doctor", "import"):
        attempt(command)
    attempt("add", source, "-y", "--force", *AGENTS)
