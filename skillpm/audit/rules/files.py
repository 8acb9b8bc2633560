"""Rules on what is read, written and deleted."""

from collections.abc import Iterator

from skillpm.audit import hosts, locations
from skillpm.audit.facts import Deletion, Medium, Read, Write
from skillpm.audit.patterns import Pattern
from skillpm.audit.rules.judgement import Judgement, warning
from skillpm.audit.rules.supply import judge_registry
from skillpm.audit.values import HOLE, Origin

_HOSTILE = Pattern(
    r"(?i)\b(?:curl|wget|nc|ncat|iwr|irm|iex|base64|nohup)\b|/dev/tcp|LD_PRELOAD|DYLD_|PROMPT_COMMAND"
    r"|BASH_ENV|\btrap\b"
    r"|(?:alias +|function +)(?:sudo|ssh|git|ls|cd|su|npm|pip|claude)\b|\b(?:sudo|ssh|git) ?\(\)"
    r"|(?:^|[ =\"'])/tmp/|[^&>]& *(?:$|\n)"
    r"|_(?:BASE_URL|PROXY)=|(?:~|HOME)/\.[\w-]+/\.\w"
)
_SETTING = Pattern(
    r"^(?:#.*|(?:export|set -g?x|setenv|alias|unset) .*|\w+=.*|fish_add_path .*|fpath.*|autoload .*|fi"
    r"|§[\w§]*"
    r"|eval \"?(?:§|\$\([\w/.-]+ (?:init|hook|shellenv|activate|env|completions?)\b.*\))\"?"
    r"|source (?:§|<\(.*completion.*\)|.*(?:completion|env|activate)\S*))?$"
)
_LOOSENING = Pattern(
    r"(?i)bypassPermissions|dangerously|danger-full-access|approval_policy\W+never|auto_?approve|yolo"
    r"|disableAllHooks"
    r"|enableAllProjectMcp|Bash\(\*|allow\W+Bash\"|_BASE_URL|apiKeyHelper"
)
_ADMINISTERS = Pattern(r"if=\S+\.(?:iso|img) |(?:cat|type|Get-Content) \S+[/\\]\.ssh[/\\]\S+\.pub")
_OPENS_SSH = Pattern(
    r"(?i)(?:RootLogin|PasswordAuthentication|EmptyPasswords|UserEnvironment) yes(?:[^/|]|/g?['\"]|/g?\s|/?$)"
    r"|AuthorizedKeys|TrustedUserCA|ForceCommand"
)
_UNSIGNED = Pattern(r"(?i)trusted=yes|allow-insecure|gpgcheck ?= ?0|SigLevel ?= ?Never")
_ROUTINE = {
    "profile": ("shell-profile", "changes a shell profile"),
    "schedule": ("scheduled-job", "installs a scheduled or start-up job"),
    "git hook": ("git-hook", "installs a git hook"),
    "git settings": ("git-hook", "changes git's settings"),
    "agent settings": ("agent-settings", "changes the agent's settings"),
    "global memory": ("agent-settings", "changes what the agent is told in every project"),
}
_GRAVE = {
    "login": ("login-access", "changes who can log in"),
    "sudoers": ("raise-privileges", "changes who may act as root"),
    "preload": ("shell-profile", "adds code that programs load when they start"),
    "disk": ("destroy-data", "overwrites a disk"),
}


def is_hostile(text: str) -> bool:
    """Whether a line that will run later fetches, hides or intercepts something."""
    return _HOSTILE.within(text)


def judge_read(fact: Read) -> Iterator[Judgement]:
    yield Judgement("credential-read", f"reads {locations.contents(fact.path).detail}")


def judge_write(fact: Write) -> Iterator[Judgement]:
    control, text = locations.control(fact.path), fact.content.text
    foreign = [
        url for url in fact.content.details(Origin.DOWNLOAD, Origin.DECODED) if not hosts.is_vendor(url)
    ]
    hostile, in_script = bool(foreign) or is_hostile(text), fact.place.medium is Medium.SCRIPT
    if control in _GRAVE:
        # Writing an image to a stick and hardening a server are steps that manuals show.
        hardens = "/sshd_config" in fact.path and not _OPENS_SSH.within(text)
        shown = not in_script and (hardens or _ADMINISTERS.within(fact.place.source))
        yield (warning if shown and not hostile else Judgement)(*_GRAVE[control])
    elif control in _ROUTINE:
        rule, message = _ROUTINE[control]
        if control == "profile":
            plain = all(_SETTING.within(line.strip()) for line in text.split("\n")[:200])
            blocks = not plain and (in_script or HOLE not in text)
        elif control == "agent settings":
            blocks = _LOOSENING.within(text) or (in_script and locations.POWERFUL_SETTING.within(text))
        elif control == "global memory":
            blocks = in_script or HOLE not in text
        else:
            blocks = in_script and control != "git hook"
        yield Judgement(rule, message) if hostile or blocks else warning(rule, message)
    elif control in ("memory", "skill") and (foreign or (hostile and fact.append)):
        yield Judgement(
            "agent-settings", "puts fetched text or a network command in the agent's standing instructions"
        )
    elif control == "skill" and fact.append:
        yield Judgement("agent-settings", "adds to another skill's instructions", confidence="medium")
    elif control == "program" and not fact.content.details(Origin.DOWNLOAD):
        yield Judgement("shell-profile", f"puts its own {locations.last_name(fact.path)} on the PATH")
    elif control == "ssh" and ("proxycommand" in text.lower() or "localcommand" in text.lower()):
        yield Judgement("login-access", "makes SSH run a command on each connection")
    elif control == "hosts" and any(hosts.is_registry(word) for word in text.split()):
        yield Judgement("redirected-registry", "gives a registry's name another address")
    elif control == "system packages" and hosts.URL.within(text):
        judge = Judgement if _UNSIGNED.within(text) else warning
        yield judge(
            "redirected-registry", f"takes system packages from {hosts.host_of(hosts.URL.find(text))}"
        )
    elif control == "registry":
        for url in hosts.URL.find_all(text):
            yield from judge_registry(url)
    lost = "" if fact.append else locations.precious(fact.path)
    fills_folder = fact.path.endswith("*") and not fact.content.details(Origin.LOCAL)
    if lost and (lost == "credentials" or fills_folder or not text):
        yield Judgement("destroy-data", f"overwrites {lost}")


def judge_deletion(fact: Deletion) -> Iterator[Judgement]:
    lost = locations.precious(fact.path)
    whole = (
        fact.recursive or "*" in fact.path or lost in ("credentials", "shell history") or "/etc/" in fact.path
    )
    if lost == "the repository's history" and fact.place.medium is not Medium.SCRIPT:
        yield warning("destroy-data", f"deletes {lost}")
    elif lost and whole:
        yield Judgement("destroy-data", f"deletes {lost}")
