"""One git source: its refs, commits and blobs, from the cache or else the server."""

import json
import threading
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import closing, suppress
from typing import TypeVar

from skillpm.errors import SkillpmError
from skillpm.parallel import Meanwhile
from skillpm.reporter import Reporter
from skillpm.sources import failures
from skillpm.sources.cache import Cache
from skillpm.sources.git import Git, GitFailed
from skillpm.sources.git_listing import GitListing
from skillpm.sources.objects import Blob, ObjectStore
from skillpm.sources.spec import Source
from skillpm.sources.transport import DamagedPack, Refs, Request, Transport, connect

T = TypeVar("T")

BRANCHES = "refs/heads/"
TAGS = "refs/tags/"


def not_cached(label: str) -> SkillpmError:
    return SkillpmError(f"what is needed of {label} is not in the cache", "Run it once without --offline.")


class Repository:
    """Safe to use from several threads. Each question goes to the server at most once a run."""

    def __init__(self, source: Source, cache: Cache, scratch: str, reporter: Reporter, offline: bool) -> None:
        self.source = source
        self._cache = cache
        self._scratch = scratch
        self._reporter = reporter
        self._offline = offline
        self._store = ObjectStore(cache.place("git", source.key), scratch, source.text)
        self._git = self._store.git
        self._transport: Transport | None = None
        self._refs = Refs({})
        self._asked_prefixes: tuple[str, ...] = ()
        self._listings: dict[str, GitListing] = {}
        self._blobs: dict[str, Blob] = {}
        self._unreadable: SkillpmError | None = None
        self._walked: set[tuple[frozenset[str], bool]] = set()
        self._coming: dict[str, Meanwhile[dict[str, Blob]]] = {}
        self._lock = threading.RLock()

    def close(self) -> None:
        """Hang up. The next question connects again."""
        transport, self._transport = self._transport, None
        if transport:
            transport.close()

    def refs(self, prefixes: Sequence[str] = ("HEAD", BRANCHES, TAGS)) -> Refs:
        """At least the refs that start with `prefixes`; offline, as they were last seen."""
        key = f"refs {self.source.key}"
        with self._lock:
            unknown = tuple(prefix for prefix in prefixes if not prefix.startswith(self._asked_prefixes))
            if not unknown:
                return self._refs
            remembered = Refs(*json.loads(self._cache.get(key) or "[{}]"))
            if self._offline:
                if not any(name.startswith(unknown) for name in remembered.commits):
                    raise not_cached(self.source.text)
                return remembered
            self._reporter.status(f"Resolving {self.source.text}")
            if self._unreadable:
                raise self._unreadable
            try:
                answer = self._ask(lambda transport: transport.refs(unknown))
            except SkillpmError as error:
                # Or every skill of a silent source would wait for its own timeout.
                self._unreadable = error
                raise
            self._refs = _updated(self._refs, answer, unknown)
            self._asked_prefixes += unknown
            if (latest := _updated(remembered, answer, unknown)) != remembered:
                self._cache.put(key, json.dumps(latest).encode())
            return self._refs

    def listing(self, commit: str) -> GitListing:
        with self._lock:
            if commit not in self._listings:
                request = Request([commit], depth=1, filter="blob:none")
                entries = self._obtained(lambda: self._store.entries(commit), lambda: request)
                self._listings[commit] = GitListing(self, entries)
            return self._listings[commit]

    def blobs(self, ids: Iterable[str]) -> dict[str, Blob]:
        """At least the blobs with `ids`; those not yet here come in one request."""
        with self._lock:
            # Unlike `- keys()`, this does not walk every blob that is known.
            unread = set(ids).difference(self._blobs)
            for download in {self._coming[blob] for blob in unread & self._coming.keys()}:
                self._blobs.update(download.result())
            if unread := unread.difference(self._blobs):
                absent = set(unread)

                def read() -> dict[str, Blob] | None:
                    absent.update(unread)
                    sizes = self._store.sizes(unread)
                    if len(sizes) == len(unread):
                        return self._store.read(sizes)
                    absent.difference_update(sizes)
                    return None

                self._blobs.update(self._obtained(read, lambda: Request(sorted(absent), filter="blob:none")))
            return self._blobs

    def fetch_aside(self, ids: Iterable[str]) -> None:
        """Begin to bring blobs over a second connection, so that others need not wait behind them."""

        def download() -> dict[str, Blob]:
            twin = Repository(self.source, self._cache, self._scratch, Reporter(), self._offline)
            twin._git = self._git
            with closing(twin):
                return twin.blobs(unread)

        with self._lock:
            if unread := set(ids).difference(self._blobs).difference(self._coming):
                self._coming |= dict.fromkeys(unread, Meanwhile(download))

    def is_coming(self, blob: str) -> bool:
        return blob in self._coming and blob not in self._blobs

    def with_history(self, tips: Collection[str], trees: bool = False) -> Git:
        """Git, with every commit that `tips` lead to at hand, and on request their folders."""
        request = Request(sorted(set(tips)), filter="blob:none" if trees else "tree:0")
        walk = ["rev-list", "--quiet", "--stdin", *(["--objects", "--filter=blob:none"] if trees else [])]
        with self._lock:
            if (key := (frozenset(tips), trees)) not in self._walked:
                self._obtained(
                    lambda: self._store.git.run(*walk, stdin="\n".join(tips).encode()), lambda: request
                )
                self._walked.add(key)
        return self._store.git

    def is_published(self, commit: str) -> bool:
        """Whether a branch or tag leads to `commit`. A fork's commit can be fetched too, and is on none."""
        tips = {tip for name, tip in self.refs().commits.items() if name.startswith((BRANCHES, TAGS))}
        if commit in tips or not tips:
            return bool(tips)
        return commit.encode() in self.with_history(tips).run(
            "rev-list", "--stdin", stdin="\n".join(tips).encode()
        )

    def _obtained(self, read: Callable[[], T | None], request: Callable[[], Request]) -> T:
        """What `read` gives, fetched if it is not here, and again into an empty store after damage."""
        store = self._store
        with suppress(GitFailed):
            if not store.is_empty and (found := read()) is not None:
                return found
        if self._offline:
            raise not_cached(self.source.text)
        self._reporter.status(f"Downloading {self.source.text}")
        store.is_empty = False
        for last_try in (False, True):
            try:
                self._ask(lambda transport: transport.fetch(request()))
                if (found := read()) is not None:
                    return found
                raise GitFailed("the server did not send everything that was asked for")
            except GitFailed as failure:
                if last_try:
                    raise failures.explained(self.source.text, self.source.remote, failure) from None
                self._reporter.detail(f"Fetching {self.source.text} again: {failure.said}")
                store.clear()
                self._walked.clear()
                with suppress(GitFailed):
                    read()  # Finds out what is now absent.
        raise AssertionError

    def _ask(self, question: Callable[[Transport], T]) -> T:
        retries = 1
        while True:
            try:
                self._transport = self._transport or connect(self._git, self.source.remote, self._scratch)
                return question(self._transport)
            except DamagedPack:
                self.close()
                raise
            except GitFailed as failure:
                self.close()
                if better := failures.remedied(self._git, self.source.remote, failure):
                    self._git = better
                elif retries and failures.is_passing(failure):
                    retries -= 1
                else:
                    raise failures.explained(self.source.text, self.source.remote, failure) from None


def _updated(known: Refs, answer: Refs, prefixes: tuple[str, ...]) -> Refs:
    kept = {name: commit for name, commit in known.commits.items() if not name.startswith(prefixes)}
    return Refs(kept | answer.commits, answer.default_branch or known.default_branch)
