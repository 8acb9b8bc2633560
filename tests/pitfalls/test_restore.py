"""The lock gives the same bytes again, or a refusal."""

import os
import shutil

import pytest

from tests.support.files import Executable, read_files, skill_md, skills
from tests.support.githost import GitHost

PDF = {"skills/pdf/SKILL.md": skill_md("pdf"), "skills/pdf/run.sh": Executable("echo hello\n")}
CHANGED = {"skills/pdf/SKILL.md": skill_md("pdf", "Say goodbye.\n")}


@pytest.fixture
def repo(world):
    return world.repo("acme/tools", PDF | skills("docx"), tag="v1.0.0")


def rewrite_lock(world, old, new):
    lock = world.project / "skills.lock"
    assert old in lock.read_text()
    lock.write_text(lock.read_text().replace(old, new))


def test_a_second_install_or_add_touches_no_file(world, repo):
    def stamps():
        return {path: (world.project / path).stat().st_mtime_ns for path in read_files(world.project)}

    world.run("add", "acme/tools", "--yes")
    before = read_files(world.project), stamps()
    world.run("install")
    world.run("install", "--locked")
    world.run("add", "acme/tools", "--yes")
    assert (read_files(world.project), stamps()) == before


def test_a_fresh_clone_serves_every_agent_that_the_skill_was_added_for(world, repo):
    world.run("add", "acme/tools", "-s", "pdf", "-a", "claude-code", "codex", "--yes")
    world.move_to_teammate()
    world.run("install", "--locked")
    for agent in (".claude", ".agents"):
        assert world.installed("pdf", agent) == read_files(repo.path / "skills/pdf")
        assert os.access(world.project / agent / "skills/pdf/run.sh", os.X_OK)


@pytest.mark.parametrize("suffix", ["", "#main", "#v1.0.0", "@^1"])
def test_a_moved_branch_and_tag_change_nothing(world, repo, suffix):
    world.run("add", f"acme/tools{suffix}", "-s", "pdf", "--yes")
    before = read_files(world.project)
    repo.commit(CHANGED, tag="v1.0.0")
    repo.git("tag", "v1.1.0")
    for name, flags in (("ci", ["--locked"]), ("teammate", [])):
        world.move_to_teammate(name)
        world.run("install", *flags)
        assert read_files(world.project) == before


def test_a_commit_that_upstream_has_lost_fails_and_names_the_source(world, repo):
    world.run("add", "acme/tools", "-s", "pdf", "--yes")
    shutil.move(repo.path, world.root / "lost")
    world.repo("acme/tools", PDF | CHANGED)
    world.move_to_teammate()
    assert "acme/tools does not have the commit" in world.refuses("install", "--locked")


@pytest.mark.parametrize("cache", ["warm", "cold"])
@pytest.mark.parametrize("field", ["digest", "commit", "path", "executables"])
def test_a_changed_field_of_the_lock_is_caught(world, repo, field, cache):
    world.run("add", "acme/tools", "-s", "pdf", "--yes")
    pin = world.locked["pdf"]
    changes = {
        "digest": (pin["digest"], "sha256:" + "0" * 64),
        "commit": (pin["commit"], repo.commit(CHANGED)),
        "path": ("skills/pdf", "skills/docx"),
        "executables": ('"run.sh"', '"SKILL.md"'),
    }
    rewrite_lock(world, *changes[field])
    if cache == "cold":
        world.move_to_teammate()
    assert "pdf" in world.refuses("install", "--locked", code=1)


@pytest.mark.parametrize(
    "edit", [{"SKILL.md": "Other."}, {"extra.md": "More."}, {"run.sh": None}, {"run.sh": "echo hello\n"}]
)
def test_a_changed_installed_file_is_caught(world, repo, edit):
    if os.name == "nt" and edit == {"run.sh": "echo hello\n"}:
        pytest.skip("Windows has no execute bit")
    world.run("add", "acme/tools", "-s", "pdf", "--yes")
    world.write({f".agents/skills/pdf/{path}": content for path, content in edit.items()})
    report = world.run("verify", code=1).text
    assert "modified" in report and next(iter(edit)) in report
    world.refuses("install", "--locked", code=1)


@pytest.mark.parametrize(
    "manifest",
    [
        '[skills.pdf]\nsource = "acme/tools"\n[skills.docx]\nsource = "acme/tools"\n',
        '[skills.pdf]\nsource = "acme/tools"\nref = "v1.0.0"\n',
        '[skills.pdf]\nsource = "acme/other"\n',
        "",
    ],
)
def test_locked_refuses_a_lock_that_the_manifest_has_outgrown(world, repo, manifest):
    world.run("add", "acme/tools", "-s", "pdf", "--yes")
    world.write({"skills.toml": manifest})
    assert "skills.lock" in world.refuses("install", "--locked", code=1)


def test_locked_neither_makes_nor_tidies_the_lock(world, repo):
    world.run("add", "acme/tools", "-s", "pdf", "--yes")
    untidy = "# Reviewed.\n" + (world.project / "skills.lock").read_text().replace(" = ", "=")
    world.move_to_teammate()
    world.write({"skills.lock": None})
    world.refuses("install", "--locked", code=1)
    world.write({"skills.lock": untidy})
    world.run("install", "--locked")
    assert (world.project / "skills.lock").read_text() == untidy


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: f"<<<<<<< ours\n{text}=======\n{text}>>>>>>> theirs\n",
        lambda text: text[: text.index("digest") + 20],
        lambda text: text[: text.index("commit =")],
        lambda text: text[:10],
        lambda text: "",
        lambda text: "\0" * len(text),
    ],
)
def test_add_does_not_take_a_damaged_lock_for_an_empty_one(world, repo, damage):
    world.run("add", "acme/tools", "-s", "pdf", "--yes")
    world.write({"skills.lock": damage((world.project / "skills.lock").read_text())})
    assert "skills.lock" in world.refuses("add", "acme/tools", "-s", "docx", "--yes")


def test_a_self_hosted_server_is_remembered_and_github_never_asked(world, repo):
    with GitHost(world.github) as own, GitHost(world.github) as github:
        world.serve_github_from(github.url)
        url = f"{own.url}acme/tools.git"
        world.run("add", url, "-s", "pdf", "--yes")
        assert world.locked["pdf"]["source"] == url
        world.move_to_teammate()
        world.run("install", "--locked")
        newer = repo.commit(CHANGED)
        world.run("update", "--yes")
        assert (world.locked["pdf"]["source"], world.locked["pdf"]["commit"]) == (url, newer)
        assert github.requests == []


def test_a_warm_cache_answers_without_the_source(world, repo):
    world.run("add", "acme/tools", "-s", "pdf", "--yes")
    before = read_files(world.project)
    shutil.move(repo.path, world.root / "gone")
    world.new_project("second", {name: before[name] for name in ("skills.toml", "skills.lock")})
    world.run("install", "--locked")
    assert read_files(world.project) == before
    world.new_project("third")
    world.run("add", "acme/tools", "-s", "pdf", "--yes", "--offline")
    assert read_files(world.project) == before
    world.move_to_teammate()
    assert "--offline" in world.refuses("install", "--offline")
