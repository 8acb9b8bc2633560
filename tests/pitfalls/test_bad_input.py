"""Each mistake gets its cause, a next step, the right exit code, and changes no file."""

import errno
import os
import socket

import pytest

from tests.support.files import read_files, skill_md, skills


@pytest.fixture
def repo(world):
    repo = world.repo("acme/tools", skills("pdf", "docx"), tag="v1.0.0")
    world.run("add", "acme/tools", "-s", "pdf", "--yes")
    return repo


def test_unknown_names_are_named_and_near_misses_get_a_suggestion(world, repo):
    world.repo("acme/empty", {"README.md": "Nothing."})
    expected = {
        "add acme/absent -y": ["acme/absent was not found"],
        "add ./absent -y": ["no folder ./absent"],
        "add acme/empty -y": ["has no skills"],
        "add acme/tools#mian -y": ["'mian'", "Did you mean 'main'?"],
        f"add acme/tools#{repo.head[:8]} -y": ["40 digits"],
        f"add acme/tools#{'1' * 40} -y": ["on no branch or tag"],
        "add acme/tools@^2 -y": ["^2", "v1.0.0"],
        "add acme/tools/skills/dcox -y": ["Did you mean 'skills/docx'"],
        "add acme/tools -s dcox -y": ["'dcox'", "Did you mean 'docx'?"],
        "add acme/tools -s docx absent -y": ["'absent'", "--list"],
        "add acme/tools -a claude-cod -y": ["Did you mean 'claude-code'?"],
        "remove pfd -y": ["Did you mean 'pdf'?"],
        "add acme/tools/../other -y": ["leaves its repository"],
        "add acme/tools -s ../docx -y": ["../docx"],
        "add acme/tools -s docx --as ../docx -y": ["not a safe folder name"],
        "remove ../pdf -y": ["../pdf"],
    }
    for line, parts in expected.items():
        error = world.refuses(*line.split())
        assert all(part in error for part in parts), (line, error)


@pytest.mark.parametrize(("line", "suggestion"), [("add a/b --skil x", "--skill"), ("instal", "install")])
def test_an_unknown_flag_or_command_gets_a_suggestion(world, line, suggestion):
    assert suggestion in world.run(*line.split(), code=2).err.partition("Did you mean")[2]


def test_a_declared_name_cannot_leave_the_skills_folder(world):
    world.repo("acme/tools", {"skills/x/SKILL.md": skill_md("../../../escape")})
    world.run("add", "acme/tools", "--yes")
    assert set(read_files(world.project)) == {"skills.toml", "skills.lock", ".agents/skills/escape/SKILL.md"}


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("skills.lock", 'name = "pdf"', 'name = "../pdf"'),
        ("skills.lock", 'path = "skills/pdf"', 'path = "../pdf"'),
        ("skills.toml", "[skills.pdf]", '[skills."../pdf"]'),
        ("skills.toml", '"universal"', '"../elsewhere"'),
    ],
)
def test_a_committed_name_or_path_cannot_leave_its_folder(world, repo, file, old, new):
    world.write({file: (world.project / file).read_text().replace(old, new)})
    assert file in world.refuses("install")


def test_no_network(world, repo):
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        world.serve_github_from(f"http://127.0.0.1:{held.getsockname()[1]}/")
        error = world.refuses("add", "acme/tools", "-s", "docx", "--yes")
    assert "cannot reach acme/tools" in error and "credentials" not in error


def test_no_git_stops_only_what_needs_git(world, repo):
    world.monkeypatch.setenv("PATH", str(world.home))
    assert "Install git" in world.refuses("add", "acme/tools", "-s", "docx", "--yes")
    world.run("add", repo.path, "-s", "docx", "--yes")
    world.run("install", "--locked")


FAILING_WRITES = """
import os, sys
def fail(event, arguments):
    writes = event == "os.mkdir" or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR))
    path = os.path.abspath(str(arguments[0])) if writes else ""
    if {part!r} in path and not os.path.isdir(path):
        raise OSError({code}, os.strerror({code}), path)
sys.addaudithook(fail)
"""


@pytest.mark.parametrize(
    ("place", "code", "advice"),
    [
        ("project", errno.EROFS, "can be written to"),
        ("cache", errno.EROFS, "SKILLPM_CACHE_DIR"),
        ("second-file.md", errno.ENOSPC, "disk space"),
    ],
)
def test_a_read_only_or_full_disk(world, repo, place, code, advice):
    repo.commit({"skills/docx/second-file.md": "More."})
    before = read_files(world.project)
    world.monkeypatch.delenv("SKILLPM_TRACEBACK")
    setup = FAILING_WRITES.format(part=str(getattr(world, place, place)), code=code)
    result = world.run_after(setup, "add", "acme/tools", "-s", "docx", "--yes", code=2)
    assert os.strerror(code) in result.err and advice in result.err
    assert read_files(world.project) == before
    world.run("verify")
    world.run("add", "acme/tools", "-s", "docx", "--yes")
