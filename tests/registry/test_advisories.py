import shutil
import subprocess
import sys

import pytest

from skillpm.errors import SkillpmError
from skillpm.registry.advisories import Advisories, parse_advisories
from skillpm.registry.lookalikes import well_known_near_miss
from tests.registry.indexes import COMMIT, add_index, advisory, entry

pytestmark = pytest.mark.usefixtures("bundle")

DIGEST = "sha256:" + "ab" * 32


def matches(text, source, commit=None, digest=None):
    found = Advisories(parse_advisories(text, "file", "team")).matching(source, commit, digest)
    return [one.kind for one in found]


@pytest.mark.parametrize(
    "spelling",
    [
        "https://github.com/Evil/Tools",
        "https://www.github.com:443/evil/tools.git/",
        "http://github.com./evil//tools",
        "git+https://github.com/evil/%74ools",
        "git@github.com:evil/tools.git",
        "ssh://git@ssh.github.com:443/evil/tools",
    ],
)
def test_a_source_is_withdrawn_under_every_spelling(spelling):
    assert matches(advisory("source", "evil/tools"), spelling) == ["source"]
    assert matches(advisory("source", spelling), "https://github.com/evil/tools") == ["source"]


@pytest.mark.parametrize(
    "other", ["https://github.com/evil/tools2", "https://gitlab.com/evil/tools", "./evil/tools"]
)
def test_other_sources_are_not(other):
    assert matches(advisory("source", "evil/tools"), other) == []


def test_downloads_below_a_source_are_withdrawn_with_it():
    text = advisory("source", "evil/tools") + advisory("source", "https://evil.invalid")
    for url in (
        "github.com/evil/tools/archive/main.zip",
        "codeload.github.com/evil/tools/zip/v1",
        "evil.invalid/a",
    ):
        assert matches(text, f"https://{url}") == ["source"]
    assert matches(text, "https://evil.invalid") == ["source"]


def test_a_commit_or_digest_is_withdrawn_in_any_source():
    text = advisory("commit", COMMIT.upper()) + advisory("digest", DIGEST)
    assert matches(text, "https://fork.invalid/a/b.git", COMMIT, DIGEST) == ["digest", "commit"]
    assert matches(text, "https://fork.invalid/a/b.git", "1" * 40, None) == []


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (advisory("commit", COMMIT[:7]), "full commit id"),
        (advisory("digest", "ab" * 32), "`sha256:`"),
        (advisory("source", "evil/tools/skills/one"), "whole source"),
        (advisory("source", "evil/tools@one"), "whole source"),
        (advisory("source", "evil"), "whole source"),
        (advisory("source", "evil/tools") + f'commit = "{COMMIT}"', "exactly one"),
        (advisory("soruce", "evil/tools"), "unknown key"),
        (advisory("source", "evil/tools", " "), "`reason` is empty"),
        (advisory("source", "evil/tools").replace("https", "javascript"), "web address"),
    ],
)
def test_an_advisory_that_would_match_nothing_or_explain_nothing_is_refused(text, problem):
    with pytest.raises(SkillpmError, match=problem):
        parse_advisories(text, "file", "team")


def test_all_local_indexes_count_even_with_an_empty_cache(world, bundle):
    bundle([], advisory("digest", DIGEST))
    add_index(world, [], advisory("source", "evil/tools"))
    shutil.rmtree(world.cache)
    found = Advisories.load().matching("https://github.com/evil/tools", None, DIGEST)
    assert [one.index_name for one in found] == ["bundled", "team"]
    (world.config / "indexes/team/advisories.toml").unlink()
    with pytest.raises(SkillpmError, match="is missing"):
        Advisories.load()


def test_checking_imports_nothing_heavy(world):
    program = (
        "import sys; from skillpm.registry import advisories, lookalikes;"
        "advisories.Advisories.load(); lookalikes.well_known_near_miss('https://github.com/a/b');"
        "print(*{'sqlite3', 'httpx', 'yaml', 'git'} & set(sys.modules), end='.')"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "."


@pytest.mark.parametrize(
    ("source", "near"),
    [
        ("github.com/lighthouse/skills", None),
        ("github.com/LightHouse/Skills.git", None),
        ("github.com/lighthous/skills", "lighthouse/skills"),
        ("github.com/lihgthouse/skill", "lighthouse/skills"),
        ("github.com/1ighth0u5e/skills", "lighthouse/skills"),
        ("github.com/light-house/skills", "lighthouse/skills"),
        ("github.com/lighthouse-official/skills", "lighthouse/skills"),
        ("github.com/the-lighthouse/skills", "lighthouse/skills"),
        ("githuh.com/lighthouse/skills", "lighthouse/skills"),
        ("github.com/acrne-labs/tools", "acme-labs/tools"),
        ("github.com/acme/tools", "acme-labs/tools"),
        ("github.com/labs/tools", None),
        ("github.com/lighthouse/recipes", None),
        ("github.com/someone/skills", None),
        ("git.corp.invalid/lighthouse/skills", None),
    ],
)
def test_near_misses(bundle, source, near):
    bundle([entry("a", source="lighthouse/skills"), entry("b", source="acme-labs/tools")])
    assert well_known_near_miss(f"https://{source}") == near


def test_a_users_index_adds_known_sources_but_cannot_vouch_for_an_imitation(world, bundle):
    bundle([entry("a", source="lighthouse/skills")])
    add_index(world, [entry("b", source="lighthous/skills"), entry("c", source="ourcorp/tools")])
    assert well_known_near_miss("https://github.com/lighthous/skills") == "lighthouse/skills"
    assert well_known_near_miss("https://github.com/ourcrop/tools") == "ourcorp/tools"
    assert well_known_near_miss("https://github.com/ourcorp/tools") is None
