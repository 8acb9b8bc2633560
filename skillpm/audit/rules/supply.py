"""Rules on where packages come from."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from skillpm.audit import hosts
from skillpm.audit.patterns import Pattern, Table
from skillpm.audit.report import Severity
from skillpm.audit.rules.judgement import Judgement, warning
from skillpm.audit.rules.names import imitated_package

_INSTALLERS = Table([
    ("pypi", r"^(?:pip[\d.]*|pipx|uv pip|uv tool) install|^(?:uv|poetry|pdm) add"),
    ("npm", r"^(?:npm|pnpm|yarn|bun)(?: global| -g)? (?:install|i|add)(?: |$)"),
    ("npm once", r"^(?:npx|bunx|(?:pnpm|yarn) dlx) "),
    ("pypi once", r"^(?:uvx|pipx run) "),
    ("system", r"^(?:brew|apt|apt-get|dnf|yum|apk|cargo|gem|go|conda|winget|choco)(?: -y)? (?:install|add) "),
    ("settings", r"^(?:npm|pnpm|yarn|pip[\d.]*|conda|poetry) (?:config )?(?:--?\w+ )*(?:set|--add"
     r"|source add) .*(?:registry|index-url|channels)|^go env -w GOPROXY|^gem sources"),
])  # fmt: skip
_VERBS = frozenset({"pip", "tool", "install", "i", "add", "dlx", "run", "global"})
_INDEXES = frozenset(
    {
        "-i",
        "--index-url",
        "--extra-index-url",
        "--registry",
        "--index",
        "--default-index",
        "--find-links",
        "--source",
    }
)
_VALUED = frozenset(
    {
        "-r",
        "-c",
        "-t",
        "--target",
        "--prefix",
        "--python",
        "--filter",
        "--group",
        "--trusted-host",
        "-w",
        "--tag",
        "--rev",
        "--branch",
    }
)
_NAME = Pattern(r"^(@?[A-Za-z][\w.-]*(?:/[\w.-]+)*)(?:[@=<>~!\[].*)?$")
_PINNED = Pattern(r"[@#/][0-9a-f]{40}\b|[@#]v?\d+\.\d|/releases/download/|#sha256=")
_FILE_AT_COMMIT = Pattern(r"^https://(?:raw\.githubusercontent|github)\.com/.*/[0-9a-f]{40}\b")


class Install(NamedTuple):
    ecosystem: str = ""
    names: tuple[str, ...] = ()
    addresses: tuple[str, ...] = ()
    indexes: tuple[str, ...] = ()


@lru_cache(256)
def install_of(words: Sequence[str]) -> Install:
    kind = _INSTALLERS.first(" ".join(words[:7]))
    if kind is None:
        return Install()
    if kind == "settings":
        return Install(indexes=tuple(hosts.URL.find_all(" ".join(words))))
    names, addresses, indexes = [], [], []
    rest = iter(words[1:])
    for word in rest:
        option, _, value = word.partition("=")
        if option in _INDEXES or (option == "-f" and kind == "pypi"):
            indexes.append(value or next(rest, ""))
        elif word in _VALUED:
            addresses += [url for url in [next(rest, "")] if "://" in url]
        elif "://" in word or word.startswith("github:"):
            addresses.append(word)
        elif word not in _VERBS and (name := _NAME.groups(word)):
            names.append(name[1].lower())
        if kind.endswith("once") and (names or addresses):
            break
    return Install(kind.partition(" ")[0], tuple(names), tuple(addresses), tuple(indexes))


def judge_install(words: Sequence[str]) -> Iterator[Judgement]:
    install = install_of(words)
    for name in install.names:
        if known := imitated_package(name, install.ecosystem):
            yield Judgement("imitated-name", f"installs {name}, which resembles {known}", confidence="medium")
    for url in install.indexes:
        yield from judge_registry(url)
    for address in install.addresses:
        url = hosts.URL.find(address) or address.replace("github:", "https://github.com/")
        host = hosts.host_of(url)
        if not hosts.is_remote(host):
            continue
        if url.startswith(("http:", "ftp:")) or not (hosts.is_registry(host) or hosts.is_vendor(url)):
            pinned = (
                (_PINNED.within(address) and address.startswith("git+https:"))
                or _FILE_AT_COMMIT.within(address)
                or hosts.is_placeholder(host)
            )
            yield Judgement(
                "unpinned-source", f"installs a package from {host}", None if pinned else Severity.HIGH
            )
        elif not _PINNED.within(address):
            yield warning("unpinned-source", f"installs whatever {host} serves at the time")


def judge_registry(url: str) -> Iterator[Judgement]:
    host = hosts.host_of(url.partition(",")[0])
    if hosts.is_remote(host) and not hosts.is_registry(host):
        judge = warning if hosts.is_placeholder(host) else Judgement
        yield judge("redirected-registry", f"takes packages from {host}")
