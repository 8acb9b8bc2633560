"""A web server and a proxy on loopback, and builders for what sites serve."""

import hashlib
import io
import json
import select
import socket
import ssl
import stat
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

import trustme

from tests.support.files import Executable, Link, as_bytes

SCHEMA = "https://schemas.agentskills.io/discovery/0.2.0/schema.json"


class Page(NamedTuple):
    body: bytes | str = b""
    status: int = 200
    headers: tuple = ()


def redirect(location):
    return Page(status=302, headers={"Location": location})


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass

    def send(self, page):
        page = page if isinstance(page, Page) else Page(page)
        body = as_bytes(page.body)
        self.send_response(page.status)
        for name, value in {"Content-Length": len(body), **dict(page.headers)}.items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        host = self.server
        host.requests.append(self._request())
        page = host.pages.get(unquote(urlsplit(self.path).path), host.otherwise)
        if isinstance(page, list):
            page = page.pop(0) if len(page) > 1 else page[0]
        page = page(self) if callable(page) else page
        if page is None:
            self.close_connection = True
        else:
            self.send(page)

    def do_CONNECT(self):
        host = self.server
        host.requests.append(self._request())
        self.close_connection = True
        if host.tunnel_to is None:
            self.send(Page(status=403))
            return
        with socket.create_connection(host.tunnel_to.server_address) as far:
            self.send(Page(headers={"Content-Length": None}))
            other = {far: self.connection, self.connection: far}
            while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                other[ready].sendall(data)

    def _request(self):
        return Request(self.path, self.headers)


class Request(NamedTuple):
    path: str
    headers: object


class WebHost(ThreadingHTTPServer):
    """Serves `pages` by path: text, bytes, a `Page`, a list to give in turn, or a function of the handler.

    None hangs up. With `authority`, a path, it serves TLS for `names` and writes its private authority there.
    As a proxy it answers plain requests from its own pages, and tunnels every CONNECT to `tunnel_to`.
    """

    request_queue_size = 64

    def __init__(self, pages=(), authority=None, names=("127.0.0.1",), tunnel_to=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.pages = dict(pages)
        self.otherwise = Page("Not found", 404)
        self.requests = []
        self.tunnel_to = tunnel_to
        self.closing = threading.Event()
        self.address = f"127.0.0.1:{self.server_port}"
        self.url = f"{'https' if authority else 'http'}://{self.address}"
        if authority:
            issuer = trustme.CA()
            issuer.cert_pem.write_to_path(str(authority), append=True)
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            issuer.issue_cert(*names).configure_cert(context)
            self.socket = context.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, address):
        """Clients under test hang up on purpose."""

    @property
    def paths(self):
        return [request.path for request in self.requests]

    def publish(self, skills, under=""):
        """A 0.2.0 index. Each skill is the text of a SKILL.md, a dict of files, or an archive's bytes."""
        base = f"{under}/.well-known/agent-skills"
        entries = []
        for name, content in skills.items():
            kind, file = (
                ("skill-md", f"{name}/SKILL.md") if isinstance(content, str) else ("archive", f"{name}.tgz")
            )
            data = self.pages[f"{base}/{file}"] = as_bytes(
                tar_of(content) if isinstance(content, dict) else content
            )
            digest = f"sha256:{hashlib.sha256(data).hexdigest()}"
            entries.append(
                {"name": name, "description": "A skill.", "type": kind, "url": file, "digest": digest}
            )
        index = {"$schema": SCHEMA, "skills": entries}
        self.pages[f"{base}/index.json"] = lambda _: json.dumps(index)
        return index

    def publish_files(self, skills, under=""):
        """A 0.1.0 index. Each skill is a dict of files."""
        base = f"{under}/.well-known/skills"
        for name, files in skills.items():
            self.pages.update({f"{base}/{name}/{path}": content for path, content in files.items()})
        index = {
            "skills": [{"name": n, "description": "A skill.", "files": list(f)} for n, f in skills.items()]
        }
        self.pages[f"{base}/index.json"] = lambda _: json.dumps(index)
        return index


def tar_of(files, compressed=True):
    """`files` is a dict, or pairs where a name must repeat."""
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w:gz" if compressed else "w") as archive:
        for path, content in files.items() if isinstance(files, dict) else files:
            member = content if isinstance(content, tarfile.TarInfo) else tarfile.TarInfo()
            member.name = path
            if member is content:
                archive.addfile(member, io.BytesIO())
            elif isinstance(content, Link):
                member.type, member.linkname = tarfile.SYMTYPE, content
                archive.addfile(member)
            else:
                member.mode = 0o755 if isinstance(content, Executable) else 0o644
                member.size = len(as_bytes(content))
                archive.addfile(member, io.BytesIO(as_bytes(content)))
    return stream.getvalue()


def zip_of(files, compression=zipfile.ZIP_DEFLATED):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for path, content in files.items():
            member = zipfile.ZipInfo(path)
            kind = stat.S_IFLNK if isinstance(content, Link) else stat.S_IFREG
            member.external_attr = (kind | (0o755 if isinstance(content, Executable) else 0o644)) << 16
            archive.writestr(member, as_bytes(content), compression)
    return stream.getvalue()
