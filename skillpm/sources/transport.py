"""Two ways to ask a git server for refs and objects. Both go through git's own transports."""

import os
import re
import shutil
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from tempfile import mkdtemp
from typing import NamedTuple, Protocol

from skillpm.sources.git import Git, GitFailed, Process, make_bare
from skillpm.sources.spec import is_ref

MAX_PACK_BYTES = 4 * 2**30
MAX_REFS = 500_000
# A cache that a power cut has damaged is fetched again, so waiting for the disk would buy nothing.
_STORE_PACK = ("-c", "core.fsync=none", "index-pack", "--stdin", f"--max-input-size={MAX_PACK_BYTES}")
OBJECT_ID = re.compile(r"[0-9a-f]{40}")


class Refs(NamedTuple):
    commits: dict[str, str]
    """By full name, and `HEAD`. An annotated tag is given as its commit."""
    default_branch: str = ""


class Request(NamedTuple):
    objects: Collection[str]
    depth: int | None = None
    filter: str = ""


class DamagedPack(GitFailed):
    """Git could not store a pack: it arrived wrong, or the objects already there are damaged."""


class Transport(Protocol):
    def refs(self, prefixes: Sequence[str]) -> Refs: ...

    def fetch(self, request: Request) -> None: ...

    def close(self) -> None: ...


def connect(git: Git, url: str, scratch: str) -> Transport:
    """`git` names the repository that receives the objects."""
    rewritten = os.fsdecode(git.run("ls-remote", "--get-url", "--", url)).strip()
    if rewritten.startswith(("https://", "http://")):
        conversation = Conversation(git, rewritten)
        try:
            if conversation.begin():
                return conversation
        except BaseException:
            conversation.close()
            raise
        conversation.close()
    return Commands(git, url, scratch)


class Conversation:
    """Protocol version 2 over one connection of git's HTTP helper.

    Every `git ls-remote` and `git fetch` would open a connection and greet the server again, which is most
    of the time of a small download.
    """

    def __init__(self, git: Git, url: str) -> None:
        self._git = git
        self._helper = Process(git, [f"remote-{url.partition(':')[0]}", "origin", url])
        self._received = 0
        self._features: list[str] = []

    def begin(self) -> bool:
        """Whether the server speaks this protocol."""
        with self._helper.watched(lambda: self._received):
            self._send(b"stateless-connect git-upload-pack\n")
            answer = self._helper.stdout.readline()
            if answer != b"\n":
                if answer:
                    return False
                raise self._helper.failure()
            offered = dict(_text(line).partition("=")[::2] for line in self._packets(until=0))
        if offered.get("object-format", "sha1") != "sha1":
            raise GitFailed("the repository does not use SHA-1 object ids")
        self._features = offered.get("fetch", "").split()
        return "shallow" in self._features

    def refs(self, prefixes: Sequence[str]) -> Refs:
        commits, default_branch = {}, ""
        with self._helper.watched(lambda: self._received):
            lines = self._ask(
                "ls-refs", ["peel", "symrefs", *(f"ref-prefix {prefix}" for prefix in prefixes)]
            )
            for number, line in enumerate(lines):
                if number > MAX_REFS:
                    raise GitFailed(f"the repository has more than {MAX_REFS:,} refs")
                commit, name, *notes = [*_text(line).split(" "), ""]
                attributes = dict(note.partition(":")[::2] for note in notes)
                commits[name] = attributes.get("peeled", commit)
                if name == "HEAD":
                    default_branch = attributes.get("symref-target", "").removeprefix("refs/heads/")
        return _checked(commits, default_branch, prefixes)

    def fetch(self, request: Request) -> None:
        arguments = ["ofs-delta", "no-progress", *(f"want {wanted}" for wanted in request.objects)]
        if request.depth:
            arguments.append(f"deepen {request.depth}")
        if request.filter and "filter" in self._features:
            arguments.append(f"filter {request.filter}")
        with self._helper.watched(lambda: self._received):
            packets = self._ask("fetch", [*arguments, "done"])
            with Process(self._git, _STORE_PACK) as store:
                with suppress(BrokenPipeError):
                    for packet in packets:
                        if packet[:1] == b"\1":
                            store.stdin.write(packet[1:])
                        elif packet[:1] == b"\3":
                            raise GitFailed(_text(packet[1:]))
                try:
                    store.finish()
                except GitFailed as failure:
                    raise DamagedPack(failure.said) from None

    def close(self) -> None:
        self._helper.close()

    def _ask(self, command: str, arguments: Iterable[str]) -> Iterator[bytes]:
        self._send(_packet(f"command={command}") + b"0001" + b"".join(map(_packet, arguments)) + b"0000")
        return self._packets(until=2)

    def _send(self, data: bytes) -> None:
        try:
            self._helper.stdin.write(data)
            self._helper.stdin.flush()
        except OSError:
            raise self._helper.failure() from None

    def _packets(self, until: int) -> Iterator[bytes]:
        """Lengths below four are marks: 0 ends a message, 1 a section and 2 a whole response."""
        while True:
            head = self._read(4)
            if not re.fullmatch(b"[0-9a-fA-F]{4}", head):
                raise GitFailed("the server's reply is not git's protocol")
            length = int(head, 16)
            if length == until:
                return
            if length > 4:
                packet = self._read(length - 4)
                if packet.startswith(b"ERR "):
                    raise GitFailed(_text(packet[4:]))
                yield packet

    def _read(self, size: int) -> bytes:
        data = self._helper.stdout.read(size)
        if len(data) < size:
            raise self._helper.failure()
        self._received += size
        return data


class Commands:
    """`git ls-remote` and `git fetch`, for SSH, local repositories and servers of the older protocol."""

    def __init__(self, git: Git, url: str, scratch: str) -> None:
        self._git = git._replace(config=(*git.config, ("remote.origin.url", url)))
        self._scratch = scratch
        self._refs: tuple[dict[str, str], str] | None = None

    def refs(self, prefixes: Sequence[str]) -> Refs:
        if self._refs is None:
            listed = self._git.run_remote(
                "ls-remote", "--symref", "origin", "HEAD", "refs/heads/*", "refs/tags/*"
            )
            commits, default_branch = {}, ""
            for line in listed.splitlines():
                value, _, name = _text(line).partition("\t")
                if not value.startswith("ref: "):
                    commits[name.removesuffix("^{}")] = value
                elif name == "HEAD":
                    default_branch = value.removeprefix("ref: refs/heads/")
            self._refs = commits, default_branch
        return _checked(*self._refs, prefixes)

    def fetch(self, request: Request) -> None:
        options = [f"--depth={request.depth}"] if request.depth else []
        options += [f"--filter={request.filter}"] if request.filter else []
        try:
            self._fetch(options, request.objects)
        except GitFailed as failure:
            # An old server hands out only what a branch or a tag leads to.
            if not re.search("unadvertised object|not our ref|does not support shallow", failure.said):
                raise
            self._fetch([], ["+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"])
            wanted = "\n".join(request.objects).encode()
            if b" missing" in self._git.run("cat-file", "--batch-check", stdin=wanted):
                raise

    def close(self) -> None:
        """Each command has closed its own connection."""

    def _fetch(self, options: list[str], wanted: Iterable[str]) -> None:
        """Through a repository of its own, so that the shared one has no refs or shallow marks to lock."""
        landing = mkdtemp(dir=self._scratch)
        make_bare(landing)
        settings = (("fetch.unpackLimit", "1"), ("maintenance.auto", "false"), ("core.hooksPath", os.devnull))
        git = self._git._replace(git_dir=landing, config=(*self._git.config, *settings))
        arguments = ["--progress", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--stdin"]
        git.run_remote("fetch", *arguments, *options, "origin", stdin="\n".join(wanted).encode() + b"\n")
        for folder, _, names in os.walk(os.path.join(landing, "objects")):
            target = os.path.join(self._git.git_dir or "", os.path.relpath(folder, landing))
            os.makedirs(target, exist_ok=True)
            # Git takes a pack to be there once its index is.
            for name in sorted(names, key=lambda name: name.endswith(".idx")):
                if not name.endswith(".promisor") and not os.path.exists(os.path.join(target, name)):
                    os.replace(os.path.join(folder, name), os.path.join(target, name))
        shutil.rmtree(landing, ignore_errors=True)


def _checked(commits: dict[str, str], default_branch: str, prefixes: Sequence[str]) -> Refs:
    """A server may send more than was asked for, such as `refs/pull/*`, and anything in place of an id."""
    asked = {name: commit for name, commit in commits.items() if name.startswith(tuple(prefixes))}
    if not all(map(OBJECT_ID.fullmatch, asked.values())):
        raise GitFailed("the server listed a ref with something other than a SHA-1 object id")
    return Refs(asked, default_branch if is_ref(default_branch) else "")


def _packet(line: str) -> bytes:
    data = line.encode(errors="replace") + b"\n"
    return b"%04x%s" % (len(data) + 4, data)


def _text(packet: bytes) -> str:
    return packet.decode(errors="replace").removesuffix("\n")
