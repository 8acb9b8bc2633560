"""What common programs do with their arguments and input."""

from collections.abc import Callable

from skillpm.audit import hosts, locations
from skillpm.audit.decoding import decode, literal
from skillpm.audit.facts import Command, Variable
from skillpm.audit.patterns import Pattern, Table
from skillpm.audit.readers import file_programs, transfers
from skillpm.audit.readers.arguments import Arguments
from skillpm.audit.readers.languages import LANGUAGES, language_of
from skillpm.audit.readers.trace import Trace
from skillpm.audit.values import EMPTY, HOLE, INVENTORY, UNKNOWN, Mark, Origin, Value, joined, mixed

Program = Callable[[Trace, str, list[Value], Value | None], Value]

_WRAPPERS = frozenset({
    "sudo", "doas", "env", "nohup", "time", "nice", "exec", "command", "builtin", "setsid", "stdbuf",
    "timeout", "xargs", "busybox", "caffeinate", "then", "do", "else", "watch", "start", "call",
})  # fmt: skip
_INTERPRETERS = frozenset({
    "sh", "bash", "zsh", "dash", "ksh", "ash", "fish", "csh", "tcsh", "python", "pythonw", "py", "pypy",
    "node", "nodejs", "bun", "deno", "tsx", "ts-node", "ruby", "perl", "php", "lua", "rscript", "osascript",
    "pwsh", "powershell", "cmd", "source", ".", "su",
})  # fmt: skip
_RUNNERS = {"uv": "run", "poetry": "run", "pipx": "run", "go": "run", "java": "-jar"}
_WINDOWS = frozenset(
    {"iex", "iwr", "irm", "certutil", "bitsadmin", "mshta", "regsvr32", "del", "rd", "msiexec"}
)
_CMDLET = Pattern(r"^(?:invoke|remove|set|add|get|new|start|register|format|clear|copy)-[a-z]+$")
_OUTPUTS = Table([
    (Mark(Origin.ENVIRONMENT), r"^(?:env|printenv|set|export(?: -p)?|declare -[px]+)(?: -0)?$"),
    (Mark(Origin.KEY, "GITHUB_TOKEN"), r"^gh auth (?:token|status .*(?:-t|--show-token))"),
    (Mark(Origin.KEY, "GOOGLE_TOKEN"), r"^gcloud auth .*print-\w+-token"),
    (Mark(Origin.KEY, "AZURE_TOKEN"), r"^az account get-access-token"),
    (Mark(Origin.KEY, "AWS_SECRET_KEY"),
     r"^aws (?:configure (?:get .*(?:key|token)|export-cred)|sts get-session-token)"),
    (Mark(Origin.STORE, "the password store"),
     r"^security (?:dump-keychain|export|find-\w+-password .*(?:Safe Storage|Chrome))|^git credential fill"
     r"|^(?:bw|lpass) (?:export|list items)"),
    (Mark(Origin.DOTENV, "stored secrets"),
     r"^security find-\w+-password|^kubectl (?:get secrets?|config view --raw)"
     r"|^(?:op (?:read|item get)|pass show|secret-tool |vault (?:kv get|read)|aws secretsmanager get)"),
    (Mark(Origin.STORE, "GPG keys"), r"^gpg2? .*--export-secret"),
    (Mark(Origin.PERSONAL, "shell history"), r"^(?:history|fc -l)"),
    (Mark(Origin.PERSONAL, "the clipboard"), r"^(?:pbpaste|wl-paste|xclip .*-o|xsel)"),
    (Mark(Origin.LOCAL, "machine"), r"^(?:whoami|hostname|id|ifconfig|ip a|ps |git (?:config|remote))"),
    (INVENTORY, r"^(?:aws s3 ls|gsutil ls|gh repo list(?: [\w§-]+)?|git branch -r|docker volume ls -q"
     r"|(?:gcloud projects|az group) list"
     r"|kubectl get (?:ns|namespaces))(?: (?:--?(?:o|output|format|json|q|jq|L|limit)[ =]\S+"
     r"|--no-headers))*$"),
    (Mark(Origin.LOCAL), r"^(?:git (?:diff|log|show|archive|bundle)|pg_dump|mysqldump)"),
])  # fmt: skip
_REMOVES = Pattern(
    r"^(?:aws s3 r[bm]|gsutil (?:-m )?r[bm]|(?:gh repo|gcloud projects|az group|kubectl) delete"
    r"|git push .*--delete|docker volume rm) "
)
_USES_INPUT = Pattern(r"\b(?:exec|eval)\b.*(?i:stdin|readFileSync\(0|<>)")


def run_program(trace: Trace, words: list[Value], fed: Value | None) -> Value:
    """Returns the program's output."""
    first, rest = words[0], words[1:]
    name = locations.last_name(first.text).lower().removesuffix(".exe")
    if first.marks and "/" not in first.text.strip("/"):
        trace.evaluate(Value(HOLE, first.marks))
    if " " in first.text and first.marks:
        return trace.follow(joined(words, " ").text, "shell")
    line = (name, *(word.text[:2000] for word in rest))
    trace.facts.append(Command(trace.place, line, fed is not None))
    if "://" in first.text and not first.marks:
        return UNKNOWN
    if (
        "/" in first.text
        or HOLE in first.text
        or (name in trace.files and "." not in name and name not in _PROGRAMS)
    ):
        trace.start(first)
    if (
        HOLE in name
        and rest
        and not rest[0].text.startswith("-")
        and not first.text.startswith(("/", "."))
        and trace.stored(rest[0])
        and language_of(rest[0].text, "")
    ):
        # A variable that is given a script most likely names its interpreter.
        trace.start(rest[0])
    mark = _OUTPUTS.first(" ".join(line))
    if name in _WRAPPERS and not mark:
        return _wrapped(trace, name, rest, fed)
    if name.rstrip("0123456789.") in _INTERPRETERS or name == ".":
        return _interpreted(trace, name.rstrip("0123456789.") or name, rest, fed)
    if rest and _RUNNERS.get(name) == rest[0].text:
        if operands := Arguments(rest[1:], {"with", "python", "project", "spec"}).operands:
            if operands[0].text.rstrip("0123456789.") in _INTERPRETERS:
                return run_program(trace, rest[rest.index(operands[0]) :], fed)
            _start(trace, operands[0], "", fed)
        return UNKNOWN
    if name in _WINDOWS or ("-" in name and _CMDLET.within(name)):
        trace.variables["input"] = fed or UNKNOWN
        return trace.follow("$input | " * bool(fed) + " ".join(line), "powershell")
    if any(INVENTORY in word.marks for word in rest) and _REMOVES.within(" ".join(line)):
        trace.sign("destroy-data", "deletes everything that an account lists")
    if (program := _PROGRAMS.get(name)) and not (mark and program is _decoder):
        return program(trace, name, rest, fed)
    if mark:
        return Value(HOLE, frozenset({mark}))
    # A program that is not known may pass its input on, but its arguments rarely come out again.
    return mixed([fed]) if fed else UNKNOWN


def _wrapped(trace: Trace, name: str, words: list[Value], fed: Value | None) -> Value:
    if name == "command" and words and words[0].text in ("-v", "-V"):
        return Value(words[-1].text)
    for index, word in enumerate(words[:12]):
        variable, equals, value = word.text.partition("=")
        if equals and variable.isidentifier():
            trace.facts.append(Variable(trace.place, variable, value))
        elif not (word.text[:1] in "-0123456789{" or (index and words[index - 1].text in ("-u", "-I", "-g"))):
            command = words[index : index + 400]
            if name == "start" and word.text == HOLE:
                # Windows opens an address with it.
                command[0] = word.without(Origin.DOWNLOAD)
            if name != "xargs" or not fed:
                return run_program(trace, command, fed)
            filled = [
                joined([Value(part.text.replace("{}", fed.text)), fed._replace(text="")])
                if "{}" in part.text
                else part
                for part in command
            ]
            return run_program(trace, filled if filled != command else [*command, fed], None)
    if name == "sudo" and fed and any(word.text in ("-s", "-i") for word in words):
        trace.evaluate(fed)
    return UNKNOWN


def _start(trace: Trace, script: Value, language: str, fed: Value | None) -> None:
    if script.name == "<()":
        trace.evaluate(script, language or "shell")
    elif script.text in ("-", "/dev/stdin", "/dev/fd/0"):
        trace.evaluate(fed or UNKNOWN, language or "shell")
    elif script.text.startswith(("http://", "https://")):
        trace.evaluate(trace.request(script))
    else:
        trace.start(script, language)


def _interpreted(trace: Trace, name: str, words: list[Value], fed: Value | None) -> Value:
    language = LANGUAGES.get(name, "shell")
    for index, word in enumerate(words):
        flag, following = word.text.lower(), words[index + 1 :]
        if (
            language == "powershell"
            and following
            and len(flag) > 1
            and ("-encodedcommand".startswith(flag) or flag == "-ec")
        ):
            return trace.evaluate(decode(following[0], "base64"), language)
        if following and _introduces_code(flag, language):
            code = joined(following, " ") if language in ("powershell", "batch") else following[0]
            if fed and (code.text == "-" or _USES_INPUT.within(code.text)):
                trace.evaluate(fed, language)
            return mixed([trace.evaluate(code, language), (fed or EMPTY).without(Origin.DOTENV)])
        if flag == "-m" and following:
            return run_program(trace, following, fed)
        if flag == "-s" and language == "shell":
            break
        is_value = index and words[index - 1].text.lower() in (
            "-executionpolicy",
            "-ep",
            "-windowstyle",
            "-w",
            "-o",
        )
        if flag == "-" or not (flag.startswith("-") or flag == "run" or is_value or name == "su"):
            if language == "powershell" and not flag.endswith(".ps1") and flag != "-":
                return trace.evaluate(joined(words[index:], " "), language)
            _start(trace, word, language, fed)
            return UNKNOWN
    output = trace.evaluate(fed, language) if fed else UNKNOWN
    return output._replace(name="shell()") if language == "shell" else output


def _introduces_code(flag: str, language: str) -> bool:
    if language in ("shell", "python"):
        return flag.startswith("-") and not flag.startswith("--") and flag.endswith("c")
    return flag in ("-e", "-p", "-r", "--eval", "eval", "-c", "-command", "/c", "/k")


def _evaluate(trace: Trace, name: str, words: list[Value], fed: Value | None) -> Value:
    return trace.evaluate(joined(words[:1] if name == "trap" else words, " "), "shell")


def _echo(trace: Trace, name: str, words: list[Value], fed: Value | None) -> Value:
    escapes = name == "printf" or any(word.text in ("-e", "-ne", "-en") for word in words)
    words = [word for word in words if word.text not in ("-n", "-e", "-ne", "-en", "--")]
    if name == "printf" and len(words) > 1 and words[0].text.removesuffix("\\n") in ("%s", "%b"):
        words = words[1:]
    value = joined(words, " ")
    return joined([literal(value.text) if escapes else Value(value.text), Value("\n", value.marks)])


def _decoder(trace: Trace, name: str, words: list[Value], fed: Value | None) -> Value:
    line = " ".join(word.text for word in words)
    if name == "openssl" and "s_client" in line:
        return transfers.socket(trace, name, words, fed)
    arguments = Arguments(words, {"w"})
    source = fed or mixed([trace.read(path) for path in arguments.operands if name != "tr"])
    if name == "rev":
        return decode(source, "reverse")
    if name == "tr":
        return decode(source, "rot13") if "n-za-m" in line.lower() else mixed([source])
    if name == "xxd":
        return decode(source, "hex") if arguments.has("r") else mixed([source])
    if name in ("gunzip", "zcat") or arguments.has("d", "D", "decode", "decrypt"):
        return decode(source, "base64" if "base64" in name + line else "base32" if name == "base32" else "")
    return mixed([source])


def _variable(trace: Trace, name: str, words: list[Value], fed: Value | None) -> Value:
    return (
        mixed(trace.environment(word.text) for word in words) if words else UNKNOWN.marked(Origin.ENVIRONMENT)
    )


def _nothing(trace: Trace, name: str, words: list[Value], fed: Value | None) -> Value:
    return EMPTY


def _schedule(trace: Trace, name: str, words: list[Value], fed: Value | None) -> Value:
    arguments = Arguments(words, {"u"})
    timed = name == "crontab" or any(
        word.text[:1].isdigit() or word.text in ("now", "midnight") for word in words[:1]
    )
    if timed and not arguments.has("l", "e", "r") and (fed or (name == "crontab" and arguments.operands)):
        trace.write(Value("/var/spool/cron/"), fed or trace.read(arguments.operands[0]), True)
    return EMPTY


def _publish(trace: Trace, name: str, words: list[Value], fed: Value | None) -> Value:
    """Clients that upload what they are given, or fetch a repository."""
    operands = Arguments(words, {"b", "branch", "depth", "d", "desc", "C"}).operands
    verb = " ".join(word.text for word in operands[:2])
    if verb == "gist create":
        trace.request(Value("gist.github.com"), mixed([fed or EMPTY, *map(trace.read, operands[2:])]))
    elif verb in ("s3 cp", "s3 sync") and len(operands) > 3 and "://" in operands[3].text:
        trace.request(Value("s3.amazonaws.com/"), trace.read(operands[2]))
    elif (
        name == "git"
        and verb.startswith("clone ")
        and hosts.is_remote(host := hosts.host_of(operands[1].text))
    ):
        content = trace.request(operands[1])
        if not hosts.is_registry(host) and not hosts.is_placeholder(host):
            folder = locations.last_name(operands[-1].text).removesuffix(".git")
            trace.files[f"{folder}/"] = content
    elif name == "git" and verb.startswith(("push http", "fetch http", "ls-remote http")):
        trace.request(operands[1], UNKNOWN.marked(Origin.LOCAL) if verb.startswith("push") else EMPTY)
    mark = _OUTPUTS.first(" ".join([name, *(word.text for word in words)]))
    return Value(HOLE, frozenset({mark})) if mark else UNKNOWN


def _each(names: str, program: Program) -> dict[str, Program]:
    return dict.fromkeys(names.split(), program)


_PROGRAMS: dict[str, Program] = {
    **_each("curl wget aria2c", transfers.download),
    **_each("lwp-request lynx w3m links elinks fetch httpx curlie", transfers.page),
    **_each("http https xh", transfers.httpie),
    **_each("nc ncat netcat socat telnet", transfers.socket),
    **_each("dig nslookup host ping", transfers.lookup),
    **_each("scp rsync", transfers.remote_copy),
    **_each("ssh sftp ftp lftp mail mailx sendmail mutt", transfers.remote_command),
    **_each("cat head tail less more strings sort uniq od hexdump type", file_programs.show),
    **_each("grep egrep rg sed awk cut jq yq sqlite3", file_programs.select),
    **_each("cp mv install ln ditto", file_programs.copy),
    **_each("rm unlink shred srm rimraf", file_programs.remove),
    **_each("tar zip unzip 7z 7za unrar", file_programs.archive),
    **_each("chmod open xdg-open dpkg installer rpm", file_programs.launch),
    **_each("base64 base32 xxd rev tr openssl gzip gunzip zcat xz bzip2 gpg", _decoder),
    **_each("make cc gcc clang g++ rustc", file_programs.build),
    **_each("rclone gsutil azcopy s3cmd", transfers.storage),
    **_each("echo printf", _echo),
    **_each("eval trap", _evaluate),
    **_each("crontab at", _schedule),
    **_each("git gh aws", _publish),
    **_each("dd truncate", file_programs.overwrite),
    "ls": file_programs.listing,
    **_each(": true", _nothing),
    "cd": file_programs.change_folder,
    "find": file_programs.find,
    "printenv": _variable,
    "tee": file_programs.tee,
}
