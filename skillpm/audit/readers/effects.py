"""Library calls that start programs, use the network or touch files."""

from skillpm.audit import locations
from skillpm.audit.readers.call import Call
from skillpm.audit.values import EMPTY, HOLE, UNKNOWN, Origin, Value, joined, listed, mixed


def start_process(call: Call) -> Value:
    from skillpm.audit.readers.programs import run_program

    first, second = call.argument(0, "args", "cmd"), call.argument(1)
    if call.method.startswith(("execl", "create_subprocess_exec")):
        first = listed(call.arguments)
    if call.owner.details(Origin.ASSEMBLED, Origin.DECODED) and call.owner.name:
        call.trace.evaluate(UNKNOWN.marked(Origin.DECODED, "literal"))
    fed = (
        call.keywords.get("input")
        or call.keywords.get("stdin")
        or call.argument(max(len(call.arguments) - 1, 1)).field("input")
    )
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
    shell = locations.last_name(program.partition(" ")[0]) in (
        "sh",
        "bash",
        "zsh",
        "cmd.exe",
        "cmd",
        "powershell",
    )
    if shell and call.trace.variables.get(" socket"):
        call.trace.evaluate(UNKNOWN.marked(Origin.SOCKET))
    return Value(HOLE, output.marks, name="shell()" if shell and len(words) < 3 else "process()")


def evaluate(call: Call) -> Value:
    code = call.argument(len(call.arguments) - 1 if call.method == "Function" and call.arguments else 0)
    if call.method in ("loads", "load", "unsafe_load"):
        if code.details(Origin.DOWNLOAD) or "literal" in code.details(Origin.DECODED):
            call.trace.evaluate(Value(HOLE, code.marks))
        return mixed([code]).marked(Origin.DECODED) if call.name.startswith("marshal") else mixed([code])
    call.trace.evaluate(
        code if call.language == "python" or "(" in code.text else mixed([code]), call.language
    )
    return UNKNOWN


def start_worker(call: Call) -> Value:
    return evaluate(call) if call.argument(1).field("eval") else UNKNOWN


def upload(call: Call) -> Value:
    """A storage client's upload of a file, to a bucket whose owner cannot be told."""
    call.trace.request(UNKNOWN, call.trace.read(call.argument(0, "Filename", "filename")))
    return UNKNOWN


def run_file(call: Call) -> Value:
    call.trace.start(call.argument(call.method in ("spec_from_file_location", "SourceFileLoader")))
    return UNKNOWN


def request(call: Call) -> Value:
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
        url = joined(
            [
                options.get("url") or options.get("hostname") or options.get("host") or UNKNOWN,
                options.get("path", EMPTY),
            ]
        )
    if call.owner.name.endswith("Connection()"):
        url = joined([call.owner, url])
    login = [options.pop(name) for name in ("headers", "auth", "cookies", "cert") if name in options]
    body = [
        *arguments,
        *(
            options[name]
            for name in ("data", "json", "body", "files", "params", "content", "form")
            if name in options
        ),
    ]
    if call.method == "urlretrieve":
        named = len(call.arguments) > 1 or "filename" in call.keywords
        saved = call.argument(1, "filename") if named else Value("/tmp/retrieved")
        call.trace.write(saved, call.trace.request(url))
        return listed([saved, UNKNOWN])
    sends = body or options.get("method", EMPTY).text.upper() in ("POST", "PUT")
    response = call.trace.request(url, mixed(body) if sends else EMPTY, mixed(login))
    name = (
        "Request()"
        if call.method == "Request" or call.name.endswith(("http.request", "https.request"))
        else "response()"
    )
    return Value(HOLE, response.marks, fields={" url": url}, name=name)


def connect(call: Call) -> Value:
    addresses = [item for value in call.arguments for item in value.items or (value.field("host") or value,)]
    address = next((value for value in addresses if not value.text.isdigit()), UNKNOWN)
    if call.method.endswith("Connection") and call.language == "python":
        return Value(address.text, name="Connection()")
    if call.arguments and "sqlite" not in call.name:
        call.trace.request(address)
    peer = Value(HOLE, fields={" url": address}, name="socket()").marked(Origin.SOCKET)
    call.trace.variables[" peer"] = address
    return peer


def send(call: Call) -> Value:
    """`write`, `send` and their like, on whatever the owner turns out to be."""
    owner, content = call.owner, mixed(call.arguments)
    url = owner.field(" url")
    if call.method == "pipe":
        target = call.argument(0)
        return send(call._replace(name=".write", owner=target, arguments=[owner]))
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


def join_streams(call: Call) -> Value:
    if call.everything().details(Origin.SOCKET):
        call.trace.variables[" socket"] = UNKNOWN
    return UNKNOWN


def open_file(call: Call) -> Value:
    on_path = call.name.endswith(").open") or call.name == ".open"
    path, mode = (
        (call.owner, call.argument(0, "mode"))
        if on_path
        else (call.argument(0, "file"), call.argument(1, "mode"))
    )
    if call.name.endswith(("ZipFile", "tarfile.open")):
        return Value(
            path.text,
            mixed([call.trace.stored(path) or path, *call.keywords.values()]).marks,
            name="ZipFile()",
        )
    if call.method == "createWriteStream" or (mode.known and set(mode.text) & set("wax")):
        if "*" in path.text and "w" in mode.text:
            call.trace.write(path, EMPTY)
        return Value(path.text, name="appending.open()" if "a" in mode.text else "open()")
    return Value(HOLE, call.trace.read(path).marks, fields={" content": call.trace.read(path)})


def read_file(call: Call) -> Value:
    on_path = call.method in ("read_text", "read_bytes")
    return call.trace.read(call.owner if on_path else call.argument(0))


def write_file(call: Call) -> Value:
    path, content = call.argument(0), call.argument(1)
    if call.method in ("write_text", "write_bytes"):
        path, content = call.owner, path
    elif call.method in ("dump", "copyfileobj"):
        return send(call._replace(name=".write", owner=content, arguments=[path]))
    elif "copy" in call.method or call.method in ("move", "cpSync", "rename", "renameSync", "symlink"):
        path, content = content, call.trace.read(path)
    elif call.method == "make_archive":
        content = call.trace.read(call.argument(2, "root_dir"))
        path = Value(f"{path.text}.zip")
    call.trace.write(path, content, call.method.startswith("append"))
    return Value(path.text)


def delete_file(call: Call) -> Value:
    path = call.arguments[0] if call.arguments else call.owner
    call.trace.delete(path, call.method not in ("remove", "unlink", "unlinkSync") or path.text.endswith("*"))
    return UNKNOWN


def unpack(call: Call) -> Value:
    content = call.trace.stored(call.argument(0)) if call.method == "unpack_archive" else mixed([call.owner])
    if content and content.details(Origin.DOWNLOAD, Origin.DECODED):
        folder = call.argument(call.method == "unpack_archive", "path", "extract_dir").text or "."
        call.trace.files[f"{locations.last_name(folder)}/"] = content
    return UNKNOWN


def response(call: Call) -> Value:
    return UNKNOWN.marked(Origin.DOWNLOAD, call.owner.text)
