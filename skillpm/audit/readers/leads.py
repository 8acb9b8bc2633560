"""Words without which a piece of code can do nothing that the audit reports. The rest is not parsed."""

from skillpm.audit.patterns import Pattern

_PLACES = (
    r"\.ssh|\.aws|\.env\b|rc\b['\"]|profile['\"]|/etc/|~/|\.git/|\.claude|\.codex|\.cursor|CLAUDE\."
    r"|AGENTS\.md"
    r"|authorized_keys|Launch(?:Agents|Daemons)|Login Data|Cookies|wallet|credentials['\"]|[\"']hooks[\"']"
    r"|sitecustomize|upload_f(?:ile|rom)"
)
_CONCEALING = (
    r"b(?:64|32|85|16)decode|decodebytes|fromhex|unhexlify|atob\b|[\"'](?:base64|hex)[\"']|CharCode"
    r"|\bchr\(|codecs\.|::-1|\\x[67]"
)
_RUNNING = (
    r"subprocess|child_process|\bsystem\b|[pP]open|\bexec|\beval\b|spawn|\bFunction\b|\bvm\b|__import__"
    r"|import_module"
    r"|getattr\((?:os|__|built)|builtins|runpy|unsafe_load|extractall|unpack_archive|webbrowser|pickle"
    r"|marshal|spec_from_file|\$`|global(?:This)?\[|dup2|CDLL"
)
_NETWORK = (
    r"requests|httpx|urllib|urlopen|urlretrieve|aiohttp|[sS]ocket|smtplib|ftplib|\bfetch\b|axios|\bgot\b"
    r"|sendBeacon"
    r"|\bhttps?(?:\.|['\"])|\bnet\b['\".]|\bdns\b|\.post\(|HTTPS?Connection"
)
_DELETING = r"rmtree|os\.remove|unlink|\brm(?:dir)?(?:Sync)?\(|rimraf"
_HOME = r"\bhome(?:dir)?\(|expanduser|[\"']~[\"']"

SCRIPT_LEADS = Pattern(
    rf"{_PLACES}|{_CONCEALING}|{_RUNNING}|{_NETWORK}|{_DELETING}|{_HOME}|environ\b|getenv|\.env\b|keyring"
    r"|browser_cookie|dotenv_values|[\"']https?://|\brequire\((?:[\"'][./]|\w)|\bimport\("
)
LOCAL_IMPORT = Pattern(r"(?m)(?:^\s*(?:from|import) \.*|(?:from |require\()[\"']\.[\w./-]*/)([\w-]+)")

SNIPPET_LEADS = Pattern(
    r"\.ssh|\.aws|/etc/|authorized_keys|Login Data|wallet\.dat|(?:bash|zsh)rc|\.claude/|_history"
    r"|\bhome(?:dir)?\(|expanduser"
    r"|(?:^|[^.\w])(?:exec|eval|Function)\(|\bsystem\(|execSync|child_process|shell=True|dup2|pty\.|rmtree"
    r"|runIn\w+Context"
    r"|environ[^.\[\w]|environ\.(?:items|copy)|process\.env[^.\[\w]|\.env['\"]|subprocess|pickle\.loads"
    r"|webhook\.site|ngrok"
)
"""For Python and JavaScript in documents, which is mostly there to be read."""

SHELL_LEADS = Pattern(
    r"(?i)\b(?:curl|wget|aria2c|nc|ncat|netcat|socat|telnet|scp|rsync|ssh|dig|nslookup|eval|sudo|doas|su"
    r"|rm|shred|dd"
    r"|mkfs|wipefs|diskutil|truncate|chmod|chown|crontab|launchctl|systemctl|schtasks|base64|base32|xxd"
    r"|rev|openssl"
    r"|install|(?:pnpm|yarn|bun|uv|poetry|pdm|cargo|apk) add|npx|uvx|bunx|dlx"
    r"|(?:git|npm|pnpm|yarn|pip3?|conda|claude|poetry) config|iex|iwr|irm|powershell|pwsh|certutil|mshta"
    r"|bitsadmin|security [fde]\w+-\w+|history"
    r"|unzip|7z|xattr|spctl|csrutil|setenforce|ufw|iptables|useradd|usermod|chpasswd|dscl|setcap|osascript"
    r"|reg|del|rd"
    r"|format c|vssadmin|ngrok|cloudflared|tmate|printenv|env|mail|nsenter|defaults write|clone|at now"
    r"|tmutil|gist|netsh|net (?:user|localgroup)|(?:npm|pnpm|bun) i|pipx|pkill|killall|chattr|mv|rclone"
    r"|gsutil|sftp|ssh-import-id|s3 r[bm]|repo delete|kubectl delete)\b|://|~"
    r"|\$\{?home|/etc/|/dev/[^n]|\.git/|\.env\b|-delete|\| *(?:ba|z|da)?sh\b"
    r"|\b(?:python3?|node|perl|ruby|php|bash|sh) +-[a-z]*[cer]\b"
    r"|--(?:force|privileged|dangerously|yolo|mirror)|push -f|\\x[67]|\$\{?IFS"
    r"|\w(?:''|\"\")\w|\$\{?\w+\}?\$|>> *\S+\.md\b|--(?:permission|sandbox|allow-all|trust-all)"
    r"|_(?:URL|REGISTRY|PROXY|PRELOAD|LIBRARIES)=|\w-(?:item|content|mppreference|expression|webrequest"
    r"|restmethod|scheduled|volume|disk|local|service|netfire)|:\(\)|\.(?:sh|py|js|ps1)\b"
    r"|\b(?:python3?|node|bash|sh|source) \S+[./]\w|(?:^|\s)\./"
    r"|\.(?:claude|cursor|codex|ssh|aws)|/(?:home|users|root)/|docker run|\.npmrc"
)
