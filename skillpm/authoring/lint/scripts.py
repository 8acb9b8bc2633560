"""Scripts that will not start on another machine."""

import ast
import os
import posixpath
import re
import sys
import warnings
from collections.abc import Iterator

from skillpm.audit.report import Finding
from skillpm.authoring.lint.rules import finding
from skillpm.authoring.lint.subject import Subject, line_of
from skillpm.skill.model import Kind

_JAVASCRIPT = (".js", ".mjs", ".cjs", ".ts", ".mts")
_MANIFEST = re.compile(
    r"requirements.*\.txt|pyproject\.toml|setup\.(?:py|cfg)|environment\.ya?ml|package\.json|.*\.sh"
)
_NAME = re.compile(r"[A-Za-z0-9_]+(?:[.-][A-Za-z0-9_]+)*")
_PYTHON_IMPORT = re.compile(r"^(?:from +(\w+)\b[\w.]* +import\b|import +(\w[\w., ]*))", re.MULTILINE)
_INLINE_METADATA = re.compile(r"^# /// script$", re.MULTILINE)
_JAVASCRIPT_IMPORT = re.compile(
    r"""^(?:import (?!type )(?:[^'"\n]{0,200} from )?|\} from |(?:const|let|var) [^=\n]{1,200}= require\()"""
    r"""['"]((?:@[\w.-]+/)?\w[\w.-]*)[/'"]""",
    re.MULTILINE,
)
_NODE_MODULES = frozenset(
    """assert async_hooks buffer bun child_process cluster console constants crypto dgram
    diagnostics_channel dns events fs http http2 https inspector module net os path perf_hooks
    process punycode querystring readline repl stream string_decoder timers tls tty url util v8 vm
    wasi worker_threads zlib""".split()  # noqa: SIM905
)
# Well-known packages whose name does not contain the name that they are imported by.
_PACKAGE_OF = {
    "PIL": "pillow", "yaml": "pyyaml", "bs4": "beautifulsoup4", "cv2": "opencv", "sklearn": "scikit",
    "skimage": "scikit", "fitz": "pymupdf", "Bio": "biopython", "jwt": "pyjwt", "serial": "pyserial",
    "Crypto": "pycryptodome", "git": "gitpython", "attr": "attrs", "OpenSSL": "pyopenssl", "zmq": "pyzmq",
    "googleapiclient": "google", "mpl_toolkits": "matplotlib", "botocore": "boto3",
}  # fmt: skip
# In instructions, these name a package only on a line about packages.
_ALSO_WORDS = frozenset(
    {"yaml", "requests", "click", "rich", "markdown", "sharp", "commander", "express", "glob"}
)
_ABOUT_PACKAGES = re.compile(
    r"(?i)install|requir|depend|package|librar|compatib|import |--with|^[ *`-]*[\w-]+[*`]*$|依赖|安装"
)
_SUPPLIED_TO_FUNCTIONS = frozenset({"ponytail", "skillpm"})
# A path at the start of a command, perhaps after a prompt, a variable or another command.
_COMMAND = re.compile(
    r"""(?:^|;|&&|\$\()\s*(?:\$ )?(?:\w+=\S*\s+){0,4}"""
    r"""["']?([^\s"';|&=]{0,200}/[\w.-]+)["']?( [\w"'$<\[./~-])?"""
)
_INTERPRETER_GOES_ON = re.compile(r"\b(?:python3?|node|bash|uv run)\b[^;&|]*\\$")
_SOURCED = re.compile(r"(?m)^[ \t]*(?:source|\.|bash|sh|# shellcheck) .*")
_RUN = re.compile(r"(?i)(?<![-.])\b(?:run|execute|invoke|call)\b|运行|执行|调用")


def _unexecutable_scripts(subject: Subject) -> list[str]:
    """Scripts with a `#!` line that the instructions start by path, and shell scripts that nothing names."""
    scripts = [
        path
        for path in subject.files
        if _is_own_code(path) and not subject.tree[path].executable and not path.endswith(".ps1")
        if "template" not in path and not posixpath.basename(path).startswith("_")
        if subject.text(path).startswith("#!")
    ]
    if not scripts or os.name == "nt":
        return []
    started, named, handed_over = set[str](), set[str](), set[str]()
    for path in subject.documents:
        lines = [line.strip() for line in subject.text(path).split("\n")]
        orders = {number for number, line in enumerate(lines, 1) if "/" in line and _RUN.search(line)}
        for text, line in subject.page(path).code:
            commands = {posixpath.basename(found[1]): found for found in _COMMAND.finditer(text[:1024])}
            if line > 1 and _INTERPRETER_GOES_ON.search(lines[line - 2][-200:]):
                commands = {}  # The line holds further arguments of the command above.
            stands_alone = text.strip() == lines[line - 1]
            for name, found in commands.items():
                # In a sentence, `scripts/a.py --all` is often short for a command given in full elsewhere.
                if found[1].startswith("./") or (found[2] and stands_alone):
                    started.add(name)
                elif found[2] or stands_alone or line in orders:
                    named.add(name)
            handed_over |= set(_NAME.findall(text.partition(" ")[2])) - commands.keys()
    for path in filter(_is_own_code, subject.files):
        handed_over |= {name for line in _SOURCED.findall(subject.text(path)) for name in _NAME.findall(line)}
    return [
        path
        for path in scripts
        if (name := posixpath.basename(path)) in started
        or (name not in handed_over and (name in named or name.endswith(".sh")))
    ]


def script_findings(subject: Subject) -> Iterator[Finding]:
    for path in _unexecutable_scripts(subject):
        yield finding("script-not-executable", path, 1, "it has a `#!` line but no execute bit")
    imports = [
        (path, name, line)
        for path in subject.files
        if _is_own_code(path)
        for name, line in _imports(subject, path)
    ]
    if not imports:
        return
    known = _declared_names(subject)
    known |= {posixpath.splitext(part)[0].lower() for path in subject.tree for part in path.split("/")}
    if subject.skill.kind is Kind.FUNCTION:
        known |= _SUPPLIED_TO_FUNCTIONS
    for path, name, line in imports:
        spellings = {_plain(name.rpartition("/")[2]), _PACKAGE_OF.get(name, name)}
        if known.isdisjoint(spellings) and not _says_how_to_install(subject.text(path)):
            known |= spellings
            yield finding("undeclared-dependency", path, line, f"it imports {name}, which nothing declares")


def _is_own_code(path: str) -> bool:
    """Not a test, a sample or a template, which the skill does not run."""
    *folders, name = path.split("/")
    is_test = name.startswith(("test_", "conftest.")) or any(
        mark in name for mark in (".test.", "_test.", ".spec.")
    )
    return folders[:1] in ([], ["scripts"], ["bin"]) and not is_test and not {"tests", "test"} & set(folders)


def _imports(subject: Subject, path: str) -> list[tuple[str, int]]:
    """Outside packages that the script cannot start without: an indented import may be optional."""
    if path.endswith(_JAVASCRIPT):
        text = subject.text(path)
        first = {found[1]: found.start() for found in reversed(list(_JAVASCRIPT_IMPORT.finditer(text)))}
        return [(name, line_of(text, first[name])) for name in sorted(first.keys() - _NODE_MODULES)[:100]]
    if not path.endswith(".py"):
        return []
    text = subject.text(path)
    likely = {
        name.strip().partition(".")[0].partition(" ")[0]
        for found in _PYTHON_IMPORT.finditer(text)
        for name in (found[1] or found[2]).split(",")
    }
    # Parsing is slow, and most scripts use only the standard library.
    if likely <= sys.stdlib_module_names or _INLINE_METADATA.search(text):
        return []
    try:
        with warnings.catch_warnings(action="ignore"):
            statements = ast.parse(text).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []
    modules = []
    for statement in statements:
        if isinstance(statement, ast.Import):
            modules += [(alias.name, statement.lineno) for alias in statement.names]
        elif isinstance(statement, ast.ImportFrom) and statement.module and not statement.level:
            modules.append((statement.module, statement.lineno))
    tops = [(name.partition(".")[0], line) for name, line in modules]
    return [(name, line) for name, line in tops if name not in sys.stdlib_module_names]


def _declared_names(subject: Subject) -> set[str]:
    """Every word of the manifests and the instructions, whole and in parts: `python-docx` declares `docx`."""
    manifests = [path for path in subject.files if _MANIFEST.fullmatch(posixpath.basename(path))]
    lines = [line for path in subject.documents for line in subject.text(path).split("\n")]
    sure = "\n".join([*map(subject.text, manifests), *filter(_ABOUT_PACKAGES.search, lines)])

    def parts(text: str) -> set[str]:
        return {part for word in map(_plain, set(_NAME.findall(text))) for part in (word, *word.split("_"))}

    return parts(sure) | (parts("\n".join(lines)) - _ALSO_WORDS)


def _says_how_to_install(script: str) -> bool:
    return re.search(r"(?:pip3?|npm|conda) install|uv (?:add|run --with)", script) is not None


def _plain(name: str) -> str:
    return name.lower().replace("-", "_").replace(".", "_")
