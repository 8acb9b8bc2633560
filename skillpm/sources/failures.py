"""What a failed transfer means, and what is worth trying before giving up."""

import os
import re
from base64 import b64encode
from urllib.parse import urlsplit

from skillpm.errors import SkillpmError
from skillpm.sources.credentials import token_for
from skillpm.sources.git import Git, GitFailed
from skillpm.sources.timeout import timeout_seconds

_REFUSED = re.compile(
    r"could not read (Username|Password)|Authentication failed|returned error: 40[134]|Permission denied \("
    r"|repository .*not found|Repository not found|not appear to be a git repository|Access denied",
    re.IGNORECASE,
)
_CERTIFICATE = re.compile(r"certificate|SSL: ", re.IGNORECASE)
_UNREACHABLE = re.compile(
    r"not resolve|Failed to connect|Couldn't connect|Connection (refused|timed out)|unreachable|CONNECT|proxy"
)
_INTERRUPTED = re.compile(
    r"reset by peer|early EOF|hung up|Empty reply|transfer closed|error: (429|5\d\d)|RPC f"
)
_NO_ROOM = re.compile(r"No space left|quota exceeded|Read-only file|File too large|Permission denied(?! \()")
_UNKNOWN_OBJECT = re.compile(r"not our ref|unadvertised object|couldn't find remote ref|bad object")


def remedied(git: Git, url: str, failure: GitFailed) -> Git | None:
    """Git set up so that a second try may succeed. The user's own git settings always have the first."""
    authorities = os.environ.get("SSL_CERT_FILE")
    if _CERTIFICATE.search(failure.said) and authorities and not git.variables:
        return git._replace(variables=(("GIT_SSL_CAINFO", authorities),))
    host = urlsplit(url).netloc if url.startswith("https://") else ""
    if _REFUSED.search(failure.said) and host and not git.config and (token := token_for(host)):
        header = f"http.https://{host}/.extraHeader"
        value = "Authorization: basic " + b64encode(f"x-access-token:{token}".encode()).decode()
        # Git would repeat the header to whatever host a redirect names. An empty value drops earlier headers.
        redirects = (f"http.https://{host}/.followRedirects", "false")
        return git._replace(config=((header, ""), (header, value), redirects))
    return None


def is_passing(failure: GitFailed) -> bool:
    return not failure.timed_out and bool(_INTERRUPTED.search(failure.said))


def explained(label: str, url: str, failure: GitFailed) -> SkillpmError:
    said = failure.said
    if failure.timed_out:
        problem = f"{label} did not answer for {timeout_seconds():g} seconds (timed out)"
        hint = "Try again, or allow more seconds with SKILLPM_TIMEOUT."
    elif _NO_ROOM.search(said):
        problem = f"cannot store {label} in the cache"
        hint = "Free some disk space, or set SKILLPM_CACHE_DIR to a folder that can be written to."
    elif _UNKNOWN_OBJECT.search(said):
        problem = f"{label} does not have the commit that was asked for"
        hint = "Check the commit. If upstream has rewritten its history, `skill update` pins a current one."
    elif _REFUSED.search(said):
        problem = f"{label} was not found, or it is private and no credentials opened it"
        hint = "Check the spelling. If it is private, set up git's credentials, GH_TOKEN or `gh auth login`."
        if not url.startswith(("https://", "http://", "file://", "git://")):
            hint = (
                "Check the spelling. If it is private, load an SSH key that opens it, or use its https URL."
            )
    elif "Host key verification failed" in said:
        problem = f"SSH does not trust the host key of {label}"
        hint = "Check the host's key and put it in known_hosts, or use the repository's https URL."
    elif _CERTIFICATE.search(said):
        problem = f"the certificate of {label} could not be verified"
        hint = "Add your company's authority to the system's store, or name its file in SSL_CERT_FILE."
    elif _UNREACHABLE.search(said) and (proxy := _proxy_for(url)):
        problem = f"cannot reach {label} through the proxy {proxy}"
        hint = "Check HTTPS_PROXY, or list the host in NO_PROXY."
    elif _UNREACHABLE.search(said):
        problem = f"cannot reach {label}"
        hint = "Check the network and the host's name. --offline works from the cache."
    elif "returned error: 30" in said:
        problem = f"{label} has moved, and a token is not sent after a redirect"
        hint = "Use the repository's new address."
    else:
        problem = f"cannot fetch {label}"
        hint = f"Try again, and check that `git ls-remote {url}` works."
    return SkillpmError(problem, hint, (re.sub(r"//[^/@\s]*@", "//", line) for line in failure.details))


def _proxy_for(url: str) -> str | None:
    from urllib.request import getproxies, proxy_bypass

    address = urlsplit(url if url.startswith("http") else "")
    proxy = getproxies().get(address.scheme)
    return proxy.rpartition("@")[2] if proxy and not proxy_bypass(address.netloc) else None
