"""The one HTTP client: certificates, proxies, timeouts, retries, size limits and tokens."""

import io
import os
import ssl
import threading
import time
import urllib.request
from collections.abc import Mapping
from contextlib import closing
from http import HTTPStatus
from typing import BinaryIO, NamedTuple, Self

import httpx
import truststore

from skillpm import __version__
from skillpm.errors import SkillpmError
from skillpm.sources.credentials import token_for
from skillpm.sources.spec import GITHUB
from skillpm.sources.timeout import timeout_seconds

ATTEMPTS = 3
FIRST_PAUSE = 0.25
MAX_BODY_BYTES = 64 * 2**20

_LONGEST_PAUSE = 5
_MAX_REDIRECTS = 10
_SLOWEST_BYTES_PER_SECOND = 1024
_PASSING_FAULTS = frozenset({408, 429, 500, 502, 503, 504})
# GitHub answers 404 for what is private.
_MAY_BE_PRIVATE = frozenset({401, 403, 404})
_GITHUB_FILE_HOSTS = frozenset({"api.github.com", "codeload.github.com", "raw.githubusercontent.com"})


class StatusError(SkillpmError):
    """The server answered, and said no."""

    def __init__(self, url: httpx.URL, status: int) -> None:
        phrase = next((f" {known.phrase}" for known in HTTPStatus if known == status), "")
        if status in _MAY_BE_PRIVATE:
            hint = "Check the URL. If it is private on GitHub, set GH_TOKEN or run `gh auth login`."
        elif status == HTTPStatus.PROXY_AUTHENTICATION_REQUIRED:
            hint = "Put the proxy's user name and password in HTTPS_PROXY and HTTP_PROXY."
        else:
            hint = "Try again later." if status in _PASSING_FAULTS else "Check the URL."
        super().__init__(f"{shown(url)} answered {status}{phrase}", hint)
        self.status = status
        self.is_passing = status in _PASSING_FAULTS


class Reply(NamedTuple):
    url: str
    """Where the body came from, after redirects."""
    etag: str | None
    last_modified: str | None
    unchanged: bool = False
    """The validators that were sent still hold, and there is no body."""
    body: bytes = b""


class Http:
    """Reuses connections until it is closed. May be shared by threads. Raises only `SkillpmError`."""

    def __init__(self) -> None:
        self._timeout = timeout_seconds()
        self._clients: dict[str | None, httpx.Client] = {}
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        for client in self._clients.values():
            client.close()

    def get(
        self, url: str, limit: int = MAX_BODY_BYTES, etag: str | None = None, last_modified: str | None = None
    ) -> Reply:
        """The body in memory. With an earlier reply's validators, the reply may be `unchanged`."""
        validators = {"If-None-Match": etag, "If-Modified-Since": last_modified}
        headers = {name: value for name, value in validators.items() if value and value.isascii()}
        body = io.BytesIO()
        return self._follow(url, headers, body, limit)._replace(body=body.getvalue())

    def download(self, url: str, into: BinaryIO, limit: int) -> Reply:
        """The body written to `into`, which is emptied first."""
        return self._follow(url, {}, into, limit)

    def _follow(self, address: str, headers: Mapping[str, str], into: BinaryIO, limit: int) -> Reply:
        url = _checked_url(address)
        for _ in range(_MAX_REDIRECTS + 1):
            response = self._as_whoever_may(url, headers, into, limit)
            unchanged = response.status_code == HTTPStatus.NOT_MODIFIED and bool(headers)
            if response.status_code == HTTPStatus.OK or unchanged:
                sent = response.headers
                return Reply(str(url), sent.get("ETag"), sent.get("Last-Modified"), unchanged)
            if response.next_request is None:
                raise StatusError(url, response.status_code)
            target = _checked_url(str(response.next_request.url))
            if url.scheme == "https" and target.scheme != "https":
                hint = "Anyone on the network could change that content. Ask the site to serve it over https."
                raise SkillpmError(f"{shown(url)} redirects to plain http, at {shown(target)}", hint)
            url = target
        raise SkillpmError(f"{shown(url)} redirects more than {_MAX_REDIRECTS} times", "Check the URL.")

    def _as_whoever_may(
        self, url: httpx.URL, headers: Mapping[str, str], into: BinaryIO, limit: int
    ) -> httpx.Response:
        """Anonymous first, so that an expired token cannot fail a public file. Each hop is judged alone."""
        response = self._with_retries(url, headers, into, limit)
        if response.status_code in _MAY_BE_PRIVATE and url.scheme == "https":
            host = url.netloc.decode()
            if token := token_for(GITHUB if host in _GITHUB_FILE_HOSTS else host):
                return self._with_retries(url, {**headers, "Authorization": f"Bearer {token}"}, into, limit)
        return response

    def _with_retries(
        self, url: httpx.URL, headers: Mapping[str, str], into: BinaryIO, limit: int
    ) -> httpx.Response:
        proxy = _proxy_for(url)
        attempt = 0
        while True:
            pause, attempt = FIRST_PAUSE * 2**attempt, attempt + 1
            try:
                response = self._once(self._client(proxy), url, headers, into, limit)
            except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
                broke_off = isinstance(error, httpx.NetworkError | httpx.RemoteProtocolError)
                if attempt == ATTEMPTS or not broke_off or _certificate_error(error):
                    raise self._explained(error, url, proxy) from None
            else:
                asked = response.headers.get("Retry-After", "")
                pause = float(asked) if asked.isdecimal() else pause
                if (
                    attempt == ATTEMPTS
                    or response.status_code not in _PASSING_FAULTS
                    or pause > _LONGEST_PAUSE
                ):
                    return response
            time.sleep(pause)

    def _once(
        self, client: httpx.Client, url: httpx.URL, headers: Mapping[str, str], into: BinaryIO, limit: int
    ) -> httpx.Response:
        with closing(client.send(client.build_request("GET", url, headers=headers), stream=True)) as response:
            if response.status_code != HTTPStatus.OK:
                return response
            # Each further layer of compression would multiply what one chunk can grow to.
            if response.headers.get("Content-Encoding", "").lower() not in ("", "identity", "gzip", "utf-8"):
                raise httpx.DecodingError("its content encoding was not asked for")
            declared = response.headers.get("Content-Length", "")
            if declared.isdecimal() and int(declared) > limit:
                raise _too_large(url, limit)
            into.seek(0)
            into.truncate()
            started = time.monotonic()
            for chunk in response.iter_bytes():
                if into.tell() + len(chunk) > limit:
                    raise _too_large(url, limit)
                into.write(chunk)
                if time.monotonic() - started > self._timeout + into.tell() / _SLOWEST_BYTES_PER_SECOND:
                    raise httpx.ReadTimeout("the body trickles")
            return response

    def _client(self, proxy: str | None) -> httpx.Client:
        with self._lock:
            if proxy not in self._clients:
                certificates = _certificates()
                self._clients[proxy] = httpx.Client(
                    verify=certificates,
                    proxy=proxy and _checked_proxy(proxy, certificates),
                    trust_env=False,
                    timeout=self._timeout,
                    headers={"User-Agent": f"skillpm/{__version__}", "Accept-Encoding": "gzip"},
                )
            return self._clients[proxy]

    def _explained(self, error: Exception, url: httpx.URL, proxy: str | None) -> SkillpmError:
        if refusal := _certificate_error(error):
            return SkillpmError(
                f"the certificate for {shown(url)} is not trusted: {refusal.verify_message}",
                "If your company has its own authority, add it to the system's store or set SSL_CERT_FILE.",
            )
        if proxy and isinstance(error, httpx.ConnectError | httpx.ConnectTimeout | httpx.ProxyError):
            return SkillpmError(
                f"could not reach {shown(url)} through the proxy {shown(httpx.URL(proxy))}: {error}",
                f"Check {url.scheme.upper()}_PROXY, or list the host in NO_PROXY.",
            )
        if isinstance(error, httpx.TimeoutException):
            return SkillpmError(
                f"{shown(url)} timed out after {self._timeout:g} s",
                "Try again, or set SKILLPM_TIMEOUT to more seconds.",
            )
        # These quote the header that they refuse, which may be the token.
        unsendable = isinstance(error, httpx.LocalProtocolError | UnicodeError)
        reason = "its host name or token is malformed" if unsendable else error
        return SkillpmError(f"could not download {shown(url)}: {reason}", "Check the URL and the network.")


def shown(url: httpx.URL) -> str:
    """The URL without the parts that may hold a secret, as the signed target of a redirect does."""
    return f"{url.scheme}://{url.netloc.decode()}{url.raw_path.decode().partition('?')[0]}".removesuffix("/")


def _checked_url(address: str) -> httpx.URL:
    try:
        url = httpx.URL(address)
        if url.scheme in ("http", "https") and url.host and (url.port or 0) < 2**16:
            return url
    except (httpx.InvalidURL, UnicodeError):
        pass
    visible = address.partition("?")[0].rpartition("@")[2]
    raise SkillpmError(f"{visible!r} is not an http or https URL", "Check the URL.")


def _too_large(url: httpx.URL, limit: int) -> SkillpmError:
    size = f"{limit >> 20} MiB" if limit >> 20 else f"{limit:,} bytes"
    return SkillpmError(f"{shown(url)} is past the limit of {size}", "Check that it is the right URL.")


def _proxy_for(url: httpx.URL) -> str | None:
    """Chosen here and not by httpx, so that an error can name it."""
    proxies = urllib.request.getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if not proxy or urllib.request.proxy_bypass(url.netloc.decode()):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _checked_proxy(address: str, certificates: ssl.SSLContext) -> httpx.Proxy:
    try:
        url = _checked_url(address)
    except SkillpmError:
        hint = "Set HTTPS_PROXY and HTTP_PROXY to a URL such as http://proxy.example.com:8080."
        raise SkillpmError("the proxy that is set is not an http or https proxy", hint) from None
    return httpx.Proxy(url, ssl_context=certificates if url.scheme == "https" else None)


def _certificates() -> ssl.SSLContext:
    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    # The stores of macOS and Windows do not read this variable themselves.
    if path := os.environ.get("SSL_CERT_FILE"):
        try:
            context.load_verify_locations(path)
        except OSError as error:
            hint = "Point it at a file of PEM certificates, or unset it."
            raise SkillpmError(f"SSL_CERT_FILE ({path}) cannot be used: {error.strerror}", hint) from None
    return context


def _certificate_error(error: BaseException | None) -> ssl.SSLCertVerificationError | None:
    while error is not None and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    return error
