"""The ways of Windows, macOS and containers, staged by making this system's calls answer as theirs do."""

import errno
import os
from pathlib import Path

import pytest

from skillpm.project import disk
from tests.reliability.faults import death
from tests.reliability.scenes import AGENTS, SOURCE, Scene, seen_by_user
from tests.support.files import read_files, write_files


def windows_error(number, kind=PermissionError):
    error = kind(errno.EACCES, "Access is denied")
    error.winerror = number
    return error


def refuse(monkeypatch, call, when, error):
    real = getattr(os, call)

    def wrapper(*arguments, **options):
        if when(*map(Path, arguments)):
            raise error
        return real(*arguments, **options)

    monkeypatch.setattr(os, call, wrapper)


@pytest.mark.parametrize(("refusals", "code"), [(2, 0), (99, 2)], ids=["a scanner", "a program"])
def test_a_skill_that_is_held_open(stage, attempt, monkeypatch, refusals, code):
    scene = Scene(stage, "remove")
    scene.prepare()
    held, left = stage.world.project / ".claude/skills/alpha", iter(range(refusals, -1, -1))
    monkeypatch.setattr(disk, "_PAUSES", (0, 0, 0))
    refuse(monkeypatch, "replace", lambda path, _: path == held and next(left), windows_error(32))
    result = attempt("remove", "alpha", "-y")
    assert result.code == code
    assert seen_by_user(stage.world.project) == (scene.old if code else scene.new)
    assert not code or (str(held) in result.err and "holds the file open" in result.err)


def test_a_leftover_that_cannot_be_deleted_blocks_nothing(stage, monkeypatch):
    refuse(monkeypatch, "unlink", lambda path: path.name == "SKILL.md", windows_error(32))
    stage.new_project(stage.cloned)
    for files in (stage.cloned, stage.pulled, stage.cloned, stage.pulled):
        stage.world.write(files)
        stage.world.run("install")
    stage.world.run("verify")


def test_discard_takes_read_only_folders_and_follows_no_link(world, canary):
    folder = write_files(world.root / "doomed", {"a/b/file": "x"})
    (folder / "a/link").symlink_to(canary)
    for path in (folder / "a/b/file", folder / "a/b", folder / "a"):
        path.chmod(0o500)
    disk.discard(str(folder))
    assert not folder.exists()


def test_where_links_are_not_allowed_the_error_names_copy(stage, monkeypatch):
    refuse(monkeypatch, "symlink", lambda *_: True, windows_error(1314, OSError))
    project = stage.new_project()
    assert "--copy" in stage.world.run("add", SOURCE, "--link", "-y", *AGENTS, code=2).err
    assert read_files(project) == {}


def test_a_path_that_would_be_too_long_is_refused_before_it_is_made(stage, monkeypatch):
    project = stage.new_project(stage.cloned)
    longest = len(os.fsencode(project / ".agents/skills/alpha/scripts/v1.sh"))
    monkeypatch.setattr(disk, "longest_path", lambda: longest - 1)
    assert "scripts/v1.sh" in stage.world.run("install", code=2).err
    assert sorted(read_files(project)) == ["skills.lock", "skills.toml"]
    monkeypatch.setattr(disk, "longest_path", lambda: longest)
    stage.world.run("install")


def test_an_agent_folder_on_another_mount(stage, monkeypatch):
    def crosses(path, new):
        return (".claude" in path.parts) != (".claude" in new.parts)

    def new_project(files=(), plain=stage.new_project):
        project = plain(files)
        (project / ".claude/skills").mkdir(parents=True)
        return project

    monkeypatch.setattr(stage, "new_project", new_project)
    for call in ("rename", "replace"):
        refuse(monkeypatch, call, crosses, OSError(errno.EXDEV, os.strerror(errno.EXDEV)))
    scene = Scene(stage, "install over an edit")
    assert os.listdir(stage.world.project / ".claude") == ["skills"]
    for step in range(scene.commit_step - 3, len(scene.steps), 4):
        scene.check_step(death, step)
        assert os.listdir(stage.world.project / ".claude") == ["skills"]
