"""Telling when two spellings name the same source."""

from typing import NamedTuple

GITHUB = "github.com"
_HOST_ALIASES = {
    **dict.fromkeys(("github", "ssh.github.com", "codeload.github.com", "raw.githubusercontent.com"), GITHUB),
    "gitlab": "gitlab.com",
}


class Address(NamedTuple):
    """A source without transport, user, port, letter case or `.git`. A folder has no host."""

    host: str
    path: str

    @property
    def owner(self) -> str:
        return self.path.partition("/")[0] if self.host else ""

    def __str__(self) -> str:
        return self.path if self.host == GITHUB else f"{self.host}/{self.path}"


def address_of(source: str) -> Address:
    """`source` is a URL, git's `user@host:path`, GitHub's `owner/repo` or a folder."""
    text = source.strip().casefold().replace("\\", "/").partition("#")[0].partition("?")[0]
    if "%" in text:
        from urllib.parse import unquote

        text = unquote(text).casefold()
    first = text.partition("/")[0]
    if "://" in text:
        host, _, path = text.partition("://")[2].partition("/")
    elif text.startswith(("/", ".", "~")) or text[1:2] == ":":
        host, path = "", text
    elif ":" in first:
        host, _, path = text.partition(":")
    elif "." in first:
        host, _, path = text.partition("/")
    else:
        host, path = GITHUB, text
    host = host.rpartition("@")[2]
    name, _, port = host.rpartition(":")
    host = (name if port.isdigit() else host).removeprefix("www.").rstrip(".")
    path = "/".join(part for part in path.split("/") if part not in ("", "."))
    return Address(_HOST_ALIASES.get(host, host), path.removesuffix(".git"))
