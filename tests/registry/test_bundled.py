"""The index that ships."""

import os
import subprocess
import sys
import zipfile
from functools import partial
from pathlib import Path

from bench.search_quality import SETS, queries, rank_of, top_five
from skillpm.registry.advisories import read_advisories
from skillpm.registry.database import Database
from skillpm.registry.entries import dump_shard, parse_shard
from skillpm.registry.layout import SHARDS, read_manifest
from skillpm.registry.local import bundled_index
from skillpm.registry.source_list import SOURCES, read_sources
from skillpm.reporter import Reporter
from tests.support.files import read_files


def test_it_is_whole_and_was_built_from_the_list():
    index = bundled_index()
    manifest = read_manifest(index)
    files = {listed.file for listed in manifest}
    assert files == set(read_sources(index.folder / SOURCES))
    assert files == {f"{SHARDS}/{path.name}" for path in (index.folder / SHARDS).iterdir()}
    assert len(manifest) >= 40 and sum(listed.skills for listed in manifest) >= 2000
    for listed in manifest:
        shard = index.read(listed.file, partial(parse_shard, listed=listed))
        assert shard.commit and not any(entry.description for entry in shard.entries)
        assert dump_shard(shard).decode() == (index.folder / listed.file).read_text("utf-8")
    assert all(advisory.link.startswith("https://") for advisory in read_advisories(index))


def test_nine_queries_in_ten_find_a_right_skill_in_the_top_five(world):
    with Database(Reporter()) as database:
        for name in SETS:
            missed = [one.words for one in queries(name) if not rank_of(one, top_five(database, one))]
            assert len(missed) <= len(queries(name)) / 10, missed


def test_the_wheel_searches_at_once_without_compiling_or_writing_anything(world):
    checkout, site = Path(__file__).parents[2], world.root / "site"
    build = [
        sys.executable,
        "-m",
        "hatchling",
        "build",
        "--target",
        "wheel",
        "--directory",
        world.root / "dist",
    ]
    subprocess.run(build, cwd=checkout, check=True, capture_output=True)
    with zipfile.ZipFile(next((world.root / "dist").iterdir())) as wheel:
        wheel.extractall(site)
    before = read_files(site)
    environment = {**os.environ, "PYTHONPATH": str(site), "PYTHONDONTWRITEBYTECODE": "1"}
    out, err = world.spawn("search", "pdf", "forms", env=environment).communicate()
    assert "--skill pdf\n" in out, err
    assert "skillpm/registry/bundled/search.db" in before and read_files(site) == before
    assert read_files(world.home) == {}
