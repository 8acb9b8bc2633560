"""What the indexes have withdrawn. Every `install` asks, so this reads local files and imports little."""

from collections.abc import Iterable
from typing import NamedTuple

from skillpm.registry.address import GITHUB, address_of
from skillpm.registry.local import ADVISORIES, LocalIndex, local_indexes
from skillpm.tables import Table, parse_toml

KINDS = ("digest", "commit", "source")
_HEX = frozenset("0123456789abcdef")


class Advisory(NamedTuple):
    kind: str
    """What is withdrawn: `digest`, `commit` or `source`."""
    value: str
    reason: str
    link: str
    index_name: str

    def __str__(self) -> str:
        return f"the {self.index_name} index withdrew {self.kind} {self.value}: {self.reason} ({self.link})"


class Advisories:
    def __init__(self, advisories: Iterable[Advisory] = ()) -> None:
        self._by_subject: dict[object, list[Advisory]] = {}
        for advisory in advisories:
            self._by_subject.setdefault(_subject(advisory.kind, advisory.value), []).append(advisory)

    @classmethod
    def load(cls) -> "Advisories":
        """Those of the bundled index and of the user's. A damaged copy is an error, never an empty list."""
        return cls(advisory for index in local_indexes() for advisory in read_advisories(index))

    def matching(self, source_url: str, commit: str | None, digest: str | None) -> list[Advisory]:
        """A commit or a digest is withdrawn wherever it turns up, in a fork or a copy too."""
        if not self._by_subject:
            return []
        host, path = address_of(source_url) if source_url else ("", "")
        parts = path.split("/")
        # What lies below a withdrawn source, such as its archive's URL, is withdrawn with it.
        above = [("source", (host, "/".join(parts[:length]))) for length in range(len(parts) + 1)]
        subjects = dict.fromkeys([_subject("digest", digest or ""), _subject("commit", commit or ""), *above])
        return [advisory for subject in subjects for advisory in self._by_subject.get(subject, ())]


def read_advisories(index: LocalIndex) -> list[Advisory]:
    return index.read(ADVISORIES, lambda text, where: parse_advisories(text, where, index.name))


def parse_advisories(text: str, where: str, index_name: str) -> list[Advisory]:
    table = parse_toml(text, where)
    # A misspelt key would silently withdraw nothing.
    table.only(["advisory"])
    return [_advisory(entry, index_name) for entry in table.tables("advisory")]


def _advisory(table: Table, index_name: str) -> Advisory:
    table.only([*KINDS, "reason", "link"])
    kinds = [kind for kind in KINDS if kind in table.values]
    if len(kinds) != 1:
        raise table.error("needs exactly one of `digest`, `commit` and `source`")
    kind = kinds[0]
    value, reason, link = (table.require(key, str).strip() for key in (kind, "reason", "link"))
    if kind == "digest" and not is_digest(value.lower()):
        raise table.error("`digest` must be `sha256:` and 64 hex digits")
    if kind == "commit" and not is_commit(value.lower()):
        raise table.error("`commit` must be a full commit id")
    if kind == "source" and not _is_whole_source(value):
        hint = "To withdraw one skill or one version, give its `digest` or `commit`."
        raise table.error("`source` must be a whole source, such as `owner/repo` or its URL", hint)
    if not reason:
        raise table.error("`reason` is empty")
    if not link.startswith(("https://", "http://")):
        raise table.error("`link` must be a web address")
    return Advisory(kind, value, " ".join(reason.split()), link, index_name)


def is_digest(text: str) -> bool:
    return len(text) == 71 and text.startswith("sha256:") and _HEX.issuperset(text[7:])


def is_commit(text: str) -> bool:
    return len(text) in (40, 64) and _HEX.issuperset(text)


def _is_whole_source(text: str) -> bool:
    host, path = address_of(text)
    if "#" in text or "/-/" in path:
        return False
    return path.count("/") == 1 and "@" not in path if host == GITHUB else bool(host or path)


def _subject(kind: str, value: str) -> object:
    return kind, address_of(value) if kind == "source" else value.lower()
