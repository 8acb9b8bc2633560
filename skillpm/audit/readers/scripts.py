"""Python and JavaScript statements: names, functions and imports. Expressions are in `expressions`."""

import re
import textwrap
from bisect import bisect_left

from tree_sitter import Node

from skillpm.audit.facts import Start
from skillpm.audit.patterns import Pattern, decoded, encoded
from skillpm.audit.readers.expressions import FUNCTIONS, Expressions
from skillpm.audit.readers.grammars import parse, text_of
from skillpm.audit.readers.leads import SCRIPT_LEADS
from skillpm.audit.readers.trace import Trace
from skillpm.audit.values import HOLE, UNKNOWN, Origin, Value, joined, listed, marks_of, mixed

_WORD = re.compile(rb"[A-Za-z_$][\w$]*")
_PACKAGE_ADDRESS = Pattern(
    r"^https://(?:(?:esm\.sh|unpkg\.com|cdn\.skypack\.dev)/[@\w.-]{3}|cdn\.jsdelivr\.net/npm/|deno\.land/"
    r"|jsr\.io/)"
)
"""A registry's package served as a module, which is no riskier than installing it."""
_BLOCKS = frozenset({"module", "program", "block", "statement_block", "class_body"})
_BRANCHES = frozenset({"if_statement", "try_statement", "switch_statement", "while_statement"})
_ALWAYS = frozenset({
    "import_statement", "import_from_statement", "return_statement", "class_definition", "class_declaration",
    "decorated_definition", "export_statement", "lexical_declaration", *FUNCTIONS,
})  # fmt: skip
_NAMES = frozenset({"identifier", "shorthand_property_identifier_pattern"})
_DEEPEST_CALL = 5
_MOST_TURNS = 16
_MOST_CALLS = 8


def read_script(trace: Trace, text: str, language: str, line: int) -> Value:
    data = encoded(textwrap.dedent(text) if text[:1] in " \t" else text)
    script = Script(trace, data, language, line)
    try:
        script.value(parse(data, language))
    finally:
        for finished in (script, *(trace.modules.values() if not trace.depth else ())):
            if isinstance(finished, Script):
                finished.release()
        if not trace.depth:
            trace.modules.clear()
    return joined(script.printed, "\n") if script.printed else UNKNOWN


class Script(Expressions):
    """Follows only statements that hold a lead, or a name that something followed has touched."""

    def __init__(self, trace: Trace, data: bytes, language: str, line: int, imports: int = 0) -> None:
        super().__init__(trace, language)
        self._data, self._line, self._imports = data, line, imports
        self._leads = [start for start, _ in SCRIPT_LEADS.spans(data)]
        self._live: set[bytes] = set()
        self._wanted = {
            word
            for start in self._leads
            for word in _WORD.findall(data[start : start + 200].partition(b"\n")[0])
        }
        """The names beside a lead, whose assignments are followed too."""
        self._functions: dict[str, tuple[Script, Node]] = {}
        self._globals = self.variables
        self._calls: list[int] = []
        self._results: dict[int, dict[object, Value]] = {}
        self._returned: list[Value] = []
        self._branches = self._loops = 0

    def release(self) -> None:
        """Frees the syntax tree now: the cycle collector does not see its size, and may be switched off."""
        self._functions = {}

    def move(self, node: Node) -> None:
        start = node.start_byte
        self.trace.move(
            self._line + node.start_point[0], decoded(self._data[start : min(node.end_byte, start + 400)])
        )

    def lookup(self, name: str) -> Value | None:
        return self.variables.get(name) or self._globals.get(name)

    def _has_lead(self, node: Node) -> bool:
        index = bisect_left(self._leads, node.start_byte)
        return index < len(self._leads) and self._leads[index] < node.end_byte

    def _matters(self, node: Node) -> bool:
        return self._has_lead(node) or not self._live.isdisjoint(_WORD.findall(self._data, *node.byte_range))

    def statement(self, node: Node) -> Value:
        kind, field = node.type, node.child_by_field_name
        if kind in _BLOCKS:
            self._block(node.named_children)
        elif kind in (
            "assignment",
            "assignment_expression",
            "variable_declarator",
            "named_expression",
            "public_field_definition",
        ):
            return self._assignment(field("left") or field("name"), field("right") or field("value"), node)
        elif kind in ("augmented_assignment", "augmented_assignment_expression"):
            self.bind(field("left"), joined([self.value(field("left")), self.value(field("right"))]), True)
        elif kind == "as_pattern":
            self.bind(field("alias"), self.value(node.named_children[0]), self._matters(node))
        elif kind in ("for_statement", "for_in_statement", "for_in_clause") and field("right"):
            self._loop(node)
        elif kind in ("import_statement", "import_from_statement"):
            self._import(node)
        elif kind == "return_statement":
            self._returned += map(self.value, node.named_children)
        elif kind in FUNCTIONS:
            if self._matters(node) and not self._imports:
                return self.call_function(node, [], {})
        else:
            self._branches += kind in _BRANCHES
            result = mixed([self.value(child) for child in node.named_children])
            self._branches -= kind in _BRANCHES
            return result
        return UNKNOWN

    def _block(self, statements: list[Node]) -> None:
        for statement in statements:
            inner = statement.child_by_field_name("definition") or statement.child_by_field_name(
                "declaration"
            )
            self._define((inner or statement).child_by_field_name("name"), inner or statement)
        for statement in statements:
            kind = statement.type
            if kind == "comment":
                continue
            if kind in _ALWAYS or self._matters(statement) or self._is_constant(statement):
                self.value(statement)

    def _is_constant(self, statement: Node) -> bool:
        start = self._data[statement.start_byte : statement.start_byte + 80]
        name, _, value = start.partition(b"=")
        return name.strip() in self._wanted or value.lstrip(b" brf([")[:1] in (b'"', b"'", b"`")

    def _define(self, name: Node | None, function: Node) -> None:
        if name and function.type in FUNCTIONS:
            key = text_of(name).rpartition(".")[2]
            self._functions[key] = self, function
            if self._matters(function):
                self._live.add(key.encode())

    def _assignment(self, target: Node | None, source: Node | None, node: Node) -> Value:
        if target is None or source is None:
            return UNKNOWN
        self._define(target, source)
        matters = self._matters(node) or target.text in self._wanted
        if not matters and source.type not in ("string", "template_string") and source.descendant_count > 40:
            return UNKNOWN
        self.move(node)
        value = self.value(source)
        if source.type in FUNCTIONS:
            return UNKNOWN
        self.bind(target, value, matters)
        return value

    def bind(self, target: Node | None, value: Value, live: bool) -> None:
        if target is None:
            return
        kind, name = target.type, text_of(target)
        if kind in _NAMES or name.startswith(("self.", "this.")):
            scope = self.variables if kind in _NAMES else self._globals
            if self._branches and (before := scope.get(name)):
                kept = before if value.text in (HOLE, "") and not value.name else value
                value = kept._replace(marks=marks_of([before, value]))
            if value.text == HOLE and not value.items:
                value = value._replace(text=f"{HOLE}{name}{HOLE}")
            scope[name] = value
            if value.marks or (live and (value.name or value.items or not value.text.startswith(HOLE))):
                self._live.add(name.rpartition(".")[2].encode())
        elif kind in ("subscript", "subscript_expression", "attribute", "member_expression"):
            self.store(target, value)
        elif kind == "object_pattern":
            for part in target.named_children:
                key = part.child_by_field_name("key") or part.child_by_field_name("left") or part
                self.bind(part.child_by_field_name("value") or key, self.member(value, text_of(key)), live)
        else:
            parts = target.named_children
            for index, part in enumerate(parts):
                single = value if len(parts) == 1 or (not index and "*" in value.text) else mixed([value])
                self.bind(part, value.items[index] if len(value.items) == len(parts) > 1 else single, live)

    def _loop(self, node: Node) -> None:
        source = self.value(node.child_by_field_name("right"))
        each = Value(source.text if "/" in source.text else HOLE, source.marks).without(Origin.DOTENV)
        unrolled = source.items and not self._loops and node.type != "for_in_clause" and self._matters(node)
        self._loops += 1
        for item in source.items[:_MOST_TURNS] if unrolled else [each]:
            self.bind(node.child_by_field_name("left"), item, bool(unrolled))
            self.value(node.child_by_field_name("body"))
        if len(source.items) > _MOST_TURNS and unrolled:
            self.bind(node.child_by_field_name("left"), each, True)
            self.value(node.child_by_field_name("body"))
        self._loops -= 1

    def _import(self, node: Node) -> None:
        self.move(node)
        origin = node.child_by_field_name("module_name") or node.child_by_field_name("source")
        module = self.module(text_of(origin).strip("'\"")) if origin else None
        parts = [part for part in node.named_children if part != origin]
        while parts:
            part = parts.pop()
            name, alias = part.child_by_field_name("name") or part, part.child_by_field_name("alias")
            if part.type in ("import_clause", "named_imports", "namespace_import"):
                parts += part.named_children
                continue
            if module is None or (self.language == "python" and not module.name):
                value = self.module(text_of(name) if alias else text_of(name).partition(".")[0])
            else:
                value = module if part.type == "identifier" else self.member(module, text_of(name))
            local = text_of(alias or name).partition(".")[0]
            self.variables[local] = value
            if value.marks or ((alias or origin) and self._has_lead(node)):
                self._live.add(local.encode())
            if alias and text_of(name) in self._functions:
                self._functions[local] = self._functions[text_of(name)]
                self._live.add(local.encode())

    def module(self, name: str) -> Value:
        """A module of the skill lends its functions and constants, so that a flow can cross files."""
        if self.language == "python":
            name = name.lstrip(".")
            candidates = [name.replace(".", "/") + ".py"]
        else:
            stem = name.rpartition("/")[2].removesuffix(".js")
            candidates = [stem + suffix for suffix in (".js", ".ts", "") if name.startswith(".")]
            name = name.removeprefix("node:").removesuffix("/promises")
        if _PACKAGE_ADDRESS.within(name):
            self.trace.request(Value(name))
            self.trace.sign("unpinned-source", "imports a package by its address")
        elif name.startswith(("http://", "https://")):
            self.trace.evaluate(self.trace.request(Value(name)), self.language)
        for path in (name, *candidates):
            if self.trace.stored(Value(path)) and not path.endswith(".json"):
                self.trace.start(Value(path), self.language)
        for path in candidates if self._imports < 2 else ():
            if (data := self.trace.sibling(path)) is not None:
                self.trace.facts.append(Start(self.trace.place, path.rpartition("/")[2]))
                return Value(name=name, fields=self._borrow(path, data))
        return Value(name=name)

    def _borrow(self, path: str, data: bytes) -> dict[str, Value]:
        if path not in self.trace.modules:
            self.trace.modules[path] = None
            if SCRIPT_LEADS.within(data):
                self.trace.spend(-4 * len(data))
                language = "typescript" if path.endswith(".ts") else self.language
                self.trace.modules[path] = other = Script(self.trace, data, language, 1, self._imports + 1)
                count = len(self.trace.facts)
                with self.trace.inside():
                    other.value(parse(data, language))
                # Its own facts are reported where it is read for itself.
                del self.trace.facts[count:]
        if not isinstance(lender := self.trace.modules[path], Script):
            return {}
        self._functions = {**lender._functions, **self._functions}
        self._live |= lender._live & (set(map(str.encode, [*lender._functions, *lender._globals])))
        return lender._globals

    def call_named(self, name: str, arguments: list[Value], keywords: dict[str, Value]) -> Value | None:
        if name not in self._functions:
            return None
        owner, function = self._functions[name]
        given = [*arguments, *keywords.values()]
        if function.descendant_count > 120 and not marks_of(given) and name.encode() not in self._live:
            return UNKNOWN
        if owner is self:
            return self.call_function(function, arguments, keywords)
        with self.trace.inside():
            return owner.call_function(function, arguments, keywords)

    def call_function(self, function: Node, arguments: list[Value], keywords: dict[str, Value]) -> Value:
        given = [*arguments, *keywords.values()]
        telling = [
            value
            for value in given
            if value.marks or value.items or "/" in value.text or not value.text.startswith(HOLE)
        ]
        key = tuple((value.text, value.marks, tuple(item.text for item in value.items)) for value in telling)
        results = self._results.setdefault(function.id, {})
        if key in results:
            return results[key]
        calls = _MOST_CALLS * (3 if marks_of(given) else 1)
        if function.id in self._calls or len(self._calls) > _DEEPEST_CALL or len(results) >= calls:
            return mixed(given)
        saved = self.variables, self._returned, self._branches, self._live, self.trace.place
        # JavaScript's closures write to the variables around them.
        self.variables = dict(self.variables) if self.variables is not self._globals else {}
        self._returned, self._branches, self._live = [], 0, set(self._live)
        self._calls.append(function.id)
        self._bind_parameters(function, arguments, keywords)
        body = function.child_by_field_name("body")
        last = self.value(body)
        returned = [value for value in self._returned if value.text] or [last]
        for name, value in self.variables.items():
            if value.marks and not function.child_by_field_name("name") and (before := saved[0].get(name)):
                saved[0][name] = before._replace(marks=marks_of([before, value]))
                saved[3].add(name.encode())
        saved[3].update(
            name.rpartition(".")[2].encode() for name, value in self._globals.items() if value.marks
        )
        self.variables, self._returned, self._branches, self._live, self.trace.place = saved
        self._calls.pop()
        results[key] = returned[-1]._replace(marks=marks_of(returned))
        return results[key]

    def _bind_parameters(self, function: Node, arguments: list[Value], keywords: dict[str, Value]) -> None:
        listing, single = (
            function.child_by_field_name("parameters"),
            function.child_by_field_name("parameter"),
        )
        parameters = listing.named_children if listing else [single] if single else []
        for index, parameter in enumerate(
            part for part in parameters if text_of(part) not in ("self", "cls")
        ):
            field = parameter.child_by_field_name
            target = field("name") or field("pattern") or field("left") or parameter
            target = target.named_children[0] if target.type == "typed_parameter" else target
            if text_of(target).startswith(("*", "...")):
                value = listed([*arguments[index:], *keywords.values()])
            elif index < len(arguments):
                value = arguments[index]
            else:
                value = keywords.get(text_of(target)) or self.value(field("value") or field("right"))
            self.bind(target, value, value is not UNKNOWN)

    def touch(self, name: str, value: Value) -> None:
        before = self.lookup(name) or UNKNOWN
        if value.marks:
            is_global = name not in self.variables and (name in self._globals or "." in name)
            (self._globals if is_global else self.variables)[name] = before._replace(
                marks=marks_of([before, value])
            )
            self._live.add(name.rpartition(".")[2].encode())
