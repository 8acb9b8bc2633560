"""What an http(s) URL pasted from a code host points at: a repository and a place in it, or a download."""

import re
from typing import NamedTuple
from urllib.parse import SplitResult, parse_qs, unquote

from skillpm.sources.spec import GITHUB, GITLAB, PUBLIC_FORGES

_DOWNLOAD_SUFFIXES = (".zip", ".skill", ".tar", ".tar.gz", ".tgz", ".md")
_DOWNLOAD_HOSTS = ("githubusercontent.com", "codeload.github.com", "api.github.com")
_DOWNLOAD_PAGE = re.compile(
    r"(raw|archive|get|zipball|tarball|downloads|jobs|package_files)/.+|releases/(.+/)?downloads?/.+"
)
_FILES_PAGE = re.compile(r"(?:tree|blob|blame)/(?:refs/(?:heads|tags)/)?(.+)")
_SRC_PAGE = re.compile(r"src/(?:(?:branch|tag|commit)/)?(.+)")
_REF_PAGE = re.compile(r"(?:commits?|releases/tag|tags)/(.+)")
_OTHER_PAGE = re.compile(r"(pulls?|pull-requests|issues|compare|releases|tags|wiki|discussions)(/.*)?")
# As in `owner/repo@X`; the `@` of a folder such as `packages/@scope` follows a slash.
SELECTOR = re.compile(r"(?<=[^/])@")


class Place(NamedTuple):
    repository: str
    ref: str | None = None
    path: str = ""
    ref_and_path: str | None = None
    at: str | None = None


def repository_url(scheme: str, host: str, path: str) -> str:
    """A company's own host keeps `.git`, by which a machine that does not know the host tells it is git."""
    path = re.sub(r"(\.git)+$", "", path)
    if not path or not all(re.fullmatch(r"(?!\.+$)[\w.~%+-]+", part) for part in path.split("/")):
        raise ValueError("does not name a repository")
    return f"https://{host}/{path}" if host in PUBLIC_FORGES else f"{scheme}://{host}/{path}.git"


def is_download(url: SplitResult) -> bool:
    """Whether the URL names one file, so that no index is looked for below it."""
    page = url.path.partition("/-/")[2]
    if url.netloc.removeprefix("www.") in PUBLIC_FORGES:
        page = page or "/".join(url.path.split("/")[3:])
    return (
        url.path.lower().endswith(_DOWNLOAD_SUFFIXES)
        or f".{url.netloc}".endswith(tuple(f".{host}" for host in _DOWNLOAD_HOSTS))
        or _DOWNLOAD_PAGE.fullmatch(page) is not None
    )


def place_of(url: SplitResult, github_host: str) -> Place | None:
    """None if the URL is not recognisably a repository. Raises ValueError for a page that shows no files."""
    host = url.netloc.removeprefix("www.")
    host = host if host in PUBLIC_FORGES else url.netloc
    parts = [part for part in url.path.split("/") if part]
    page = "/".join(parts[2:])
    if "_git" in parts[:-1]:
        return _azure_place(url, parts[: parts.index("_git") + 2])
    if "-" in parts[2:]:
        divide = parts.index("-", 2)
        page = "/".join(parts[divide + 1 :])
        if host == GITLAB or _FILES_PAGE.fullmatch(page) or _REF_PAGE.fullmatch(page):
            return _page_place(url, host, parts[:divide], page if "/" in page else "")
    if host == GITLAB:
        return None if parts[:1] == ["api"] or is_download(url) else _page_place(url, host, parts, "")
    if host in PUBLIC_FORGES or host == github_host or _FILES_PAGE.fullmatch(page):
        return _page_place(url, host, parts[:2], page)
    if re.fullmatch(r"src/(branch|tag|commit)/.+", page):
        return _page_place(url, host, parts[:2], page)
    return None


def _page_place(url: SplitResult, host: str, names: list[str], page: str) -> Place | None:
    if _DOWNLOAD_PAGE.fullmatch(page):
        return None
    path, *selector = SELECTOR.split("/".join(names), 1)
    if "/" not in path:
        raise ValueError("names an owner but no repository")
    repository = repository_url(url.scheme, host, path)
    if selector:
        return Place(repository, at=unquote("/".join(filter(None, [*selector, page]))))
    if files := _FILES_PAGE.fullmatch(page) or (host != GITHUB and _SRC_PAGE.fullmatch(page)):
        return Place(repository, ref_and_path=unquote(files[1]))
    if named := _REF_PAGE.fullmatch(page):
        return Place(repository, ref=unquote(named[1]))
    if _OTHER_PAGE.fullmatch(page):
        raise ValueError("is not a page of the repository's files")
    folder, *selector = SELECTOR.split(page, 1)
    return Place(repository, path=unquote(folder), at=unquote(selector[0]) if selector else None)


def _azure_place(url: SplitResult, parts: list[str]) -> Place:
    query = {name: values[0] for name, values in parse_qs(url.query).items()}
    version = query.get("version")
    if version and not version.startswith(("GB", "GT", "GC")):
        raise ValueError("has a `version` that names no branch (GB), tag (GT) or commit (GC)")
    repository = f"{url.scheme}://{url.netloc}/{'/'.join(parts)}"
    return Place(repository, ref=version and version[2:], path=query.get("path", ""))
