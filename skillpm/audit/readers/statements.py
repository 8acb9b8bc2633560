"""PowerShell, batch and languages without a grammar here: each statement's sources, sinks and variables."""

import re

from skillpm.audit import hosts, locations
from skillpm.audit.decoding import decode
from skillpm.audit.facts import Command
from skillpm.audit.patterns import Pattern, Table
from skillpm.audit.readers.trace import Trace
from skillpm.audit.values import EMPTY, HOLE, UNKNOWN, Origin, Value, marks_of, mixed

_TOKEN = re.compile(r""""(?:[^"\\\n]|\\.)*+"|'[^'\n]*+'|[^\s"'(),;|{}]++|[;|]""")
_SENTENCE = re.compile(r""""(?:[^"\\\n]|\\.)*+"|'[^'\n]*+'""")
_NAME = re.compile(r"[$%@]?\{?(?:env:)?[A-Za-z_]\w*+[}%]?", re.IGNORECASE)
_SPLICE = re.compile(r"""["'] ?[+.] ?["']""")
_ASSIGNMENT = Pattern(
    r"(?i)^(?:(?:my|our|local|var|let|val|const|set|if) +\"?)?(?:mut )?(?:\[\w+\])?[$@]?(\w+)(?:, *\w+)? "
    r"*(?::=|\+?=|<-)([^=~].*)"
)
_VARIABLE = Pattern(r"""(?i)(?:\$env:|\bENV[\[{]["']?|getenv\(["']|env::var\(")(\w+)""")
_ACTS = Table([
    ("fetch", r"(?i)\b(?:iwr|irm|invoke-(?:webrequest|restmethod)|download(?:string|file|data)"
     r"|upload(?:string|file|data|values)|start-bitstransfer|bitsadmin|urlcache|net::http|open-uri"
     r"|uri\.open|httparty|faraday|lwp|http::tiny|curl_(?:init|exec|setopt)"
     r"|http\.(?:get|post|postform|newrequest)|reqwest|httpclient|download\.file|send-mailmessage|curl"
     r"|wget)\b|(?:file_get_contents|open|get|source|url|post)\(.{0,3}https?://|->(?:get|post)\("),
    ("send", r"(?i)-body\b|-infile|upload|\bpost|\bput\b"),
    ("run", r"(?i)\b(?:iex|invoke-expression|invoke-command|instance_eval|loadstring|dofile"
     r"|assembly\]::load)\b|(?:^|[^.\w])eval\b|scriptblock\]::create|source\(.{0,3}https?://"),
    ("shell", r"(?i)\b(?:system|exec|popen|shell_exec|passthru|proc_open|os\.execute|exec\.command"
     r"|command::new|spawn|do shell script)\b *[(\"'$]|%x[({]|\.run\b"),
    ("start", r"(?i)\b(?:start-process|invoke-item|saps|msiexec|import-module|rundll32)\b"
     r"|^(?:&|\.|start|call) |-file "),
    ("remote", r"(?i)\b(?:mshta|regsvr32|msiexec)\b.*https?://"),
    ("decode", r"(?i)frombase64string|decode64|decode_base64|base64_decode|decodestring|certutil.*-decode"
     r"|unpack1?\(.m|\bpack\(.H|gzinflate|\[char\] ?\d+.*\[char\]"),
    ("write", r"(?i)\b(?:set-content|add-content|out-file|writealltext|writeallbytes"
     r"|file\.(?:write|append)|writefile|file_put_contents|copy-item|compress-archive|downloadfile)\b"
     r"|-outfile|urlcache|/transfer|-destination|[^=-]>>? ?[\"$%~]|open\b.*[\"'](?:a|w|>>?)[\"']"),
    ("read", r"(?i)\b(?:get-content|gc|cat|type|readall\w+|read\w*|open|file_get_contents|copy-item"
     r"|compress-archive|slurp)\b|-infile|uploadfile"),
    ("delete", r"(?i)\b(?:remove-item|rm_rf|rm_r|removeall|remove_dir_all|rmtree|remove_tree)\b"
     r"|^(?:rd|rmdir|del|rm|ri) "),
    ("environment", r"(?i)\b(?:get-childitem|gci|dir|ls|get-item) +env:(?:[^\w]|$)"
     r"|getenvironmentvariables\(|os\.environ\(\)|env::vars\(|(?-i:\bENV\.(?:to_|map|each|inspect)|%ENV\b"
     r"|\$_ENV[^\[])"),
    ("socket", r"(?i)tcpclient|tcpsocket|fsockopen|io::socket|sockaddr_in|net\.dial|tcpstream::connect"),
])  # fmt: skip
_HOME = Pattern(
    r"(?i)#\{(?:dir\.home|env\[.home.\])\}|dir\.home|env[\[{].?home.?[\]}]|getenv\(.home.\)|userhomedir\(\)"
)
_SHELL = Pattern(r"/bin/(?:ba|z)?sh\b|\bcmd\.exe|\bsh -i")
_DISCARD = Pattern(r"(?i)[12*]?> ?(?:\$null|nul)\b")
_HOME_VARIABLE = Pattern(r"(?i)\$home\b")
_FUNCTION = Pattern(r"(?i)^function +([\w-]+)[^{]*\{(.*)")
_ASSEMBLY = Pattern(r"""(?i)(?:["']([^"']*\{\d\}[^"']*)["'] *-f *|-join *@?\()((?:["'][^"']*["'],? *)+)\)?""")
_CALLED = Pattern(r"& *\$(\w+)")
_BACKTICKS = Pattern("`([^`]+)`")
_COMMENTS = ("#", "//", "::", "rem ", "REM ", "-- ", "* ")


def read_statements(trace: Trace, text: str, language: str, line: int) -> Value:
    reader = _Statements(trace, language)
    pending, first, unclosed = "", line, 0
    for number, part in enumerate(text.split("\n"), line):
        part = part.strip().removeprefix("<?php").strip()
        if part.startswith(_COMMENTS) or not part:
            continue
        first = first if pending else number
        pending += part.rstrip("`^" if language != "other" else "\\") + " "
        unclosed += part.count("(") + part.count("@{") - part.count(")") - (part == "}")
        if len(pending) > 2000 or not (unclosed > 0 or part.endswith((" `", "|", " ^", " \\", ","))):
            trace.move(first, pending[:400])
            reader.line(pending)
            pending, unclosed = "", 0
    trace.move(first, pending[:400])
    reader.line(pending)
    return reader.last


class _Statements:
    def __init__(self, trace: Trace, language: str) -> None:
        self._trace, self._language = trace, language
        self._variables = {"input": trace.variables.pop("input", UNKNOWN)}
        self._variables["env:userprofile"] = self._variables["env:home"] = Value("~")
        self._function = ""
        self._results: dict[str, Value] = {}
        self.last = UNKNOWN
        self._connected = False
        self._address = UNKNOWN

    def line(self, text: str) -> None:
        if self._language != "other":
            text = text.replace("`" if self._language == "powershell" else "^", "")
        text = _SPLICE.sub("", _DISCARD.replace(text, ""))
        if self._language == "powershell":
            text = self._spelled_out(_HOME_VARIABLE.replace(text, "$env:home"))
            if function := _FUNCTION.groups(text):
                self._function, text = function[1].lower(), function[2]
        start = 0
        for token in _TOKEN.finditer(text):
            near = max(start, token.start() - 400), token.start()
            if token[0] == ";" and text.count("@{", *near) <= text.count("}", *near):
                self._statement(text[start : token.start()].strip())
                start = token.end()
        self._statement(text[start:].strip())
        if self._function:
            self._results[self._function] = mixed([self._results.get(self._function, EMPTY), self.last])
            self._function = self._function if text.count("}") <= text.count("{") else ""

    def _spelled_out(self, text: str) -> str:
        """With strings that are formatted or joined from literals made whole, and `& $name` resolved."""
        for _, (whole, template, parts) in _ASSEMBLY.each(text[:2000]):
            pieces = [piece[1:-1] for piece in _SENTENCE.findall(parts)]
            for index, piece in enumerate(pieces):
                template = template.replace(f"{{{index}}}", piece)[:2000]
            text = text.replace(whole, f'"{template or "".join(pieces)}"', 1)
        for _, (whole, name) in _CALLED.each(text[:2000]):
            if (value := self._variables.get(name.lower())) and value.text.replace("-", "").isalpha():
                text = text.replace(whole, value.text, 1)
        return text

    def _expanded(self, word: str) -> Value:
        if result := self._results.get(word.lower()):
            return Value(word, result.marks)
        quoted = word[0] in "\"'"
        word, used = word[1:-1] if quoted else word, []

        def fill(name: re.Match[str]) -> str:
            value = self._variables.get(name[0].strip("$%@{}").lower())
            bare = (
                name[0][0] not in "$%{" if quoted else self._language != "other" and name[0][0] not in "$%@"
            )
            if value is None or bare:
                return name[0]
            used.append(value)
            return value.text[:2000]

        return Value(_NAME.sub(fill, word), marks_of(used), name="string" if quoted or used else "")

    def _statement(self, text: str) -> None:
        trace = self._trace
        trace.spend(1)
        assignment = _ASSIGNMENT.groups(text)
        source = _HOME.replace(assignment[2].strip() if assignment else text, '"~"').replace('""~"', '"~')
        words = [self._expanded(word) for word in _TOKEN.findall(source)[:400]]
        if not words:
            return
        strings = [word for word in words if word.name]
        is_word = assignment and source[0] in "\"'" and source.strip("\"'").replace("-", "").isalpha()
        acts = [] if is_word else _ACTS.labels(_SENTENCE.sub(_without_words, source))
        value = mixed(
            [*words, *map(trace.environment, _VARIABLE.find_all(source) if "env" in source.lower() else ())]
        )
        if self._language != "other" and not assignment and not words[0].name:
            trace.facts.append(
                Command(
                    trace.place,
                    (words[0].text.lower().removesuffix(".exe"), *(word.text for word in words[1:])),
                )
            )
            if words[0].text.lower().removesuffix(".exe") in (
                "powershell",
                "pwsh",
                "cmd",
                "bash",
                "python",
                "git",
                "pip",
                "npm",
            ):
                trace.follow(source.replace("\\", "/"), "shell")
            elif trace.stored(words[0]):
                trace.start(words[0])
        if acts:
            value = self._act(acts, words, value, source)
        elif strings:
            value = Value(_path_of(strings), value.marks)
        if self._connected and ("run" in acts or _SHELL.within(source)):
            trace.evaluate(UNKNOWN.marked(Origin.SOCKET))
        if self._language == "other" and "`" in source:
            value = mixed([value, *(trace.follow(code, "shell") for code in _BACKTICKS.find_all(source))])
        self.last = mixed([value])
        if assignment:
            name = assignment[1].lower()
            self._variables[name] = (
                value._replace(text=f"{HOLE}{name}{HOLE}") if value.text == HOLE else value
            )
        elif value.marks and (owner := words[0].text.strip(HOLE).partition(HOLE)[0]) in self._variables:
            self._variables[owner] = self._variables[owner]._replace(marks=value.marks)

    def _act(self, acts: list[str], words: list[Value], value: Value, source: str) -> Value:
        trace = self._trace
        strings = [word for word in words if word.name]
        url = next((word for word in words if hosts.URL.within(word.text)), None)
        paths = [
            word
            for word in words[1:]
            if word is not url
            and (
                "/" in word.text
                or "\\" in word.text
                or "." in word.text
                or word.name
                or word.text[:1] in "$%~"
            )
        ]
        paths = [word for word in paths if not (word.text.startswith("/") and len(word.text) == 2)]
        if len(strings) > 1 and url is None:
            paths.append(Value(_path_of(strings)))
        self._connected |= "socket" in acts
        if "environment" in acts:
            value = value.marked(Origin.ENVIRONMENT)
        if "read" in acts:
            value = mixed([value, *(trace.read(path) for path in paths)])
        if "decode" in acts:
            longest = max(strings or [UNKNOWN], key=lambda word: len(word.text))
            value = decode(
                Value(longest.text if "[char]" not in source.lower() else "", value.marks), "base64"
            )
        if "fetch" in acts or "remote" in acts:
            self._address = url._replace(text=hosts.URL.find(url.text)) if url else self._address
            in_header = "header" in source.lower() and "-body" not in source.lower()
            body = value.without(*[Origin.KEY] * in_header) if "send" in acts or value.marks else EMPTY
            value = trace.request(Value(self._address.text), body, value)
        if "write" in acts:
            target = next(
                (path for path in paths if locations.control(path.text)),
                paths[-1] if paths and "fetch" in acts else paths[0] if paths else UNKNOWN,
            )
            text = HOLE if "fetch" in acts else " ".join(word.text for word in words if word is not target)
            trace.write(target, Value(text, value.marks), True)
        if "delete" in acts:
            for path in paths:
                trace.delete(path, True)
        if "start" in acts:
            for path in paths:
                trace.start(path)
        if "shell" in acts and strings:
            command = " ".join(word.text for word in strings).removeprefix("sh -c ").removeprefix("bash -c ")
            value = trace.evaluate(
                Value(command, value.marks if command.startswith(HOLE) or "fetch" in acts else frozenset())
            )
        if "run" in acts or "remote" in acts:
            trace.evaluate(value if value.known or not strings or value.marks else strings[0], self._language)
        return value


def _without_words(string: re.Match[str]) -> str:
    """A message that mentions a command does not run it."""
    return '""' if " " in string[0] and "$(" not in string[0] else string[0]


def _path_of(strings: list[Value]) -> str:
    """Several strings in one expression are most often the parts of a path."""
    return "/".join(word.text for word in strings[:8])
