"""Neither a bad server nor a bad cache changes a project, and the next run needs no help."""

import random
import shutil

import pytest

from tests.reliability.scenes import AGENTS, SOURCE, seen_by_user
from tests.support.githost import Fault, GitHost


@pytest.mark.parametrize("protocol", [2, 0])
@pytest.mark.parametrize("fault", Fault)
def test_a_server_that_stalls_resets_or_lies(stage, attempt, fault, protocol):
    world = stage.world
    project = stage.new_project(stage.cloned)
    world.run("install")
    world.write(stage.pulled)
    before = seen_by_user(project)
    shutil.rmtree(world.cache)
    with GitHost(world.github, fault=fault, protocol=protocol) as host:
        world.serve_github_from(host.url)
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("SKILLPM_TIMEOUT", "0.4" if fault is Fault.STALL else "30")
            result = attempt("install")
        assert result.code == 2 and SOURCE in result.err
        assert seen_by_user(project) == before
        host.fault = None
        world.run("install")
    world.run("verify")


def test_a_server_that_gives_other_files_for_the_same_name(stage):
    world = stage.world
    lock = stage.cloned["skills.lock"].decode()
    stage.new_project(stage.cloned)
    forged = lock.replace(world.locked["alpha"]["commit"], stage.repo.head)
    world.write({"skills.lock": forged})
    assert "locked digest" in world.run("install", code=1).err
    assert sorted(seen_by_user(world.project)) == ["skills.lock", "skills.toml"]


def _flipped(path, rng):
    data = bytearray(path.read_bytes() or b"\0")
    data[rng.randrange(len(data))] ^= 1 << rng.randrange(8)
    path.write_bytes(data)


def _as_folder(path, rng):
    path.unlink()
    (path / "x").mkdir(parents=True)


def _as_file(path, rng):
    shutil.rmtree(path)
    path.write_text("x")


DAMAGE = {
    "a bit flipped": _flipped,
    "cut short": lambda path, rng: path.write_bytes(path.read_bytes()[: path.stat().st_size // 2]),
    "emptied": lambda path, rng: path.write_bytes(b""),
    "zeroed": lambda path, rng: path.write_bytes(bytes(path.stat().st_size)),
    "deleted": lambda path, rng: path.unlink(),
    "a folder for a file": _as_folder,
    "a file for a folder": _as_file,
}


@pytest.mark.parametrize("name", DAMAGE)
def test_a_damaged_cache_heals_itself(stage, name):
    world, rng = stage.world, random.Random(name)
    expected = seen_by_user(world.project)
    with GitHost(world.github) as host:
        world.serve_github_from(host.url)
        for share in (1, 0.4):
            for path in sorted(world.cache.rglob("*"), reverse=True):
                if path.is_dir() == (DAMAGE[name] is _as_file) and rng.random() < share:
                    path.chmod(0o700)
                    DAMAGE[name](path, rng)
            restored = stage.new_project(stage.pulled)
            world.run("install", "--locked")
            added = stage.new_project()
            world.run("add", SOURCE, "-s", "alpha", "-s", "gamma", "-y", *AGENTS)
            assert seen_by_user(restored) == seen_by_user(added) == expected
    again = stage.new_project(stage.pulled)
    world.run("install", "--offline")
    assert seen_by_user(again) == expected
