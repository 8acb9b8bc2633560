"""Which reader a piece of code needs. Each reader is imported when it is first needed."""

from typing import TYPE_CHECKING

from skillpm.audit.patterns import Pattern
from skillpm.audit.values import Value

if TYPE_CHECKING:
    from skillpm.audit.readers.trace import Trace

_NAMES = {
    "shell": "sh bash zsh dash ksh ash fish csh tcsh shell console terminal shell-session shellscript "
    "command bats",
    "python": "py pyw pth python python2 python3 pythonw py3 pypy pypy3 ipython",
    "javascript": "js mjs cjs jsx javascript node nodejs bun deno",
    "typescript": "ts mts cts typescript ts-node",
    "tsx": "tsx",
    "powershell": "ps1 psm1 psd1 powershell pwsh ps posh",
    "batch": "bat cmd batch",
    "other": "rb ruby pl pm perl php go golang rs rust lua r rscript java kt kts swift cs csharp c cpp "
    "groovy "
    "gradle vbs applescript scpt osascript jl awk gawk",
    "makefile": "makefile make mk justfile gnumakefile",
    "dockerfile": "dockerfile containerfile docker",
}
_PLAIN_COMMAND = Pattern(r"^ *[a-z./][\w./-]*(?: +[\w./:@=,+~*-]+)* *$")
"""One command with no shell syntax in it, which needs no parser."""
LANGUAGES = {name: language for language, names in _NAMES.items() for name in names.split()}


def language_of(name: str, head: str) -> str:
    """By the `#!` line, else by the file's name."""
    if head.startswith("#!"):
        for word in head.partition("\n")[0].replace("/", " ").split():
            if language := LANGUAGES.get(word.rstrip("0123456789.")):
                return language
    stem, _, suffix = name.lower().rpartition(".")
    return LANGUAGES.get(suffix, "dockerfile" if stem == "dockerfile" else "")


def read_code(trace: "Trace", text: str, language: str, line: int = 1) -> Value:
    """Returns what the code prints, as far as that is known."""
    if language == "shell" and _PLAIN_COMMAND.within(text) and not text.lstrip().startswith("export"):
        from skillpm.audit.readers.programs import run_program

        trace.move(line, text)
        return run_program(trace, [Value(word) for word in text.split()], None)
    if language in ("shell", "makefile", "dockerfile"):
        from skillpm.audit.readers.shell import read_shell

        return read_shell(trace, text, language, line)
    if language in ("python", "javascript", "typescript", "tsx"):
        from skillpm.audit.readers.scripts import read_script

        return read_script(trace, text, language, line)
    from skillpm.audit.readers.statements import read_statements

    return read_statements(trace, text, language, line)
