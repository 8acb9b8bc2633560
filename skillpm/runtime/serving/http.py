"""The server on a port: loopback unless told otherwise, and then only with a token."""

import hmac
import ipaddress
import os
import socket
from collections.abc import Sequence
from typing import Any, NamedTuple

import mcp_types as types
import uvicorn
from mcp.server.lowlevel import Server
from mcp.server.transport_security import TransportSecuritySettings
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from skillpm.errors import SkillpmError
from skillpm.runtime.settings import TOKEN_VARIABLE

_MIN_TOKEN_LENGTH = 16
_LOOPBACK_NAMES = ("127.0.0.1", "localhost", "[::1]")


class Listener(NamedTuple):
    socket: socket.socket
    token: str

    @property
    def host(self) -> str:
        address: str = self.socket.getsockname()[0]
        return f"[{address}]" if ":" in address else address

    @property
    def url(self) -> str:
        return f"http://{self.host}:{self.socket.getsockname()[1]}/mcp"


def listen(host: str, port: int) -> Listener:
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    try:
        family, kind, protocol, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        if not _is_loopback(str(address[0])) and len(token) < _MIN_TOKEN_LENGTH:
            hint = f"Set {TOKEN_VARIABLE} to a random text of {_MIN_TOKEN_LENGTH} characters or more."
            raise SkillpmError(f"serving on {host} needs a token, because other machines can reach it", hint)
        # With the protocol given, asyncio turns off Nagle's algorithm, which would delay each reply by 40 ms.
        listener = socket.socket(family, kind, protocol)
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, os.name != "nt")
        listener.bind(address)
        listener.listen(1024)
    except (OSError, UnicodeError) as error:
        hint = "Choose another --port or --host; `--port 0` takes a free one."
        raise SkillpmError(f"cannot listen on {host}, port {port}: {error}", hint) from None
    return Listener(listener, token)


async def run_on_http(server: Server[Any], listener: Listener, origins: Sequence[str]) -> None:
    async def prefer_sessions(*_: object) -> types.DiscoverResult:
        """Protocol 2026-07-28 has no HTTP sessions, so clients are steered to a version with them."""
        versions = list(HANDSHAKE_PROTOCOL_VERSIONS)
        return types.DiscoverResult(supported_versions=versions, capabilities=server.get_capabilities())

    server.add_request_handler("server/discover", types.RequestParams, prefer_sessions)
    names = [form for name in (*_LOOPBACK_NAMES, listener.host) for form in (name, f"{name}:*")]
    security = TransportSecuritySettings(
        # A token already keeps out a page that has rebound its name to this address.
        validate_host=not listener.token,
        allowed_hosts=names,
        allowed_origins=[*(f"http://{name}:*" for name in _LOOPBACK_NAMES), *origins],
    )
    app: ASGIApp = server.streamable_http_app(transport_security=security)
    if listener.token:
        app = _requiring(listener.token, app)
    config = uvicorn.Config(
        app, log_config=None, access_log=False, timeout_graceful_shutdown=1, lifespan="on"
    )
    await uvicorn.Server(config).serve([listener.socket])


def _is_loopback(address: str) -> bool:
    return ipaddress.ip_address(address).is_loopback


def _requiring(token: str, app: ASGIApp) -> ASGIApp:
    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        scheme, _, given = dict(scope.get("headers", ())).get(b"authorization", b"").partition(b" ")
        if scope["type"] == "lifespan" or (
            scheme.lower() == b"bearer" and hmac.compare_digest(given.strip(), os.fsencode(token))
        ):
            await app(scope, receive, send)
        else:
            await Response("A bearer token is required", 401, {"WWW-Authenticate": "Bearer"})(
                scope, receive, send
            )

    return guarded
