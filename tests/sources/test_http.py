import gzip
import socket

import pytest

from skillpm.errors import SkillpmError
from skillpm.sources import http
from skillpm.sources.http import Http, StatusError
from tests.support.webhost import Page, WebHost, redirect


@pytest.fixture(autouse=True)
def _isolated(world, monkeypatch):
    monkeypatch.setattr(http, "FIRST_PAUSE", 0)


@pytest.fixture
def site():
    with WebHost({"/a": "hello"}) as host:
        yield host


@pytest.fixture
def authority(tmp_path):
    return tmp_path / "authority.pem"


@pytest.fixture
def secure(authority, monkeypatch):
    names = ("127.0.0.1", "site.invalid")
    with WebHost({"/a": "secure hello"}, authority, names) as host:
        monkeypatch.setenv("SSL_CERT_FILE", str(authority))
        yield host


@pytest.fixture
def deaf_address():
    """A port of our own on which nothing listens."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{reserved.getsockname()[1]}"


def get(url, **options):
    with Http() as client:
        return client.get(url, **options)


def failure(url, **options):
    with pytest.raises(SkillpmError) as caught:
        get(url, **options)
    return f"{caught.value.message} {caught.value.hint}"


def test_follows_redirects_and_says_where_it_ended(site):
    site.pages["/old"] = redirect("a")
    reply = get(f"{site.url}/old")
    assert (reply.body, reply.url) == (b"hello", f"{site.url}/a")


def test_a_redirect_loop_ends(site):
    site.pages["/loop"] = redirect("/loop")
    assert "redirects more than" in failure(f"{site.url}/loop")


def test_a_redirect_to_a_file_is_refused(site, tmp_path):
    site.pages["/a"] = redirect(tmp_path.as_uri())
    assert "not an http or https URL" in failure(f"{site.url}/a")


def test_https_is_not_left_for_http(secure, site):
    secure.pages["/a"] = redirect(f"{site.url}/a")
    assert "plain http" in failure(f"{secure.url}/a")
    assert not site.requests


def test_a_signed_redirect_is_not_shown(site):
    site.pages["/a"] = redirect("/gone?signature=hunter2")
    message = failure(f"{site.url}/a")
    assert "/gone answered 404" in message and "hunter2" not in message


def test_conditional_request(site):
    site.pages["/a"] = lambda request: (
        Page(status=304)
        if request.headers["If-None-Match"] == '"1"'
        else Page("hello", headers={"ETag": '"1"'})
    )
    first = get(f"{site.url}/a")
    assert (first.unchanged, first.body) == (False, b"hello")
    assert get(f"{site.url}/a", etag=first.etag).unchanged


def cut_short(request):
    request.send(Page("the start of a longer reply", headers={"Content-Length": 1000}))


@pytest.mark.parametrize(
    "fault", [Page(status=503), Page(status=429, headers={"Retry-After": 0}), None, cut_short]
)
def test_passing_faults_are_retried_a_few_times(site, fault):
    site.pages["/a"] = [fault, fault, "hello"]
    assert get(f"{site.url}/a").body == b"hello"
    site.pages["/b"] = fault
    assert f"{site.url}/b" in failure(f"{site.url}/b")
    assert site.paths.count("/b") == http.ATTEMPTS


@pytest.mark.parametrize("page", [Page(status=404), Page(status=429, headers={"Retry-After": 3600})])
def test_a_lasting_refusal_is_not_retried(site, page):
    site.pages["/a"] = page
    with pytest.raises(StatusError) as caught:
        get(f"{site.url}/a")
    assert (caught.value.status, len(site.requests)) == (page.status, 1)


def silent(request):
    request.server.closing.wait()


def trickling(request):
    request.send(Page(headers={"Content-Length": 900}))
    while not request.server.closing.wait(0.02):
        request.wfile.write(b"x")


@pytest.mark.parametrize("page", [silent, trickling])
def test_a_timeout_says_how_to_raise_it(site, monkeypatch, page):
    monkeypatch.setenv("SKILLPM_TIMEOUT", "0.2")
    site.pages["/a"] = page
    message = failure(f"{site.url}/a")
    assert "timed out after 0.2 s" in message and "SKILLPM_TIMEOUT" in message


@pytest.mark.parametrize("value", ["soon", "0", "-1", "nan", "inf"])
def test_a_bad_timeout_is_named(site, monkeypatch, value):
    monkeypatch.setenv("SKILLPM_TIMEOUT", value)
    assert "SKILLPM_TIMEOUT is" in failure(site.url)


def endless(request):
    request.send(Page(headers={"Content-Length": None}))
    while not request.server.closing.is_set():
        request.wfile.write(bytes(65536))


@pytest.mark.parametrize(
    "page",
    [
        Page(headers={"Content-Length": 2**40}),
        Page(gzip.compress(bytes(2**20)), headers={"Content-Encoding": "gzip"}),
        endless,
    ],
    ids=["declared", "compressed", "endless"],
)
def test_size_limit(site, page):
    site.pages["/a"] = page
    assert "past the limit of 5,000 bytes" in failure(f"{site.url}/a", limit=5000)


def test_one_layer_of_compression_is_read_and_two_are_refused(site):
    once = gzip.compress(b"hello")
    site.pages["/1"] = Page(once, headers={"Content-Encoding": "gzip"})
    site.pages["/2"] = Page(gzip.compress(once), headers={"Content-Encoding": "gzip, gzip"})
    assert get(f"{site.url}/1").body == b"hello"
    assert "content encoding" in failure(f"{site.url}/2")


def test_a_private_authority_is_trusted_only_when_named(secure, monkeypatch):
    assert get(f"{secure.url}/a").body == b"secure hello"
    monkeypatch.delenv("SSL_CERT_FILE")
    message = failure(f"{secure.url}/a")
    assert "is not trusted" in message and "SSL_CERT_FILE" in message


def test_a_certificate_for_another_name_is_refused(authority, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(authority))
    with WebHost({"/a": "hello"}, authority, ["other.invalid"]) as host:
        assert "is not trusted" in failure(f"{host.url}/a")


def test_an_unusable_certificate_file_is_named(secure, authority):
    authority.write_text("not a certificate")
    assert f"SSL_CERT_FILE ({authority})" in failure(f"{secure.url}/a")


@pytest.mark.parametrize("variable", ["HTTPS_PROXY", "https_proxy", "ALL_PROXY"])
def test_https_goes_through_the_proxy_except_for_no_proxy_hosts(secure, monkeypatch, variable):
    with WebHost(tunnel_to=secure) as proxy:
        monkeypatch.setenv(variable, f"me:pw@{proxy.address}")
        assert get(f"{secure.url}/a").body == b"secure hello"
        monkeypatch.setenv("NO_PROXY", "other.invalid, ::1/128, 127.0.0.1")
        assert get(f"{secure.url}/a").body == b"secure hello"
    assert [(r.path, r.headers["Proxy-Authorization"]) for r in proxy.requests] == [
        (secure.address, "Basic bWU6cHc=")
    ]


def test_http_goes_through_the_proxy(site, monkeypatch):
    with WebHost({"/a": "from the proxy"}) as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        assert get(f"{site.url}/a").body == b"from the proxy"


def test_an_unreachable_proxy_is_named_without_its_password(secure, monkeypatch, deaf_address):
    monkeypatch.setenv("HTTPS_PROXY", f"http://me:hunter2@{deaf_address}")
    message = failure(f"{secure.url}/a")
    assert f"the proxy http://{deaf_address}" in message and "hunter2" not in message


def test_a_refusing_or_unusable_proxy_is_named(secure, monkeypatch):
    with WebHost() as proxy:
        monkeypatch.setenv("HTTPS_PROXY", proxy.url)
        assert f"the proxy {proxy.url}: 403" in failure(f"{secure.url}/a")
        monkeypatch.setenv("HTTPS_PROXY", f"socks5://{proxy.address}")
        assert "not an http or https proxy" in failure(f"{secure.url}/a")


def test_an_unreachable_host_is_named(deaf_address):
    assert f"could not download http://{deaf_address}/a" in failure(f"http://{deaf_address}/a")


def for_token(page):
    return lambda request: page if request.headers["Authorization"] == "Bearer hunter2" else Page(status=404)


def test_a_token_goes_only_to_its_own_host_and_only_when_needed(secure, authority, monkeypatch):
    monkeypatch.setenv("GH_HOST", secure.address)
    monkeypatch.setenv("GH_ENTERPRISE_TOKEN", "hunter2")
    with WebHost({"/file": "content", "/private": for_token("stolen")}, authority) as other:
        secure.pages["/asset"] = for_token(redirect(f"{other.url}/file"))
        secure.pages["/trap"] = for_token(redirect(f"{other.url}/private"))
        assert get(f"{secure.url}/a").body == b"secure hello"
        assert [request.headers["Authorization"] for request in secure.requests] == [None]
        assert get(f"{secure.url}/asset").body == b"content"
        assert "404" in failure(f"{secure.url}/trap")
    assert [request.headers["Authorization"] for request in other.requests] == [None, None]


def test_a_token_is_never_sent_in_the_clear(site, monkeypatch):
    monkeypatch.setenv("GH_HOST", site.address)
    monkeypatch.setenv("GH_ENTERPRISE_TOKEN", "hunter2")
    site.pages["/a"] = for_token("private")
    assert "404" in failure(f"{site.url}/a")
