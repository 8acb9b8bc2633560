"""Every way in which a source is typed or pasted. Touches neither the disk nor the network."""

import os
import re
from urllib.parse import SplitResult, unquote, urlsplit

from skillpm.errors import SkillpmError
from skillpm.sources import forges
from skillpm.sources.forges import SELECTOR
from skillpm.sources.spec import GITHUB, GITLAB, Origin, Source, folder_path, has_control, is_ref

MAX_SOURCE_LENGTH = 4096

_SPELLINGS = "Write owner/repo, a git or https URL, or a folder such as ./my-skill."
_QUOTES = {'""', "''", "``", "“”", "‘’", "<>"}
_PADDING = " \t\r\n\xa0\u200b\u3000\ufeff"
_FOLDER = re.compile(r"[./\\~]|[A-Za-z]:[/\\]")
_SCHEME = re.compile(r"(git\+)?([a-z][a-z0-9+.-]*)://", re.IGNORECASE)
_HOST = r"(?:\w[\w.-]*|\[[0-9A-Fa-f:.]+\])"
_AUTHORITY = re.compile(rf"(?:(\w[\w.+@%-]*)@)?({_HOST}(?::[0-9]{{1,5}})?)")
_SCP = re.compile(rf"(\w[\w.+-]*@)?({_HOST}):(?![-:])(.+)")
_PASSWORD = re.compile(r"(?:[\w+.:-]+://)?(?!github:|gitlab:)[^/:@]*:[^/@]*@[^/]")
_TOKEN_AS_USER = re.compile(r"https?://(?:gh[a-z]_|github_pat_|glpat-|[A-Za-z0-9_]{32})[^/]*@", re.IGNORECASE)
_TOKEN_IN_QUERY = re.compile(
    r"[?&](?:[\w-]*(?:token|secret|password|signature|credential|api[_-]?key)|sig|key|jwt|auth)=",
    re.IGNORECASE,
)
_WITH_VERSION = re.compile(r"(.*[^/][:/][^/:@]+)@((?:[\^~<>=]|v?[0-9]+\.[0-9x*])[^/:@]*)")
_NOTION = re.compile(r"(www\.)?notion\.so|app\.notion\.com|.+\.notion\.site")


def read_spelling(text: str, stored: bool) -> Source:
    if len(text) > MAX_SOURCE_LENGTH:
        raise SkillpmError(f"a source is longer than {MAX_SOURCE_LENGTH:,} characters", _SPELLINGS)
    text = _unwrapped(text)
    try:
        if has_control(text):
            raise ValueError("holds a control character")
        if _FOLDER.match(text):
            return Source(Origin.FOLDER, os.path.expanduser(text), text)
        _refuse_credentials(text)
        return _checked(_remote_source(text, GITHUB if stored else github_host()))
    except ValueError as error:
        raise SkillpmError(f"the source {_without_secrets(text)!r} {error}", _SPELLINGS) from None


def is_bare_name(text: str) -> bool:
    """Whether `text` is a skill's name alone, to be looked up, and not a source."""
    name = _unwrapped(text)
    return re.fullmatch(r"\w[\w. -]*", name) is not None and name.lower() != "notion"


def github_host() -> str:
    """The host that `owner/repo` means on the command line."""
    host = os.environ.get("GH_HOST", "").strip().lower().removeprefix("https://").rstrip("/") or GITHUB
    authority = _AUTHORITY.fullmatch(host)
    if not authority or authority[1]:
        raise SkillpmError("GH_HOST is not a host name", "Set it to a name such as github.example.com.")
    return host


def _unwrapped(text: str) -> str:
    text = text.strip(_PADDING)
    while len(text) > 1 and text[0] + text[-1] in _QUOTES:
        text = text[1:-1].strip(_PADDING)
    return text


def _refuse_credentials(text: str) -> None:
    if _PASSWORD.match(text) or _TOKEN_AS_USER.search(text) or _TOKEN_IN_QUERY.search(text):
        raise SkillpmError(
            "the source's URL holds a password or token, which would be written to skills.lock",
            "Leave it out, and use a git credential helper, SSH, or GH_TOKEN for GitHub.",
        )


def _without_secrets(text: str) -> str:
    """A password with a slash in it is not seen as one, and must still not be shown."""
    return re.sub(r"\?.+", "?…", re.sub(r":(//)?.*@", r":\1…@", text, count=1, flags=re.DOTALL))


def _remote_source(text: str, github: str) -> Source:
    if text.lower() == "notion":
        raise _notion_refused()
    address, _, fragment = text.partition("#")
    prefix, _, rest = address.partition(":")
    if re.match(r"[\w+.-]*::", address):
        raise ValueError("names a git remote helper, which can run any command")
    if _SCHEME.match(address):
        source = _from_url(address, github)
    elif prefix.lower() == "github":
        source = _from_shorthand(rest, github)
    elif prefix.lower() == "gitlab":
        source = _from_url(f"https://{GITLAB}/{rest}", github)
    elif re.match(r"\w[\w-]*\.[\w.-]+(:[0-9]+)?/", address):
        source = _from_url(f"https://{address}", github)
    elif scp := _SCP.fullmatch(address):
        if not scp[1] and (prefix.lower() in ("http", "https", "ssh", "file") or "/" not in scp[3]):
            raise ValueError("is not a URL")
        source = _from_git_url(address)
    else:
        source = _from_shorthand(address, github)
    # On a page, what follows `#` is a heading or a line.
    on_a_page = source.ref_and_path or source.ref or "tab=" in address.partition("?")[2]
    if not fragment or fragment == "readme" or on_a_page:
        return source
    if source.origin is Origin.WEB and forges.is_download(urlsplit(source.url)):
        return source
    return _with_fragment(source, fragment)


def _from_shorthand(address: str, github: str) -> Source:
    location, *selector = SELECTOR.split(address, 1)
    named = re.fullmatch(r"(\w[\w-]*/[\w.-]+)(?:/(.*))?", location.replace("\\", "/"), re.ASCII)
    if not named:
        raise ValueError("is not a repository, a URL or a folder")
    url = forges.repository_url("https", github, named[1])
    return _repository(url)._replace(path=named[2] or "", at=selector[0] if selector else None)


def _from_url(address: str, github: str) -> Source:
    try:
        url = urlsplit(address.replace(" ", "%20"))
    except ValueError:
        raise ValueError("is not a URL") from None
    scheme = url.scheme.removeprefix("git+")
    if scheme not in ("http", "https", "ssh", "git", "file"):
        raise ValueError("uses a protocol other than https, http, ssh, git or file")
    typed = scheme + address[len(url.scheme) :]
    if scheme == "file" and url.path:
        return _from_git_url(typed)
    authority = _AUTHORITY.fullmatch(url.netloc)
    if not authority:
        raise ValueError("has no valid host")
    if not scheme.startswith("http"):
        return _from_git_url(typed)
    # The user name that a host puts in its clone URLs is one person's, and the lock is everyone's.
    host = authority[2].lower().removesuffix(":443" if scheme == "https" else ":80")
    source = _from_http_url(url._replace(scheme=scheme, netloc=host), github)
    if source.origin is Origin.WEB and url.scheme != scheme:
        return _from_git_url(source.url).as_git()
    return source


def _from_http_url(url: SplitResult, github: str) -> Source:
    if _NOTION.fullmatch(url.netloc):
        raise _notion_refused()
    if place := forges.place_of(url, github):
        return _repository(place.repository)._replace(
            ref=place.ref, path=place.path, ref_and_path=place.ref_and_path, at=place.at
        )
    if re.search(r"\.git(/*$|@)", url.path):
        return _from_git_url(url._replace(query="").geturl())
    return Source(Origin.WEB, url.geturl(), url.geturl())


def _from_git_url(address: str) -> Source:
    address = address.rstrip(_PADDING)
    # Without `.git` to end it, a repository's name may hold an `@`; so only a version is taken from there.
    selected = re.fullmatch(r"(.*[:/][^@]*?\.git)@(.*)", address) or _WITH_VERSION.fullmatch(address)
    url, at = selected.groups() if selected else (address, None)
    return Source(Origin.GIT, url, url, at=at)


def _repository(url: str) -> Source:
    short = url.removeprefix(f"https://{GITHUB}/")
    return Source(Origin.GIT, url, short if re.fullmatch(r"\w[\w-]*/[\w.-]+", short, re.ASCII) else url)


def _with_fragment(source: Source, fragment: str) -> Source:
    ref, skill = fragment, source.at
    # `name@1.2.0` is a tag; no skill is called 1.2.0.
    if skill is None and (both := re.fullmatch(r"(.+)@(?!v?[0-9]+\.[0-9])([^@]+)", fragment)):
        ref, skill = both[1], unquote(both[2])
    ref = unquote(ref)
    if ref.startswith(("^", "~", ">", "<", "=")):
        return source._replace(at=ref, skill=skill)
    return source._replace(ref=ref, skill=skill, at=None)


def _checked(source: Source) -> Source:
    if source.ref is not None and not is_ref(source.ref):
        raise ValueError("has a ref that is not the name of a branch, tag or commit")
    for selector in (source.at, source.skill, source.ref_and_path):
        if selector is not None and (not selector.strip() or selector[0] == "-" or has_control(selector)):
            raise ValueError("has an empty or unusable ref or skill name")
    if has_control(unquote(source.url)):
        raise ValueError("holds a control character")
    source = source._replace(path=folder_path(source.path))
    if source.ref_and_path is None:
        return source
    first, _, rest = source.ref_and_path.partition("/")
    if not is_ref(first):
        raise ValueError("has a ref that is not the name of a branch, tag or commit")
    return source._replace(ref_and_path=f"{first}/{folder_path(rest)}".rstrip("/"))


def _notion_refused() -> SkillpmError:
    return SkillpmError(
        "Notion is not supported as a source",
        "Export the page as Markdown, save it as SKILL.md in a folder, and add that folder.",
    )
