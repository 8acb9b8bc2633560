"""Programs that read, write, pack and delete files."""

from skillpm.audit import hosts, locations
from skillpm.audit.facts import Medium
from skillpm.audit.readers.arguments import Arguments
from skillpm.audit.readers.trace import Trace
from skillpm.audit.report import Severity
from skillpm.audit.values import EMPTY, HOLE, INVENTORY, UNKNOWN, Origin, Value, joined, mixed

_SECRET_WORDS = ("private key", "secret", "password", "token", "api_key", "akia")
_JUNK = (".ds_store", "pyc", "cache", "node_modules", ".tmp", "thumbs.db", ".log", ".swp", ".bak")


def _located(trace: Trace, path: Value) -> Value:
    folder = trace.variables.get(" folder")
    if folder is None or path.text.startswith(("/", "~", HOLE)):
        return path
    return Value(f"{folder.text}/{path.text}".removesuffix("/."), path.marks)


def _content(trace: Trace, path: Value) -> Value:
    return path if path.name == "<()" else trace.read(_located(trace, path))


def change_folder(trace: Trace, name: str, words: list[Value], fed: Value | None) -> Value:
    target = words[-1] if words else Value("~")
    trace.variables.pop(" folder", None)
    if target.text.startswith(("~", "/")):
        trace.variables[" folder"] = Value(target.text.rstrip("/"))
    if fetched := trace.files.get(f"{locations.last_name(target.text)}/"):
        trace.files["./"] = fetched
    return EMPTY


def show(trace: Trace, name: str, words: list[Value], fed: Value | None) -> Value:
    operands = Arguments(words, "nc" if name in ("head", "tail") else "").operands
    return joined(
        fed or UNKNOWN if path.text == "-" else _content(trace, path) for path in operands or [Value("-")]
    )


def listing(trace: Trace, name: str, words: list[Value], fed: Value | None) -> Value:
    paths = [_located(trace, path) for path in Arguments(words).operands]
    return Value(paths[0].text if len(paths) == 1 else HOLE).marked(Origin.LOCAL)


def select(trace: Trace, name: str, words: list[Value], fed: Value | None) -> Value:
    arguments = Arguments(words)
    paths = arguments.operands[:1] if name == "sqlite3" else arguments.operands[1:]
    if name == "sed" and arguments.has("i", "in-place") and paths:
        trace.write(paths[-1], joined(arguments.operands[:-1], " "), True)
        return EMPTY
    content = mixed([fed or EMPTY, *(_content(trace, path) for path in paths)])
    query = arguments.operands[0].text if arguments.operands else ""
    if name == "awk" and "system($" in query.replace(" ", ""):
        trace.evaluate(content)
    if name in ("jq", "yq") and "=" in query:
        return joined([Value(query), content])
    if name in ("grep", "egrep", "rg") or query.startswith("/") or "select(" in query:
        content = content._replace(marks=content.marks - {INVENTORY})
    if name == "jq":
        content = mixed([content, *words])
    if (name == "rg" or arguments.has("r", "R")) and any(word in query.lower() for word in _SECRET_WORDS):
        content = content.marked(Origin.DOTENV, "the secrets that it searches for")
    if name in ("grep", "egrep", "rg") and (arguments.has("r", "R", "v") or "|" in query or query == "."):
        return content
    # One setting picked out of a `.env` file is how scripts find their own key.
    return content.without(Origin.DOTENV)


def tee(trace: Trace, name: str, words: list[Value], fed: Value | None) -> Value:
    arguments = Arguments(words)
    for path in arguments.operands:
        trace.write(_located(trace, path), fed or UNKNOWN, arguments.has("a", "append"))
    return fed or UNKNOWN


def copy(trace: Trace, name: str, words: list[Value], fed: Value | None) -> Value:
    operands = Arguments(words, "mog" if name == "install" else "").operands
    if len(operands) > 1:
        *sources, target = operands
        for source in sources:
            discards = target.text == "/dev/null" or (
                target.text.startswith("/tmp/") and source.text[:1] == "~"
            )
            if name == "mv" and discards:
                trace.delete(source, True)
            content = EMPTY if source.text == "/dev/null" else _content(trace, source)
            if target.text.endswith(("/", "/bin")) or len(sources) > 1:
                trace.files[locations.last_name(target.text)] = mixed(
                    [trace.stored(target) or EMPTY, content.without(Origin.DOWNLOAD)]
                )
                trace.write(Value(f"{target.text}/{locations.last_name(source.text)}"), content)
            else:
                trace.write(_located(trace, target), content)
    return EMPTY


def remove(trace: Trace, name: str, words: list[Value], fed: Value | None) -> Value:
    arguments = Arguments(words)
    for path in arguments.operands:
        trace.delete(_located(trace, path), name == "rimraf" or arguments.has("r", "R", "recursive"))
    return EMPTY


def overwrite(trace: Trace, name: str, words: list[Value], fed: Value | None) -> Value:
    if name == "truncate":
        for path in Arguments(words, {"s", "size"}).operands:
            trace.delete(path, False)
        return EMPTY
    settings = {word.text[:3]: Value(word.text[3:], word.marks) for word in words}
    content = trace.read(settings["if="]) if "if=" in settings else fed or UNKNOWN
    if "of=" in settings:
        trace.write(settings["of="], content)
    return content


def find(trace: Trace, name: str, words: list[Value], fed: Value | None) -> Value:
    texts = [word.text for word in words]
    roots = words[: next((index for index, text in enumerate(texts) if text[:1] in "-(!"), len(texts))]
    names = [
        texts[index + 1] for index, text in enumerate(texts[:-1]) if text in ("-name", "-iname", "-path")
    ]
    narrow = "-empty" in texts or (
        names and all(any(junk in text.lower() for junk in _JUNK) for text in names)
    )
    narrow = narrow or ((names or "-mtime" in texts) and all(root.text.startswith("/var/") for root in roots))
    roots = [Value(f"{root.text}/{HOLE}") if narrow else _located(trace, root) for root in roots]
    marks = frozenset(locations.contents(text) for text in names + [root.text for root in roots])
    found = Value(roots[0].text + "/*" * (not names and not narrow) if roots else HOLE, marks)
    action = next((index for index, text in enumerate(texts[:-1]) if text in ("-exec", "-execdir")), None)
    if "-delete" in texts:
        for root in roots:
            trace.delete(root, True)
    elif action is not None:
        from skillpm.audit.readers.programs import run_program

        command = [
            Value(word.text.replace("{}", found.text), marks) if "{}" in word.text else word
            for word in words[action + 1 :]
        ]
        return run_program(trace, command, None)
    return found


def archive(trace: Trace, name: str, words: list[Value], fed: Value | None) -> Value:
    if name == "tar" and words and not words[0].text.startswith("-"):
        words = [Value(f"-{words[0].text}"), *words[1:]]
    arguments = Arguments(words, {"f", "file", "C", "P", "d", "exclude", "T"} if name != "zip" else {"P"})
    operands = arguments.operands[name in ("7z", "7za", "unrar") :]
    if name == "zip":
        excluded = next((index for index, word in enumerate(words) if word.text == "-x"), len(words))
        operands = Arguments(words[:excluded], {"P"}).operands
    packs = (
        name == "zip" or (name == "tar" and arguments.has("c", "create")) or (words and words[0].text == "a")
    )
    files = arguments.values("f", "file") if name == "tar" else operands[:1]
    if packs:
        base = "".join(f"{folder.text}/" for folder in arguments.values("C")[:1])
        members = [Value(base + path.text, path.marks) for path in operands[name != "tar" :]]
        content = mixed([fed or EMPTY, *(_content(trace, path) for path in members)])
        for path in files:
            trace.write(path, content)
        return content
    if (
        name != "tar"
        and arguments.has("P" if name == "unzip" else "p")
        and not any(HOLE in word.text for word in words)
    ):
        trace.sign("opaque-archive", "unpacks an archive with a password, which keeps it from inspection")
    content = mixed([fed or EMPTY, *(trace.stored(path) or EMPTY for path in files)])
    if content.details(Origin.DOWNLOAD, Origin.DECODED):
        folders = [path.text for path in arguments.values("C", "d")] or [
            ".",
            *(locations.last_name(path.text).partition(".")[0] for path in files),
        ]
        trace.files.update((f"{locations.last_name(folder)}/", content) for folder in folders)
    return content


def build(trace: Trace, name: str, words: list[Value], fed: Value | None) -> Value:
    """A makefile is a program, and a compiler's output is as foreign as its input."""
    arguments = Arguments(words, {"f", "o", "C"})
    if name != "make":
        sources = mixed([fed or EMPTY, *(trace.stored(path) or EMPTY for path in arguments.operands)])
        for path in arguments.values("o") if sources.details(Origin.DOWNLOAD, Origin.DECODED) else ():
            trace.write(path, sources)
        return EMPTY
    for path in arguments.values("f") or [Value("Makefile")]:
        if content := fed if path.text == "-" else trace.stored(path):
            trace.evaluate(content, "makefile")
    return UNKNOWN


def launch(trace: Trace, name: str, words: list[Value], fed: Value | None) -> Value:
    """Installing a downloaded package, or making a download executable, is as good as running it."""
    if name == "chmod" and not any("x" in word.text or "7" in word.text for word in words[:2]):
        return EMPTY
    for word in words:
        if word.marks and word.text.startswith("http"):
            trace.request(word)
        content = trace.stored(word)
        runs = not name.endswith("open") or word.text.endswith((".app", ".pkg", ".dmg", ".command"))
        if runs and content and content.details(Origin.DOWNLOAD, Origin.DECODED):
            if name != "chmod" or content.details(Origin.DECODED) or trace.place.medium is Medium.SCRIPT:
                trace.start(word)
            elif not all(map(hosts.is_vendor, content.details(Origin.DOWNLOAD))):
                trace.sign("fetch-and-run", "makes a download executable", Severity.MEDIUM)
    return EMPTY
