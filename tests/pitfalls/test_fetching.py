"""Big repositories, plain servers, and what git can hold that is not a file."""

import random

import pytest

from tests.support.files import skill_md, skills
from tests.support.githost import Fault, GitHost

BALLAST = random.Random(1).randbytes(1_000_000)
LFS_POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'a' * 64}\nsize 12345\n"


@pytest.fixture
def host(world):
    with GitHost(world.github) as host:
        world.serve_github_from(host.url)
        yield host


def test_only_the_skill_asked_for_is_downloaded_and_only_once(world, host):
    world.repo("acme/tools", skills("pdf", "big") | {"video.bin": BALLAST, "skills/big/a.bin": BALLAST[1:]})
    world.run("add", "acme/tools", "--list")
    world.run("add", "acme/tools", "-s", "pdf", "--yes")
    world.move_to_teammate()
    world.run("install")
    assert host.take_counts()["bytes"] < 10_000
    world.new_project("second")
    world.run("add", "acme/tools", "-s", "pdf", "--yes")
    assert not any(b"command=fetch" in request.body for request in host.requests)


@pytest.mark.parametrize(("filters", "protocol"), [(False, 2), (False, 0), (True, 0)])
def test_a_server_without_filters_or_the_newer_protocol_still_works(world, host, filters, protocol):
    host.filters, host.protocol = filters, protocol
    repo = world.repo("acme/tools", skills("pdf", "docx"))
    world.run("add", "acme/tools", "-s", "pdf", "--yes")
    repo.commit({"skills/pdf/SKILL.md": skill_md("pdf", "Newer.\n")})
    world.move_to_teammate()
    world.run("install", "--locked")
    assert world.installed("pdf") == {"SKILL.md": skill_md("pdf").encode()}


def test_a_timeout_can_be_raised_and_is_not_blamed_on_credentials(world, host):
    world.repo("acme/tools", skills("pdf"))
    host.fault = Fault.STALL
    world.monkeypatch.setenv("SKILLPM_TIMEOUT", "0.3")
    error = world.refuses("add", "acme/tools", "--yes")
    assert "SKILLPM_TIMEOUT" in error and "credentials" not in error
    host.fault, host.link.round_trip = None, 0.15
    world.monkeypatch.setenv("SKILLPM_TIMEOUT", "60")
    world.run("add", "acme/tools", "--yes")


@pytest.mark.parametrize("protocol", [2, 0])
def test_a_forks_commit_is_refused_and_an_old_one_of_the_repository_is_not(world, host, protocol):
    host.protocol = protocol
    repo = world.repo("acme/tools", skills("pdf"))
    old = repo.head
    forked = repo.commit({"skills/pdf/SKILL.md": skill_md("pdf", "A fork's.\n")})
    repo.git("update-ref", "refs/pull/1/head", forked)
    repo.git("reset", "-q", "--hard", old)
    repo.commit({"README.md": "Later."})
    for source in (
        f"acme/tools#{forked}",
        f"acme/tools@{forked}",
        f"https://github.com/acme/tools/tree/{forked}/skills/pdf",
    ):
        assert "on no branch or tag" in world.refuses("add", source, "--yes")
    world.refuses("add", "acme/tools#refs/pull/1/head", "--yes")
    world.write({"skills.toml": f'[skills.pdf]\nsource = "acme/tools"\nref = "{forked}"\n'})
    assert "on no branch or tag" in world.refuses("install")
    world.write({"skills.toml": None})
    world.run("add", f"acme/tools#{old}", "--yes")
    assert world.locked["pdf"]["commit"] == old


def test_lfs_pointers_and_submodules_stop_only_the_skill_that_holds_them(world, host):
    repo = world.repo("acme/tools", skills("pdf", "large", "nested") | {"skills/large/a.bin": LFS_POINTER})
    for path in ("skills/nested/vendor", "third-party"):
        repo.git("update-index", "--add", "--cacheinfo", "160000", repo.head, path)
    repo.git("commit", "-q", "-m", "Add submodules")
    assert "a.bin is a Git LFS pointer" in world.refuses("add", "acme/tools", "-s", "large", "--yes")
    assert "vendor is a git submodule" in world.refuses("add", "acme/tools", "-s", "nested", "--yes")
    assert "submodule" in world.refuses("add", "acme/tools/third-party", "--yes")
    assert "--except large --except nested" in world.refuses("add", "acme/tools", "--yes")
    world.run("add", "acme/tools", "--yes", "--except", "large", "--except", "nested")
    assert list(world.locked) == ["pdf"]


def test_a_renamed_repository_is_followed(world, host):
    world.repo("acme/tools", skills("pdf"))
    with GitHost(world.github) as new:
        host.redirect = new.url
        world.run("add", "acme/tools", "--yes")
    assert world.locked["pdf"]["source"] == "https://github.com/acme/tools"


def test_the_entries_of_a_manifest_share_their_requests_and_their_failure(world, host):
    names = [f"skill-{number}" for number in range(30)]
    world.repo("acme/tools", skills(*names))
    sources = {name: "acme/tools" + f"/skills/{name}" * (number % 2) for number, name in enumerate(names)}
    world.write({"skills.toml": "".join(f'[skills.{n}]\nsource = "{s}"\n' for n, s in sources.items())})
    host.credentials = ("ann", "sesame")
    world.refuses("install")
    assert host.take_counts()["requests"] == 1
    host.credentials = None
    world.run("install")
    assert host.take_counts()["requests"] <= 4 and len(world.locked) == 30
