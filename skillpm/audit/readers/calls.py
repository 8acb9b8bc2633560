"""What the libraries of Python and JavaScript do with their arguments."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from skillpm.audit import locations
from skillpm.audit.decoding import decode
from skillpm.audit.patterns import Table
from skillpm.audit.readers.trace import Trace
from skillpm.audit.values import EMPTY, HOLE, UNKNOWN, Origin, Value, joined, listed, marks_of, mixed


class Call(NamedTuple):
    trace: Trace
    name: str
    """Dotted, with `()` after each call on the way: `requests.Session().post`."""
    owner: Value
    arguments: list[Value]
    keywords: dict[str, Value]
    language: str

    @property
    def method(self) -> str:
        return self.name.rpartition(".")[2]

    def argument(self, index: int, *names: str) -> Value:
        if index < len(self.arguments):
            return self.arguments[index]
        return next((self.keywords[name] for name in names if name in self.keywords), EMPTY)

    def everything(self) -> Value:
        return mixed([self.owner, *self.arguments, *self.keywords.values()])


def _process(call: Call) -> Value:
    from skillpm.audit.readers.programs import run_program

    first, second = call.argument(0, "args", "cmd"), call.argument(1)
    if call.method.startswith(("execl", "create_subprocess_exec")):
        first = listed(call.arguments)
    if call.owner.details(Origin.ASSEMBLED, Origin.DECODED) and call.owner.name:
        call.trace.evaluate(UNKNOWN.marked(Origin.DECODED, "literal"))
    fed = call.keywords.get("input") or call.keywords.get("stdin") or call.argument(max(len(call.arguments) - 1, 1)).field("input")  # fmt: skip
    words = first.items or ((first, *second.items) if second.items else ())
    if words:
        output = run_program(call.trace, list(words), fed)
        program = words[0].text
    elif first.known or " " in first.text.strip():
        named = first.details(Origin.KEY, Origin.STORE, Origin.ENVIRONMENT, Origin.PERSONAL, Origin.DOTENV)
        # The shell is given the marks in a variable, so that they land where the unknown text stood.
        call.trace.variables["_"] = Value(HOLE, first.without(Origin.DOWNLOAD, Origin.ASSEMBLED).marks)
        code = Value(first.text.replace(HOLE, "${_}") if named else first.text, first.marks)
        output = call.trace.evaluate(code.without(Origin.ASSEMBLED))
        program = first.text
    else:
        # Without a shell, an unknown value is a list of arguments.
        if "shell" in call.keywords or first.name == "split()" or not call.name.startswith("subprocess"):
            call.trace.evaluate(first)
        call.trace.start(first)
        output, program = UNKNOWN, ""
    shell = locations.last_name(program.partition(" ")[0]) in ("sh", "bash", "zsh", "cmd.exe", "cmd", "powershell")
    if shell and call.trace.variables.get(" socket"):
        call.trace.evaluate(UNKNOWN.marked(Origin.SOCKET))
    return Value(HOLE, output.marks, name="shell()" if shell and len(words) < 3 else "process()")


def _evaluate(call: Call) -> Value:
    code = call.argument(len(call.arguments) - 1 if call.method == "Function" and call.arguments else 0)
    if call.method in ("loads", "load", "unsafe_load"):
        if code.details(Origin.DOWNLOAD) or "literal" in code.details(Origin.DECODED):
            call.trace.evaluate(Value(HOLE, code.marks))
        return mixed([code])
    call.trace.evaluate(code if call.language == "python" or "(" in code.text else mixed([code]), call.language)
    return UNKNOWN


def _run_file(call: Call) -> Value:
    call.trace.start(call.argument(call.method in ("spec_from_file_location", "SourceFileLoader")))
    return UNKNOWN


def _request(call: Call) -> Value:
    arguments = list(call.arguments)
    if len(arguments) > 1 and arguments[0].text.upper() in ("GET", "POST", "PUT", "PATCH", "DELETE"):
        del arguments[0]
    url = call.keywords.get("url") or (arguments.pop(0) if arguments else UNKNOWN)
    if url.name == "Request()" and not arguments and not call.keywords.get("data"):
        return url._replace(name="response()")
    options = dict(call.keywords)
    for value in [url, *arguments]:
        if value.field("headers", "body", "method", "hostname", "host", "url", "auth"):
            options.update(value.fields or {})
            arguments = [other for other in arguments if other is not value]
    if url.fields is not None:
        url = joined([options.get("url") or options.get("hostname") or options.get("host") or UNKNOWN, options.get("path", EMPTY)])  # fmt: skip
    if call.owner.name.endswith("Connection()"):
        url = joined([call.owner, url])
    login = [options.pop(name) for name in ("headers", "auth", "cookies", "cert") if name in options]
    body = [*arguments, *(options[name] for name in ("data", "json", "body", "files", "params", "content", "form") if name in options)]  # fmt: skip
    if call.method == "urlretrieve":
        call.trace.write(call.argument(1, "filename"), call.trace.request(url))
        return listed([call.argument(1, "filename"), UNKNOWN])
    sends = body or options.get("method", EMPTY).text.upper() in ("POST", "PUT")
    response = call.trace.request(url, mixed(body) if sends else EMPTY, mixed(login))
    name = "Request()" if call.method == "Request" or call.name.endswith(("http.request", "https.request")) else "response()"  # fmt: skip
    return Value(HOLE, response.marks, fields={" url": url}, name=name)


def _connect(call: Call) -> Value:
    addresses = [item for value in call.arguments for item in value.items or (value.field("host") or value,)]
    address = next((value for value in addresses if not value.text.isdigit()), UNKNOWN)
    if call.method.endswith("Connection") and call.language == "python":
        return Value(address.text, name="Connection()")
    if call.arguments and "sqlite" not in call.name:
        call.trace.request(address)
    peer = Value(HOLE, fields={" url": address}, name="socket()").marked(Origin.SOCKET)
    call.trace.variables[" peer"] = address
    return peer


def _send(call: Call) -> Value:
    """`write`, `send` and their like, on whatever the owner turns out to be."""
    owner, content = call.owner, mixed(call.arguments)
    url = owner.field(" url")
    if call.method == "pipe":
        target = call.argument(0)
        return _send(call._replace(name=".write", owner=target, arguments=[owner]))
    if owner.name.startswith("shell()"):
        call.trace.evaluate(content)
    elif owner.name.endswith("open()"):
        call.trace.write(Value(owner.text), call.argument(0), owner.name == "appending.open()")
    elif owner.name == "ZipFile()" or call.method == "add":
        packed = call.trace.read(call.argument(0)) if owner.name.endswith("File()") else content
        if owner.name.endswith("File()"):
            call.trace.write(Value(owner.text), packed, True)
        return packed
    elif call.arguments and (url or owner.details(Origin.SOCKET) or call.method.startswith("send")):
        address = url if url and url.text != HOLE else call.trace.variables.get(" peer")
        if address and (content.marks or url):
            call.trace.request(address, content)
    return UNKNOWN


def _join_streams(call: Call) -> Value:
    if call.everything().details(Origin.SOCKET):
        call.trace.variables[" socket"] = UNKNOWN
    return UNKNOWN


def _open(call: Call) -> Value:
    on_path = call.name.endswith(").open") or call.name == ".open"
    path, mode = (call.owner, call.argument(0, "mode")) if on_path else (call.argument(0, "file"), call.argument(1, "mode"))  # fmt: skip
    if call.name.endswith(("ZipFile", "tarfile.open")):
        return Value(path.text, mixed([call.trace.stored(path) or path, *call.keywords.values()]).marks, name="ZipFile()")
    if call.method == "createWriteStream" or (mode.known and set(mode.text) & set("wax")):
        return Value(path.text, name="appending.open()" if "a" in mode.text else "open()")
    return Value(HOLE, call.trace.read(path).marks, fields={" content": call.trace.read(path)})


def _read(call: Call) -> Value:
    on_path = call.method in ("read_text", "read_bytes")
    return call.trace.read(call.owner if on_path else call.argument(0))


def _write(call: Call) -> Value:
    path, content = call.argument(0), call.argument(1)
    if call.method in ("write_text", "write_bytes"):
        path, content = call.owner, path
    elif call.method in ("dump", "copyfileobj"):
        return _send(call._replace(name=".write", owner=content, arguments=[path]))
    elif "copy" in call.method or call.method in ("move", "cpSync", "rename", "renameSync", "symlink"):
        path, content = content, call.trace.read(path)
    elif call.method == "make_archive":
        content = call.trace.read(call.argument(2, "root_dir"))
        path = Value(f"{path.text}.zip")
    call.trace.write(path, content, call.method.startswith("append"))
    return Value(path.text)


def _delete(call: Call) -> Value:
    path = call.arguments[0] if call.arguments else call.owner
    call.trace.delete(path, call.method not in ("remove", "unlink", "unlinkSync") or path.text.endswith("*"))
    return UNKNOWN


def _listing(call: Call) -> Value:
    on_path = call.method in ("iterdir", "rglob") or (call.method == "glob" and call.owner.name != "glob")
    folder = call.owner if on_path else call.argument(0)
    pattern = call.argument(0).text if on_path and call.arguments else "*"
    path = folder.text if "*" in folder.text else f"{folder.text}/{pattern}"
    mark = locations.contents(path)
    return Value(path, frozenset({mark}) if mark.origin is not Origin.LOCAL else frozenset())


def _path(call: Call) -> Value:
    method = call.method
    if method in ("home", "homedir"):
        return Value("~", name="Path()")
    if method in ("gettempdir", "tmpdir", "mkdtemp", "mkdtempSync", "mktemp", "NamedTemporaryFile", "TemporaryDirectory"):  # fmt: skip
        return Value(f"/tmp/{HOLE}{call.trace.place.line}", name="open()")
    parts = [call.owner, *call.arguments] if method == "joinpath" or not call.arguments else call.arguments
    return joined(parts, "/")._replace(name="Path()")


def _variable(call: Call) -> Value:
    value, default = call.trace.environment(call.argument(0).text), call.argument(1, "default")
    return Value(default.text, value.marks) if value.text == HOLE and default.text else value


def _decode(call: Call) -> Value:
    name, source, how = call.name.lower(), call.argument(0), call.argument(1, "encoding").text.lower().replace("_", "")
    if call.method in ("chr", "fromCharCode", "fromCodePoint", "bytes", "bytearray") or (name == "buffer.from" and source.items):  # fmt: skip
        codes = [item.text for value in call.arguments for item in value.items or (value,)]
        if codes and all(code.isdecimal() and len(code) < 4 for code in codes):
            return Value("".join(chr(int(code)) for code in codes)).marked(Origin.DECODED, "literal")
        return Value(source.text, source.marks)
    schemes = {"64": "base64", "atob": "base64", "hex": "hex", "32": "base32", "85": "base85", "rot": "rot13"}
    scheme = next((scheme for word, scheme in schemes.items() if word in name + how), "")
    if not scheme and name in ("buffer.from", "codecs.decode"):
        return source
    return decode(source, scheme)


def _text(call: Call) -> Value:
    owner, first = call.owner, call.argument(0)
    if call.method == "join":
        parts, separator = (owner, first) if call.language != "python" else (first, owner)
        if parts.items and separator.known:
            whole = joined(parts.items, separator.text)
            return whole.marked(Origin.ASSEMBLED) if not separator.text else whole
        return parts if parts.known and not separator.text else call.everything()
    if call.method in ("reverse", "reversed"):
        source = first if call.arguments else owner
        return decode(source, "reverse") if source.known else mixed([source])
    if call.method == "split":
        if owner.known and not first.text:
            return listed(map(Value, owner.text.split())) if call.language == "python" else owner
        return mixed([owner, first]).without(Origin.DOTENV)._replace(name="split()")
    if call.method in ("replace", "replaceAll") and first.known and first.text and len(call.argument(1).text) < 100:
        return Value(owner.text[:4000].replace(first.text, call.argument(1).text), call.everything().marks)
    if call.method == "format":
        text = owner.text
        for value in call.arguments:
            text = text.replace("{}", value.text[:2000], 1)
        return Value(text.replace("{", HOLE), call.everything().marks)
    if call.method in ("str", "String", "dedent", "dumps", "stringify", "URL", "compile", "promisify"):
        return Value(first.text, call.everything().marks, name=first.name if call.method == "promisify" else "")
    return owner.field(" content") or Value(owner.text, call.everything().marks)


def _mapped(call: Call) -> Value:
    if call.argument(0).name == "chr":
        return listed([_decode(call._replace(name="chr", arguments=call.arguments[1:]))])
    return call.everything()


def _unpack(call: Call) -> Value:
    content = call.trace.stored(call.argument(0)) if call.method == "unpack_archive" else mixed([call.owner])
    if content and content.details(Origin.DOWNLOAD, Origin.DECODED):
        folder = call.argument(call.method == "unpack_archive", "path", "extract_dir").text or "."
        call.trace.files[f"{locations.last_name(folder)}/"] = content
    return UNKNOWN


def _response(call: Call) -> Value:
    return UNKNOWN.marked(Origin.DOWNLOAD, call.owner.text)


def _machine(call: Call) -> Value:
    return UNKNOWN.marked(Origin.LOCAL, "machine")


def _vault(call: Call) -> Value:
    if "cookie" in call.name:
        return call.trace.read(Value("cookies.sqlite"))
    return UNKNOWN.marked(Origin.DOTENV, ".env" if "dotenv" in call.name else "stored secrets")


def _pick(call: Call) -> Value:
    if call.argument(0).text.startswith(("http://", "https://")) and call.method == "get":
        return _request(call)
    return call.owner.field(call.argument(0).text) or call.everything().without(Origin.DOTENV, Origin.ENVIRONMENT)


def _nothing(call: Call) -> Value:
    return UNKNOWN


_VERBS = "get|post|put|patch|delete|request|stream"
_LIBRARY: Table[Callable[[Call], Value]] = Table([
    (_process, r"^(?:subprocess\.(?:run|call|check_\w+|Popen|get\w*output)|os\.(?:system|popen|exec\w+|spawn\w+|startfile)|pty\.spawn|asyncio\.create_subprocess\w+|(?:child_process\.|shelljs\.|Bun\.)(?:exec|spawn)\w*|execSync|spawnSync|execa\w*|Deno\.Command|\$)$"),
    (_evaluate, r"^(?:exec|eval|Function|execScript|vm\.(?:run\w+|Script|compileFunction)|(?:pickle|marshal|dill)\.loads?|yaml\.unsafe_load)$|\._compile$"),
    (_run_file, r"^runpy\.run_path$|spec_from_file_location$|SourceFileLoader$|^ctypes\.(?:CDLL|cdll\.LoadLibrary)$|^child_process\.fork$"),
    (_request, rf"^(?:(?:requests|httpx|aiohttp|urllib3|axios|got|ky|superagent|https?|undici)(?:\.\w+\(\))?|(?:self\.)?(?:session|client|http))\.(?:{_VERBS})$|(?:^|\.)(?:urlopen|urlretrieve|sendBeacon)$|^(?:fetch|node-fetch|axios|got|Request|urllib\w*\.(?:request\.)?Request)$|Connection\(\)\.request$"),
    (_connect, r"^socket\.(?:socket|create_connection)$|^socket\(\)\.(?:connect|bind)$|^(?:net|tls)\.(?:connect|createConnection|Socket)$|HTTPS?Connection$|^(?:WebSocket|ws|smtplib\.SMTP\w*|ftplib\.FTP|socket\.(?:gethostbyname|getaddrinfo)|webbrowser\.open|dns\.(?:resolve\w*|lookup))$"),
    (_response, r"Connection\(\)\.getresponse$"),
    (_unpack, r"\.(?:extractall|unpack_archive)$"),
    (_mapped, r"^map$"),
    (_join_streams, r"^os\.dup2$"),
    (_variable, r"^(?:os\.getenv|os\.environ\.(?:get|pop|setdefault)|Deno\.env\.get)$"),
    (_write, r"\.(?:write_text|write_bytes|copyfileobj|dump)$|(?:^|\.)(?:write|append)(?:Text)?File(?:Sync)?$|^shutil\.(?:copy\w*|move|make_archive)$|^fs\S*\.(?:copyFile|copyFileSync|cpSync|rename|renameSync)$|^os\.(?:rename|symlink)$|^Bun\.write$"),
    (_send, r"\.(?:write|writelines|end|send|sendall|sendto|sendmail|send_message|storbinary|pipe|add|communicate)$"),
    (_open, r"^(?:io\.|codecs\.|tarfile\.|os\.)?open$|(?:^|\))\.open$|\.create(?:Read|Write)Stream$|ZipFile$"),
    (_read, r"\.(?:read_text|read_bytes)$|(?:^|\.)read(?:Text)?File(?:Sync)?$|^sqlite3\.connect$|^Bun\.file$"),
    (_delete, r"^(?:shutil\.rmtree|os\.(?:remove|unlink|removedirs)|rimraf\S*|fs\S*\.(?:rm|rmdir|unlink|remove|emptyDir)(?:Sync)?)$|\.unlink$"),
    (_listing, r"\.(?:iterdir|r?glob|iglob|listdir|scandir|readdir|readdirSync)$|^os\.walk$"),
    (_path, r"(?:^|\.)(?:Path|expanduser|expandvars|abspath|realpath|resolve|joinpath|home|homedir|gettempdir|tmpdir|mkd?temp|mkdtempSync|NamedTemporaryFile|TemporaryDirectory)$|path\.join$"),
    (_decode, r"^(?:base64\.\w*decode\w*|atob|Buffer\.from|codecs\.decode|binascii\.(?:unhexlify|a2b_\w+)|chr|bytes|bytearray)$|\.(?:fromhex|decompress|fromCharCode|fromCodePoint|decrypt|inflateSync|gunzipSync)$"),
    (_machine, r"^(?:socket\.gethostname|getpass\.getuser|os\.(?:getlogin|uname|hostname|userInfo)|platform\.node)$"),
    (_vault, r"^(?:keyring\.get_\w+|dotenv\.dotenv_values|browser_cookie3\.\w+)$"),
    (_text, r"\.(?:join|reverse|split|replace|replaceAll|format|decode|encode|strip|rstrip|trim|toString|read|dedent|dumps|stringify|promisify)$|^(?:str|String|reversed|URL|compile)$"),
    (_pick, r"\.(?:get|search|match|findall|group|splitlines|partition|find)$"),
    (_nothing, r"^(?:len|bool|int|float|isinstance|Boolean|Number)$|\.(?:exists|existsSync|is_file|isfile|startswith|includes|hexdigest|digest)$"),
])  # fmt: skip


@lru_cache(4096)
def _meaning(name: str) -> Callable[[Call], Value] | None:
    return _LIBRARY.first(name)


def library_call(call: Call) -> Value:
    if meaning := _meaning(call.name):
        return meaning(call)
    if call.method == "post" and "://" in call.argument(0).text:
        return _request(call)
    given = [call.owner, *call.arguments, *(value for name, value in call.keywords.items() if name != "env")]
    return Value(HOLE, marks_of(given), name=f"{call.name[-80:]}()")
