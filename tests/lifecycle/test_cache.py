import os
import shutil

from tests.support.files import read_files, write_files


def test_clean_deletes_what_info_counts_and_nothing_else(world, tools):
    assert world.run("cache", "dir").out == f"{world.cache}\n"
    size = sum(map(len, read_files(world.cache).values()))
    mine = {"notes.txt": b"Mine.", "git/my-clone/README": b"Mine.", "tmp/draft": b"Mine."}
    write_files(world.cache, mine)
    assert world.run("cache", "info", "--json").json["bytes"] == size
    assert world.run("cache", "clean", "--dry-run", "--json").json["bytes"] == size
    assert world.run("cache", "clean", "--json").json["bytes"] == size
    assert read_files(world.cache) == mine
    world.run("verify")


def test_prune_keeps_what_is_recent_or_locked(world, tools, pdf):
    world.run("add", "acme/tools", "--skill", "docx", "--yes")
    world.run("remove", "docx")
    assert world.run("cache", "prune", "--json").json["items"] == 0
    for path in world.cache.glob("*/*"):
        os.utime(path, (0, 0))
    world.run("cache", "prune")
    assert [path.parent.name for path in world.cache.glob("*/*")] == ["trees"]
    shutil.rmtree(pdf)
    world.run("install", "--offline")
    world.run("verify")
