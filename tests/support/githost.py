"""A git host on loopback: smart HTTP over real `git upload-pack`, with a modelled link and staged faults.

with GitHost(world.github, credentials=("user", "secret")) as host:
    world.serve_github_from(host.url)
    world.run("add", "acme/tools", "--yes")
    assert host.bytes_sent < 100_000
"""

import base64
import gzip
import hashlib
import json
import os
import re
import socket
import ssl
import struct
import subprocess
import sys
import tempfile
import threading
import time
from enum import Enum, auto
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple

_ROUTE = re.compile(r"/(.+?)(?:\.git)?/(info/refs\?service=git-upload-pack|git-upload-pack)")
_PACK_START = re.compile(rb"[0-9a-f]{4}\x01P")
_EMPTY_PACK = b"PACK" + struct.pack(">II", 2, 0)


class Fault(Enum):
    """What the host does in place of sending a whole pack."""

    STALL = auto()
    """Send half, then nothing until the host stops."""
    RESET = auto()
    """Send half, then reset the connection."""
    TRUNCATE = auto()
    """Send half, then end the reply as if it were whole."""
    CORRUPT = auto()
    """Change one byte."""
    WITHHOLD = auto()
    """Send a well-formed pack without the objects that were asked for."""


class Request(NamedTuple):
    method: str
    path: str
    headers: dict
    """By lower-case name."""
    body: bytes

    @property
    def authorization(self):
        return self.headers.get("authorization")


class Link:
    """A connection costs two round trips (TCP and TLS), a request one, and all share the bandwidth."""

    def __init__(self, rtt_ms=40, mbit=50):
        self.round_trip = rtt_ms / 1000
        self._seconds_a_byte = 8 / (mbit * 1e6)
        self._busy_until = 0.0
        self._turn = threading.Lock()

    def carry(self, size):
        with self._turn:
            # Sleeping always overshoots a little; without this credit a long reply would fall below the rate.
            idle_since = max(self._busy_until, time.monotonic() - 0.005)
            arrival = self._busy_until = idle_since + size * self._seconds_a_byte
        time.sleep(max(arrival - time.monotonic(), 0))


class GitHost:
    """Serves ROOT/PATH.git, bare or not and in any letter case, at `url`.

    `credentials` (a user and a password, or None for any user), `filters`, `protocol`, `fault` and
    `redirect` (another host's URL) may be changed while it runs. With `tls`, `authority` is the PEM file
    of the private authority that signed its certificate.
    """

    def __init__(
        self, root, *, link=None, credentials=None, tls=False, filters=True, protocol=2, fault=None, port=0
    ):
        self.root = Path(root)
        self.link = link or Link(0, float("inf"))
        self.credentials = credentials
        self.filters = filters
        self.protocol = protocol
        self.fault = fault
        self.redirect = None
        self.requests = []
        self.bytes_sent = 0
        self.stalled = threading.Event()
        self.stopping = threading.Event()
        self._counting = threading.Lock()
        self._server = _Server(("127.0.0.1", port), _Handler)
        self._server.host = self
        self._scratch = tempfile.TemporaryDirectory() if tls else None
        self.authority = self._serve_tls() if tls else None
        self.server_address = self._server.server_address
        self.address = f"127.0.0.1:{self._server.server_port}"
        self.url = f"{'https' if tls else 'http'}://{self.address}/"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stopping.set()
        self._server.shutdown()
        self._server.server_close()
        if self._scratch:
            self._scratch.cleanup()

    def take_counts(self):
        """The traffic since the last call, which also empties `requests`. `GET /_stats` does the same."""
        with self._counting:
            counts = {"requests": len(self.requests), "bytes": self.bytes_sent}
            self.requests, self.bytes_sent = [], 0
        return counts

    def _serve_tls(self):
        import trustme

        authority = trustme.CA()
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert("127.0.0.1", "localhost").configure_cert(context)
        self._server.socket = context.wrap_socket(
            self._server.socket, server_side=True, do_handshake_on_connect=False
        )
        pem = Path(self._scratch.name, "authority.pem")
        authority.cert_pem.write_to_path(str(pem))
        return pem

    def _record(self, request=None, sent=0):
        with self._counting:
            self.requests += [request] if request else []
            self.bytes_sent += sent

    def _admits(self, authorization):
        if self.credentials is None:
            return True
        scheme, _, encoded = (authorization or "").partition(" ")
        if scheme.lower() != "basic":
            return False
        user, _, password = base64.b64decode(encoded).decode().partition(":")
        return password == self.credentials[1] and self.credentials[0] in (user, None)

    def _repository(self, path):
        found = self.root
        for part in f"{path}.git".lower().split("/"):
            found = next((entry for entry in found.glob("*") if entry.name.lower() == part), None)
            if found is None:
                break
        return found


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, request, client_address):
        # Clients hang up and distrust certificates on purpose.
        if not isinstance(sys.exception(), OSError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def setup(self):
        super().setup()
        self.host = self.server.host
        time.sleep(2 * self.host.link.round_trip)

    def log_message(self, *_):
        pass

    def do_GET(self):
        if self.path == "/_stats":
            self._answer(200, json.dumps(self.host.take_counts()))
        else:
            self._serve(b"")

    def do_POST(self):
        if self.headers.get("Transfer-Encoding") == "chunked":
            body = b"".join(iter(self._read_chunk, b""))
        else:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self._serve(gzip.decompress(body) if self.headers.get("Content-Encoding") == "gzip" else body)

    def _read_chunk(self):
        chunk = self.rfile.read(int(self.rfile.readline(), 16))
        self.rfile.readline()
        return chunk

    def _serve(self, body):
        host = self.host
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.command, self.path, headers, body)
        host._record(request)
        time.sleep(host.link.round_trip)
        route = _ROUTE.fullmatch(self.path)
        if host.redirect:
            self._answer(301, "", {"Location": host.redirect + self.path[1:]})
        elif not host._admits(request.authorization):
            self._answer(401, "Authentication required.\n", {"WWW-Authenticate": 'Basic realm="git"'})
        elif repository := route and host._repository(route[1]):
            self._upload_pack(repository, request)
        else:
            self._answer(404, "Repository not found.\n")

    def _answer(self, status, text, headers=()):
        self._begin(status, {"Content-Type": "text/plain", "Content-Length": len(text), **dict(headers)})
        self.wfile.write(text.encode())

    def _begin(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()

    def _upload_pack(self, repository, request):
        advertising = request.method == "GET"
        protocol = request.headers.get("git-protocol", "") if self.host.protocol == 2 else ""
        settings = [f"uploadpack.allowFilter={self.host.filters}", "uploadpack.allowAnySHA1InWant=true"]
        command = ["git", "-c", settings[0], "-c", settings[1], "upload-pack", "--stateless-rpc"]
        command += ["--advertise-refs", repository] if advertising else [repository]
        environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        kind = "advertisement" if advertising else "result"
        self._begin(
            200, {"Content-Type": f"application/x-git-upload-pack-{kind}", "Transfer-Encoding": "chunked"}
        )
        if advertising and "version=2" not in protocol:
            self._send(_packet(b"# service=git-upload-pack\n") + b"0000")
        with subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={**environment, "GIT_PROTOCOL": protocol},
        ) as git:
            git.stdin.write(request.body)
            git.stdin.close()
            if fault := self.host.fault:
                self._misbehave(fault, git.stdout.read())
            else:
                for data in iter(lambda: git.stdout.read1(65536), b""):
                    self._send(data)
        if not self.close_connection:
            self.wfile.write(b"0\r\n\r\n")

    def _misbehave(self, fault, reply):
        start = _PACK_START.search(reply)
        if start is None:
            self._send(reply)
            return
        middle = (start.start() + len(reply)) // 2
        if fault is Fault.CORRUPT:
            self._send(reply[:middle] + bytes([reply[middle] ^ 0xFF]) + reply[middle + 1 :])
        elif fault is Fault.WITHHOLD:
            pack = _EMPTY_PACK + hashlib.sha1(_EMPTY_PACK).digest()
            self._send(reply[: start.start()] + _packet(b"\1" + pack) + b"0000")
        else:
            self._send(reply[:middle])
        if fault is Fault.STALL:
            self.host.stalled.set()
            self.host.stopping.wait()
        if fault in (Fault.STALL, Fault.RESET):
            linger = struct.pack("HH" if os.name == "nt" else "ii", 1, 0)
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, linger)
            self.connection.close()
            self.close_connection = True

    def _send(self, data):
        if data:
            self.host._record(sent=len(data))
            self.host.link.carry(len(data))
            self.wfile.write(b"%x\r\n%b\r\n" % (len(data), data))


def _packet(payload):
    return b"%04x%b" % (len(payload) + 4, payload)
