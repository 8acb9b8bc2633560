"""Advice on what the description and the body say."""

import re
from collections.abc import Iterator

from skillpm.audit.report import Finding
from skillpm.authoring.lint.rules import finding
from skillpm.authoring.lint.subject import Subject, line_of
from skillpm.authoring.lint.words import content_words
from skillpm.skill.model import Kind, Skill

MAX_BODY_LINES = 500
MAX_EXAMPLES = 5
_FEWEST_WORDS = 3
_PLACEHOLDER = re.compile(
    r"(?i)^\W*(?:todo\s*:|todo\W*$|tbd\b|fixme\b|replace (?:this |me )?with\b|(?:a )?(?:brief |short )?"
    r"description (?:of (?:what )?(?:this|the|your) skill|goes here)|待补充|待填写)"
)
_WHEN = re.compile(
    r"(?i)\b(?:when(?:ever)?|if (?:the |a )?(?:user|you|asked)|trigger(?:s|ed)?|activates?|invoked?|"
    r"use(?:d|ful)? (?:this |it |only |proactively |skill )*(?:for|to|on|in|if|during|while|as|at)|use this|"
    r"use cases?|(?:ideal|best|perfect|designed|suitable|intended) for|appl(?:y|ies|icable) to|"
    r"load (?:this|for)|before|after|any ?time|for (?:any|requests|questions|tasks|users)|"
    r"user (?:asks|says|wants|needs)|keywords)\b|(?:^|[.。] )for \w"
    r"|[当當][^。]{1,200}[时時]|[时時](?:候|使用|调用|触发|启用|加载|[，,。])|[适適][用合]|用[于於来]|"
    r"触发|觸發|场景|場景|如果|用户(?:说|提到|要|想|需要|请求|询问)"
)
_KANA_OR_OTHER_SCRIPT = re.compile("[\u0370-\u1fff\u3040-\u30ff\uac00-\ud7af]")
_OTHER_LATIN_LANGUAGE = re.compile(r"(?i)\b(?:para|que|und|für|pour|les|des|della|een|voor|untuk|için|của)\b")
_EXAMPLE_TITLE = re.compile(
    r"(?i)[#*\s]*(?:\d+[.)]\s*)?(?:(?:worked |usage )?example(?: ?\d+\b|\s*[:—–(-]|\W*$)|"
    r"(?:示例|例子|范例|案例)\s*(?:[\d一二三四五六七八九十:：]|\W*$))"
)
_EXAMPLE_LINE = re.compile(r"(?im)^(?:<example\b|\**(?:example|示例|例子) ?\d+\b)")
_HOME_PATH = re.compile(r"(?:/Users/|/home/|[A-Za-z]:(?:\\{1,2}|/)Users(?:\\{1,2}|/))([\w.-]+)[/\\]")
_STOCK_USERS = frozenset({"alice", "bob", "john", "jane", "jdoe", "johndoe"})
_NOBODY_IN_PARTICULAR = re.compile(
    r"(?i)(?:your|my|some|the|test|example|other).*|.*(?:user|name)\d*|.{1,2}|\.+|x+|you|foo|bar|dev|developer|"
    r"demo|admin|administrator|shared|public|default|root|runner|ubuntu|node|app|vscode|linuxbrew|claude|agent|"
    r"sandbox|jovyan|site|www|git|deploy|docker|nonroot|oai|coder|codespace|vagrant|hadoop|ec2-user|用户名?"
)


def chosen_by_description(skill: Skill) -> bool:
    """False for a skill that only the user starts, by name."""
    return skill.fields.get("disable-model-invocation") is not True


def description_findings(subject: Subject) -> Iterator[Finding]:
    skill = subject.skill
    if not skill.description or not chosen_by_description(skill):
        return
    text = subject.text(skill.definition)
    line = line_of(text, key.end()) if (key := re.search(r'(?m)^ *"?description"?:', text)) else 1
    if _PLACEHOLDER.match(skill.description):
        yield finding("vague-description", skill.definition, line, "the description is still a placeholder")
    elif len(content_words(skill.description)) + _says_when(skill) < _FEWEST_WORDS:
        message = f"{skill.description[:80]!r} says too little to choose the skill by"
        yield finding("vague-description", skill.definition, line, message)
    elif skill.kind is Kind.INSTRUCTIONS and not _says_when(skill):
        yield finding(
            "description-when", skill.definition, line, "the description names no occasion or request"
        )


def body_findings(subject: Subject) -> Iterator[Finding]:
    name, body = subject.skill.definition, subject.skill.body
    text = subject.text(name)
    first = text.count("\n") - body.count("\n") + 1
    if (length := body.strip().count("\n") + 1) > MAX_BODY_LINES:
        yield finding("long-body", name, first + MAX_BODY_LINES, f"the body has {length:,} lines")
    page = subject.page(name)
    in_code = {span.line for span in page.code}
    examples = {span.line for span in page.headings if _EXAMPLE_TITLE.match(span.text[:80])}
    examples |= {n for n, line in enumerate(text.split("\n"), 1) if _EXAMPLE_LINE.match(line)} - in_code
    if len(examples) > MAX_EXAMPLES:
        yield finding(
            "many-examples", name, sorted(examples)[MAX_EXAMPLES], f"the body has {len(examples)} examples"
        )


def home_path_findings(subject: Subject) -> Iterator[Finding]:
    """The first in each file that the agent reads or runs."""
    for path in subject.files:
        if path != subject.skill.definition and not path.startswith(("scripts/", "references/", "index.py")):
            continue
        text = subject.text(path)
        if "/home/" not in text and "Users" not in text:
            continue
        for found in _HOME_PATH.finditer(text):
            in_url = re.match(r"[\w.}*)\]]", text[found.start() - 1 : found.start()], re.ASCII)
            # References are often a manual, with made-up users and the homes of containers.
            is_made_up = path.startswith("references/") and ("home" in found[0] or found[1] in _STOCK_USERS)
            if not in_url and not is_made_up and not _NOBODY_IN_PARTICULAR.fullmatch(found[1]):
                message = f"{found[0]} is one person's folder"
                yield finding("absolute-path", path, line_of(text, found.start()), message)
                break


def _says_when(skill: Skill) -> bool:
    """A description in a language other than English or Chinese gets the benefit of the doubt."""
    text = " ".join(skill.description[:4096].split())
    return bool(
        skill.fields.keys() & {"when_to_use", "paths"}
        or _WHEN.search(text)
        or _KANA_OR_OTHER_SCRIPT.search(text)
        or _OTHER_LATIN_LANGUAGE.search(text)
    )
