"""A source as one value. An install with nothing to do needs only this file, so it compiles few patterns."""

import os
import re
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from skillpm.errors import SkillpmError
from skillpm.skill.model import DEFINITIONS

GITHUB = "github.com"
GITLAB = "gitlab.com"
# Hosts whose URLs are known to be repositories without a `.git` to say so.
PUBLIC_FORGES = frozenset({GITHUB, GITLAB, "bitbucket.org", "codeberg.org"})

_ON_GITHUB = re.compile(r"(?:https://github\.com/)?(\w[\w-]{0,99}/\w[\w-]{0,99})", re.ASCII)
_CONTROL = "[\x00-\x1f\x7f-\x9f\u200b\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
_FORGE_OVER_SSH = r"(?:ssh://|git://)?(?:[^/@]+@)?([^/:]+)(?::22(?=/))?[:/]/?(.+)"
_NOT_IN_A_REF = re.compile(r"^[-+/]|[ ~^:?*\[\\]|\.\.|@\{")


class Origin(StrEnum):
    GIT = "git"
    FOLDER = "folder"
    WEB = "web"


class Source(NamedTuple):
    origin: Origin
    url: str
    """The full URL without credentials, as the lock stores it; for a folder, its path."""
    text: str
    """The short spelling for the manifest and messages, without ref, path or skill."""
    ref: str | None = None
    path: str = ""
    skill: str | None = None
    version: str | None = None
    at: str | None = None
    """The X of `owner/repo@X`: a ref, a range or a skill, which only the repository's refs can tell."""
    ref_and_path: str | None = None
    """The `REF/path` of a page URL, undivided because a branch's name may hold slashes."""

    @property
    def remote(self) -> str:
        """The URL to hand to git."""
        return self.url.removeprefix("git+") if "://" in self.url else self.url

    @property
    def key(self) -> str:
        """Equal for two spellings of one repository. On the public forges, SSH and HTTPS are one."""
        if self.origin is Origin.FOLDER:
            return os.path.normpath(self.url)
        if self.origin is Origin.GIT and _ON_GITHUB.fullmatch(self.url):
            return self.url.lower()
        url = self.remote.rstrip("/")
        if self.origin is Origin.WEB:
            return url
        url = url.removesuffix(".git").rstrip("/")
        forge = re.fullmatch(_FORGE_OVER_SSH, url.removeprefix("https://"))
        if forge and forge[1].lower() in PUBLIC_FORGES:
            return f"https://{forge[1]}/{forge[2]}".lower()
        return url

    def as_git(self) -> "Source":
        """This web address taken as a git repository, spelled so that it is read as one from then on."""
        return self._replace(origin=Origin.GIT, url=f"git+{self.url}", text=f"git+{self.url}")


def parse_source(text: str, stored: bool = False) -> Source:
    """`stored` is for text from a manifest or lock, which means the same whatever `GH_HOST` is."""
    if stored and (source := _stored_remote(text)):
        return source
    from skillpm.sources.spellings import read_spelling

    return read_spelling(text, stored)


def has_control(text: str) -> bool:
    return not text.isprintable() and re.search(_CONTROL, text) is not None


def is_ref(text: str) -> bool:
    """Whether git can take `text` only as the name of a branch, tag or commit."""
    return bool(text) and not _NOT_IN_A_REF.search(text) and not has_control(text)


def folder_path(path: str) -> str:
    """A folder in a repository. A skill's defining file, or the README beside it, means its folder."""
    parts = [part for part in path.replace("\\", "/").split("/") if part not in ("", ".")]
    if ".." in parts or has_control(path):
        raise SkillpmError(
            f"the path {path!r} leaves its repository or holds a control character",
            "Give a folder inside the repository.",
        )
    if parts and (parts[-1] in DEFINITIONS or parts[-1].lower() == "readme.md"):
        parts.pop()
    return "/".join(parts)


@lru_cache(maxsize=1024)
def _stored_remote(text: str) -> Source | None:
    """None for a folder, whose meaning depends on the home folder."""
    if plain := _ON_GITHUB.fullmatch(text):
        return Source(Origin.GIT, f"https://{GITHUB}/{plain[1]}", plain[1])
    from skillpm.sources.spellings import read_spelling

    source = read_spelling(text, stored=True)
    return None if source.origin is Origin.FOLDER else source
