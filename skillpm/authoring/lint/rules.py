"""Every lint rule's id, usual severity and explanation. `high` is an error; the rest is advice."""

from collections.abc import Mapping

from skillpm.audit.report import Finding, Rule, Severity

_LOW, _MEDIUM, _HIGH, _ = Severity

_RULES = (
    Rule(
        "unreadable-skill", _HIGH, "Cannot be read or installed",
        "A file is too large, is not UTF-8, is a link to nothing, or has a name that some system refuses.",
        "Repair or remove the file that the message names.",
    ),
    Rule(
        "file-name", _HIGH, "Is not named SKILL.md",
        "Where letter case matters, agents look for exactly `SKILL.md` and pass over the folder.",
        "Rename the file to SKILL.md.",
    ),
    Rule(
        "frontmatter-missing", _HIGH, "Has no frontmatter",
        "Agents learn a skill's name and purpose from the YAML between two `---` lines, and skip a file "
        "that lacks it. A tag after the first line, as in `---js`, makes some parsers run code.",
        "Start the file with a line of `---`, then `name` and `description`, then another `---`.",
    ),
    Rule(
        "frontmatter-start", _HIGH, "Has something before the frontmatter",
        "Some agents skip a file whose first bytes are a byte-order mark or a blank line.",
        "Make `---` the very first bytes of the file.",
    ),
    Rule(
        "invalid-yaml", _HIGH, "Has frontmatter that is not valid YAML",
        "Some agents guess what was meant and others skip the skill. The usual cause is an unquoted colon.",
        "Put the value in quotes, and give each key once.",
    ),
    Rule(
        "strict-yaml", _HIGH, "Uses YAML that the reference validator refuses",
        "Reported only with `--strict`: `[a, b]`, `{a: b}`, anchors, tags and uneven indentation.",
        "Write lists and maps one item a line, and quote text that starts with a bracket.",
    ),
    Rule(
        "missing-field", _HIGH, "Lacks a name or a description",
        "The spec requires both, and most agents skip a skill without them.",
        "Add the field to the frontmatter.",
    ),
    Rule(
        "field-type", _HIGH, "Has a field of the wrong type",
        "YAML reads `123`, `true` and `[text]` as a number, a flag and a list. Agents that expect text "
        "there skip the skill. A nested value under `metadata` is only a warning.",
        "Put the value in quotes, or give it the shape that the message names.",
    ),
    Rule(
        "field-length", _HIGH, "Has a field that is too long",
        "The spec allows 64 characters in `name`, 1,024 in `description` and 500 in `compatibility`.",
        "Shorten it, and move detail to the body.",
    ),
    Rule(
        "invalid-name", _HIGH, "Has a name that the spec forbids",
        "A name has lower-case letters and digits, with single hyphens between them.",
        "Give the skill and its folder a name such as `pdf-forms`.",
    ),
    Rule(
        "name-mismatch", _HIGH, "Has a name that differs from its folder's",
        "Some agents call a skill by its folder and others by its `name`, so the two must be equal.",
        "Rename the folder or change `name`.",
    ),
    Rule(
        "unknown-field", _HIGH, "Has a field that neither the spec nor a known agent defines",
        "It has no effect, and tools that enforce the spec refuse the skill. It may be a misspelling.",
        "Correct the spelling, or move the field under `metadata`.",
    ),
    Rule(
        "agent-field", _HIGH, "Has a field that only some agents define",
        "Reported only with `--strict`. The spec allows six fields, and its validator refuses all others.",
        "Move the field under `metadata`, or lint without `--strict`.",
    ),
    Rule(
        "duplicate-name", _HIGH, "Has the name of another skill",
        "An agent or installer takes one of the two and drops the other. Identical copies are only a "
        "warning. Copies kept for a plugin, or for another agent as in `.claude`, are not reported.",
        "Rename or remove one of them.",
    ),
    Rule(
        "broken-link", _HIGH, "Links to a file that does not exist",
        "The agent is sent to read something that it cannot find. Outside SKILL.md this is a warning.",
        "Correct the path, or add the file.",
    ),
    Rule(
        "missing-file", _HIGH, "Names a script or reference that does not exist",
        "The step that uses it will fail. A mere mention is a warning, and a path that could mean a file "
        "of the user's project is not reported.",
        "Correct the path, or add the file.",
    ),
    Rule(
        "cut-description", _MEDIUM, "Loses part of its description to a YAML comment",
        "In an unquoted value, a space and `#` start a comment, so the agent never sees the rest.",
        "Put the description in quotes.",
    ),
    Rule(
        "vague-description", _MEDIUM, "Has a description that does not say what the skill does",
        "The name and description are all that an agent sees when it chooses a skill.",
        "Name the task, what it works on and what it produces, in the words that a user would use.",
    ),
    Rule(
        "description-when", _LOW, "Has a description that does not say when to use the skill",
        "An agent chooses before it reads the body, so a \"When to use\" section there comes too late.",
        "Add a sentence such as \"Use when the user asks to ...\".",
    ),
    Rule(
        "overlap", _MEDIUM, "Competes with another skill for the same requests",
        "When two descriptions say nearly the same, the agent picks either, or neither.",
        "Merge the skills, or say in each description when to use the other.",
    ),
    Rule(
        "long-body", _LOW, "Has a body of more than 500 lines",
        "The whole body enters the context on every use, whether the task needs it or not.",
        "Keep the steps in SKILL.md and move detail to files in `references/`.",
    ),
    Rule(
        "many-examples", _LOW, "Has many examples in its body",
        "A few examples teach the pattern; the rest cost context on every use.",
        "Keep the best two or three and move the others to `references/examples.md`.",
    ),
    Rule(
        "deep-reference", _LOW, "Has references that only other references lead to",
        "The spec advises one level. An agent often skims a file that it reached through another.",
        "Link to them from SKILL.md, and say when to read each.",
    ),
    Rule(
        "unused-reference", _LOW, "Has a reference that nothing mentions",
        "An agent reads only the files that it is told about.",
        "Say in SKILL.md when to read it, or delete it.",
    ),
    Rule(
        "script-not-executable", _MEDIUM, "Has a script without its execute bit",
        "Started by its path, the script fails with \"Permission denied\".",
        "Run `chmod +x` on it, or on Windows `git update-index --chmod=+x`.",
    ),
    Rule(
        "undeclared-dependency", _MEDIUM, "Has a script that imports a package that nothing declares",
        "It works on the author's machine and fails on the next one.",
        "List it in requirements.txt, package.json or the script's inline metadata, or in `compatibility`.",
    ),
    Rule(
        "absolute-path", _MEDIUM, "Has a path in its author's home folder",
        "The path does not exist on anyone else's machine.",
        "Use a path relative to the skill or the project, or start it with `~`.",
    ),
)  # fmt: skip

RULES: Mapping[str, Rule] = {rule.id: rule for rule in _RULES}


def finding(rule: str, file: str, line: int, message: str, severity: Severity | None = None) -> Finding:
    return Finding(rule, severity or RULES[rule].severity, file, line, message, advice=RULES[rule].advice)
