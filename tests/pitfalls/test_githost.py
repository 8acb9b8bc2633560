"""The test host must behave as it claims with plain git, or the tests that rely on it prove nothing."""

import subprocess

import pytest

from tests.support.files import skills
from tests.support.githost import Fault, GitHost


@pytest.fixture
def clone(world):
    world.repo("Acme/tools", {**skills("greet"), "noise.bin": bytes(range(256)) * 40})

    def run(url, *options, settings=()):
        command = ["git", *settings, "clone", "--bare", *options, f"{url}acme/tools", "copy"]
        world.monkeypatch.setenv("GIT_TERMINAL_PROMPT", "0")
        return subprocess.run(command, cwd=world.project, capture_output=True, text=True, timeout=30)

    return run


@pytest.mark.parametrize(("protocol", "requests"), [(2, 3), (0, 2)])
def test_a_clone_is_served_and_counted(world, clone, protocol, requests):
    with GitHost(world.github, protocol=protocol) as host:
        assert clone(host.url).returncode == 0
        counts = host.take_counts()
        assert counts["requests"] == requests and counts["bytes"] > 500
        assert host.take_counts() == {"requests": 0, "bytes": 0}


@pytest.mark.parametrize("filters", [True, False])
def test_filters_can_be_withdrawn(world, clone, filters):
    with GitHost(world.github, filters=filters) as host:
        assert ("filtering not recognized" in clone(host.url, "--filter=blob:none").stderr) != filters


def test_credentials_are_demanded(world, clone):
    with GitHost(world.github, credentials=("ada", "right")) as host:
        assert clone(host.url).returncode != 0
        assert clone(host.url.replace("//", "//ada:wrong@")).returncode != 0
        assert clone(host.url.replace("//", "//ada:right@")).returncode == 0


def test_tls_needs_the_private_authority(world, clone):
    with GitHost(world.github, tls=True) as host:
        assert "certificate" in clone(host.url).stderr
        settings = ["-c", f"http.sslCAInfo={host.authority}", "-c", "http.schannelUseSSLCAInfo=true"]
        assert clone(host.url, settings=settings).returncode == 0


@pytest.mark.parametrize("fault", [fault for fault in Fault if fault is not Fault.STALL])
def test_a_fault_breaks_the_pack_alone(world, clone, fault):
    with GitHost(world.github, fault=fault) as host:
        assert clone(host.url).returncode != 0
        assert b"command=fetch" in host.requests[-1].body
