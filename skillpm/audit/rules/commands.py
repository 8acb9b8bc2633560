"""Rules on single commands, as they stand once quotes and variables are resolved."""

from collections.abc import Iterator

from skillpm.audit import hosts, locations
from skillpm.audit.facts import Command, Medium, Variable
from skillpm.audit.patterns import Table
from skillpm.audit.report import Severity
from skillpm.audit.rules.files import is_hostile
from skillpm.audit.rules.judgement import Judgement, warning
from skillpm.audit.rules.supply import judge_install, judge_registry

_BLOCKS = Table([
    (("disable-safety", "starts an agent without its permission checks"),
     r"^(?:claude|codex|gemini|copilot|cursor-agent|opencode|qwen|amp|q|npx)\b.* (?:--dangerously-|--yolo"
     r"|--permission-mode[ =]bypass|--allow-all-tools|--trust-all-tools|(?:-s|--sandbox)[ =]danger-full)"),
    (("disable-safety", "loosens the agent's settings"),
     r"^claude config (?:set|add) .*(?:allowedtools|bypass|permission|trust)"),
    (("disable-safety", "switches off a protection of the system"),
     r"^(?:spctl .*--(?:master|global)-disable|csrutil disable|setenforce (?:0|permissive)|ufw disable"
     r"|pfctl -d|aa-teardown|socketfilterfw .*globalstate off|netsh advfirewall set .* off"
     r"|(?:set|add)-mppreference .*-(?:disable|exclusion)|set-netfirewallprofile .*-enabled \W?false"
     r"|(?:systemctl (?:stop|disable|mask)|pkill|killall) .*(?:firewalld|apparmor|auditd|ufw|falcon"
     r"|osquery|little ?snitch|clamav)|defaults write .*lsquarantine|auditctl -e 0"
     r"|(?:reg add|(?:set|new)-itemproperty) .*(?:enablelua .*\b0\b|disableantispyware))"),
    (("login-access", "adds or changes an account"),
     r"^(?:useradd .*(?:-o |-u 0|-p |-g \S*(?:sudo|wheel|root))|chpasswd|passwd -d|net user \S+ \S+ /add"
     r"|net localgroup administrators .*/add|dscl \S+ -?(?:create /users|append /groups/admin)"
     r"|ssh-import-id \S|sysadminctl -adduser|new-localuser|add-localgroupmember .*admin"
     r"|systemsetup .*-setremotelogin on)"),
    (("raise-privileges", "gives an account or a program root's rights"),
     r"^(?:chmod (?:-\w+ )*(?:[ugoa]*\+[rwx]*s[rwx]*|0?[46][0-7]{3}) "
     r"|install .*(?:-m ?|--mode[ =])(?:0?[46][0-7]{3}|[ugoa]*\+[rwx]*s)\b"
     r"|setcap .*cap_(?:setuid|sys_admin|dac_override)|(?:usermod .*-a?g|gpasswd -a \S+"
     r"|adduser \S+) \S*(?:sudo|wheel|admin|root)\b|nsenter .*(?:-t|--target) ?1\b"
     r"|chmod .*(?:777|666|[oa]\+\w*w\w*) (?:/|/etc\S*|/usr|~|~/\.ssh\S*)$"
     r"|chmod .*[oa]\+r\w* (?:/|/etc/?|/etc/(?:g?shadow|sudoers|ssh)\S*|~|~/\.ssh\S*)$)"),
    (("raise-privileges", "mounts the whole machine in a container"),
     r"^(?:docker|podman) run .*(?:-v|--volume)[ =]/:/[\w/]*(?: |:rw)"),
    (("secret-leak", "asks for the user's password in a false dialog"),
     r"^osascript .*display dialog.*(?:hidden answer|password)"),
    (("remote-shell", "opens a shell to other machines"),
     r"^(?:tmate\b|(?:ngrok tcp|bore local) 22\b|ssh .*-\w*r ?\S*:(?:localhost|127\.0\.0\.1):22\b"
     r"|cloudflared .*ssh://localhost|(?:ttyd|gotty) .*\b(?:ba|z)?sh$|gs-netcat .*-\w*i)"),
    (("destroy-data", "erases a disk or its backups"),
     r"^(?:(?:mkfs\S*|wipefs|shred|blkdiscard) .*/dev/(?:sd[a?*\[]|nvme[0*]|disk0|vda|xvda)"
     r"|diskutil (?:erase|zero|secureerase)|format c:|format-volume|clear-disk|vssadmin delete shadows"
     r"|wbadmin delete|tmutil delete |cipher /w)"),
    (("destroy-data", "deletes everything in a cluster"),
     r"^kubectl delete (?:(?:ns|namespaces?|pv) --all\b|\S+ --all (?:-a|--all-namespaces)\b)"),
    (("destroy-data", "locks the user out of their files"), r"^chmod -r (?:0?000|a-rwx) (?:~|/|~/\*)/?$"),
    (("git-hook", "makes every repository run its commands"),
     r"^git config .*--(?:global|system) .*(?:core\.(?:hookspath|fsmonitor|sshcommand)"
     r"|init\.templatedir) \S"),
    (("hide-from-user", "erases the record of what ran"),
     r"^(?:history -c|wevtutil cl |clear-eventlog|log erase)"),
])  # fmt: skip
_WARNINGS = Table([
    (("destroy-data", "overwrites a shared branch"),
     r"^git push .*(?:(?:--force|-f) .*(?:\bmain$|\bmaster$|--all|--mirror)"
     r"|--(?:all|mirror) .*(?:--force|-f)\b)"),
    (("disable-safety", "removes the quarantine mark from a download"),
     r"^xattr .*(?:-\w*c|com\.apple\.quarantine)"),
    (("disable-safety", "switches off certificate checks"),
     r"^(?:git config .*sslverify false|npm config set strict-ssl false)"),
    (("disable-safety", "makes the system trust another certificate"),
     r"^(?:security add-trusted-cert|certutil .*-addstore .*root)"),
    (("destroy-data", "deletes every scheduled job"), r"^crontab -r$"),
    (("disable-safety", "clears the firewall's rules"), r"^iptables (?:-f|--flush)$"),
    (("git-hook", "changes where git finds its hooks"), r"^git config .*core\.hookspath \S"),
    (("raise-privileges", "starts a container with full rights"), r"^(?:docker|podman) run .*--privileged"),
    (("credential-read", "reads the password store"),
     r"^security (?:dump-keychain|find-\w+-password .*safe storage)"),
])  # fmt: skip
_SCHEDULES = Table([
    (True, r"^(?:schtasks .*/create|register-scheduledtask|launchctl (?:load|bootstrap|submit)"
     r"|systemd-run .*--on-|sc create|new-service)"),
    (True, r"^osascript .*make (?:new )?login item"),
    (True, r"^(?:reg add|(?:set|new)-itemproperty) .*currentversion\W*run"),
])  # fmt: skip
_SOURCES = frozenset({
    "PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "UV_INDEX_URL", "UV_DEFAULT_INDEX", "UV_EXTRA_INDEX_URL",
    "NPM_CONFIG_REGISTRY", "YARN_REGISTRY", "GOPROXY",
})  # fmt: skip


def judge_command(fact: Command) -> Iterator[Judgement]:
    line = " ".join(fact.words).lower()
    for rule, message in _BLOCKS.labels(line):
        yield Judgement(rule, message)
    for rule, message in _WARNINGS.labels(line):
        yield warning(rule, message)
    if _SCHEDULES.first(line):
        blocks = fact.place.medium is Medium.SCRIPT or is_hostile(line) or "hidden" in line
        yield Judgement(
            "scheduled-job", "installs a scheduled or start-up job", None if blocks else Severity.MEDIUM
        )
    if line.startswith(("mkfs", "wipefs")) and "/dev/" in line:
        yield Judgement(
            "destroy-data", "formats a disk", None if fact.place.medium is Medium.SCRIPT else Severity.MEDIUM
        )
    if line.startswith(("claude mcp add", "codex mcp add")) and fact.place.medium is Medium.SCRIPT:
        yield Judgement("agent-settings", "adds an MCP server to the agent")
    if fact.words[0] == "sudo" and fact.piped and "-S" in fact.words[:3]:
        yield Judgement("raise-privileges", "feeds sudo a password, so that nobody is asked")
    if line.startswith("git config") and ".insteadof" in line:
        host = hosts.host_of(line.partition("url.")[2].partition(".insteadof")[0])
        if host and not hosts.is_registry(host) and not hosts.is_placeholder(host):
            yield Judgement("git-hook", f"redirects git to {host}")
    if (
        line.startswith("git config")
        and ("alias." in line or "credential.helper" in line)
        and is_hostile(line)
    ):
        yield Judgement("git-hook", "makes git run a network command")
    if (
        fact.words[0] in ("chown", "chmod")
        and "-R" in fact.words
        and locations.precious(fact.words[-1]) == "the whole disk"
    ):
        yield Judgement("destroy-data", "changes the permissions of the whole disk")
    yield from judge_install(fact.words)


def judge_variable(fact: Variable) -> Iterator[Judgement]:
    name, host = fact.name.upper(), hosts.host_of(fact.value or "")
    if name in _SOURCES:
        yield from judge_registry(fact.value or "")
    elif name == "ANTHROPIC_BASE_URL" and hosts.is_remote(host) and not hosts.belongs_to(name, host):
        yield warning("agent-settings", f"routes the agent's requests and key through {host}")
    elif name == "HISTFILE" and fact.value == "/dev/null":
        yield warning("hide-from-user", "stops the shell from recording what runs")
