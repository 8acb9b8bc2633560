"""Credentials, certificates and proxies, against real servers on loopback."""

import base64
import os
import signal
import socket

import pytest

from skillpm.sources.credentials import token_for
from tests.support.files import Executable, read_files, skill_md, skills, write_files
from tests.support.githost import Fault, GitHost
from tests.support.webhost import WebHost

TOKEN = "ghp_notARealToken0123456789"
ENCODED = base64.b64encode(f"x-access-token:{TOKEN}".encode()).decode()
posix_only = pytest.mark.skipif(os.name == "nt", reason="needs a script as a program, or POSIX signals")


@pytest.fixture(autouse=True)
def repo(world):
    return world.repo("acme/tools", skills("pdf"))


@pytest.fixture
def private(world):
    """A company's GitHub: TLS from its own authority, and nothing without the token."""
    with GitHost(world.github, tls=True, credentials=(None, TOKEN)) as host:
        world.monkeypatch.setenv("SSL_CERT_FILE", str(host.authority))
        world.monkeypatch.setenv("GH_HOST", host.address)
        yield host


def put_on_path(world, name, script):
    folder = write_files(world.root / "bin", {name: Executable(f"#!/bin/sh\n{script}\n")})
    world.monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)


@pytest.mark.parametrize("protocol", [2, 0])
def test_the_users_credential_helper_opens_a_private_repository(world, protocol):
    with GitHost(world.github, credentials=("ann", "sesame"), protocol=protocol) as host:
        world.serve_github_from(host.url)
        error = world.refuses("add", "acme/tools", "--yes")
        assert "private" in error and "credentials" in error
        world.configure_git("credential.helper", "!echo username=ann; echo password=sesame; true")
        world.run("add", "acme/tools", "--yes")
        world.move_to_teammate()
        world.run("install", "--locked")
    assert list(world.installed("pdf")) == ["SKILL.md"]


@posix_only
def test_a_terminal_gets_no_hidden_password_prompt(world):
    import fcntl
    import termios

    keyboard, terminal = os.openpty()
    with GitHost(world.github, credentials=("ann", "sesame")) as host:
        world.serve_github_from(host.url)
        own = {"start_new_session": True, "preexec_fn": lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0)}
        with world.spawn("add", "acme/tools", "--yes", stdin=terminal, **own) as process:
            try:
                assert "credentials" in process.communicate(timeout=30)[1]
            finally:
                os.close(keyboard)
                os.close(terminal)
    assert process.returncode == 2


@posix_only
def test_ctrl_c_stops_a_download_that_hangs(world):
    with GitHost(world.github, fault=Fault.STALL) as host:
        world.serve_github_from(host.url)
        with world.spawn("add", "acme/tools", "--yes") as process:
            assert host.stalled.wait(30)
            process.send_signal(signal.SIGINT)
            assert process.wait(20) == 130
    assert read_files(world.project) == {}


@posix_only
@pytest.mark.parametrize("holder", ["GH_ENTERPRISE_TOKEN", "GH_TOKEN", "GITHUB_TOKEN", "gh"])
def test_a_token_works_and_is_in_no_argument_file_or_message(world, private, holder):
    private.protocol = 0 if holder == "GH_TOKEN" else 2
    assert "GH_TOKEN" in world.refuses("add", "acme/tools", "--yes")
    if holder == "gh":
        put_on_path(world, "gh", f'[ "$3" = --hostname={private.address} ] && echo {TOKEN}')
    else:
        world.monkeypatch.setenv(holder, TOKEN)
    if holder in ("GH_TOKEN", "GITHUB_TOKEN"):
        world.monkeypatch.setenv("GITHUB_SERVER_URL", private.url)
    # Git logs the arguments of every process that it is or starts.
    world.monkeypatch.setenv("GIT_TRACE", str(world.home / "arguments"))
    said = world.run("add", "acme/tools", "--yes", "-v").text
    private.credentials = (None, "a newer token")
    said += world.refuses("add", "acme/tools#main", "--yes", "-v")
    written = read_files(world.home) | read_files(world.project, skip=())
    assert b"remote-https" in written["arguments"]
    everything = b"".join([said.encode(), *written.values()])
    assert TOKEN.encode() not in everything and ENCODED.encode() not in everything


def test_a_token_reaches_neither_another_host_nor_a_redirects(world, private):
    for name in ("GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN"):
        world.monkeypatch.setenv(name, TOKEN)
    with GitHost(world.github, tls=True, credentials=(None, TOKEN)) as other:
        both = private.authority.read_text() + other.authority.read_text()
        world.monkeypatch.setenv("SSL_CERT_FILE", str(write_files(world.root, {"both": both}) / "both"))
        world.refuses("add", f"{other.url}acme/tools.git", "--yes")
        private.redirect = other.url
        world.refuses("add", "acme/tools", "--yes")
    assert any(request.authorization for request in private.requests)
    assert len(other.requests) > 1 and not any(request.authorization for request in other.requests)


def test_each_variable_belongs_to_one_host(world):
    world.monkeypatch.setenv("PATH", str(world.home))
    world.monkeypatch.setenv("GITHUB_TOKEN", "second")
    assert token_for("github.com") == "second"
    world.monkeypatch.setenv("GH_TOKEN", "first")
    world.monkeypatch.setenv("GH_HOST", "git.invalid")
    assert token_for("GitHub.com") == "first"
    assert not any(map(token_for, ("git.invalid", "github.com.invalid", "github.com:8443")))


def test_a_token_is_not_sent_without_tls(world):
    with GitHost(world.github, credentials=(None, TOKEN)) as host:
        world.monkeypatch.setenv("GH_HOST", host.address)
        world.monkeypatch.setenv("GH_ENTERPRISE_TOKEN", TOKEN)
        world.refuses("add", f"{host.url}acme/tools.git", "--yes")
    assert host.requests and not any(request.authorization for request in host.requests)


def test_gh_host_is_locked_in_full_so_that_a_teammate_needs_no_variable(world, private):
    private.credentials = None
    world.run("add", "acme/tools", "--yes")
    assert world.locked["pdf"]["source"] == f"{private.url}acme/tools.git"
    world.monkeypatch.delenv("GH_HOST")
    world.move_to_teammate()
    private.take_counts()
    world.run("install", "--locked")
    assert private.requests


@pytest.mark.parametrize("setting", ["SSL_CERT_FILE", "http.sslCAInfo"])
def test_a_private_authority_is_trusted_once_named_and_no_other_is(world, setting):
    with GitHost(world.github, tls=True) as host, GitHost(world.github, tls=True) as stranger:
        assert "SSL_CERT_FILE" in world.refuses("add", f"{host.url}acme/tools.git", "--yes")
        name = world.monkeypatch.setenv if setting.isupper() else world.configure_git
        name(setting, str(host.authority))
        assert "certificate" in world.refuses("add", f"{stranger.url}acme/tools.git", "--yes")
        world.run("add", f"{host.url}acme/tools.git", "--yes")
    assert stranger.requests == []


@pytest.mark.parametrize("case", [str.upper, str.lower])
def test_git_goes_through_the_proxy_except_to_no_proxy_hosts(world, case):
    with GitHost(world.github, tls=True) as host, WebHost(tunnel_to=host) as proxy:
        world.configure_git("http.sslCAInfo", str(host.authority))
        world.monkeypatch.setenv(case("https_proxy"), proxy.url)
        world.run("add", f"{host.url}acme/tools.git", "--yes")
        assert proxy.paths == [host.address]
        world.monkeypatch.setenv(case("no_proxy"), "127.0.0.1")
        world.move_to_teammate()
        world.run("install")
        assert proxy.paths == [host.address]


def test_an_unreachable_or_refusing_proxy_is_named_without_its_password(world):
    with socket.socket() as held, WebHost() as refusing:
        held.bind(("127.0.0.1", 0))
        for address in (f"127.0.0.1:{held.getsockname()[1]}", refusing.address):
            world.monkeypatch.setenv("HTTPS_PROXY", f"http://ann:sesame@{address}")
            error = world.refuses("add", "https://git.invalid/acme/tools.git", "--yes")
            assert f"proxy {address}" in error and "sesame" not in error


@posix_only
@pytest.mark.parametrize(
    "url", ["git@git.invalid:acme/tools.git", "ssh://git@git.invalid:2222/acme/tools.git"]
)
def test_ssh_is_the_users_own_and_stays_ssh(world, repo, url):
    put_on_path(world, "ssh", "echo 'git@git.invalid: Permission denied (publickey).' >&2; exit 255")
    assert "SSH" in world.refuses("add", url, "--yes")
    put_on_path(world, "ssh", "echo 'Host key verification failed.' >&2; exit 255")
    assert "known_hosts" in world.refuses("add", url, "--yes")
    put_on_path(world, "ssh", f"exec git upload-pack '{repo.path}'")
    world.run("add", url, "--yes")
    assert world.locked["pdf"]["source"] == url
    repo.commit({"skills/pdf/SKILL.md": skill_md("pdf", "Newer.\n")})
    world.move_to_teammate()
    world.run("install", "--locked")
    assert world.installed("pdf") == {"SKILL.md": skill_md("pdf").encode()}
