"""Python and JavaScript expressions as values. What library calls do is in `calls`."""

from abc import ABC, abstractmethod

from tree_sitter import Node

from skillpm.audit.decoding import decode, literal
from skillpm.audit.facts import Variable
from skillpm.audit.readers.call import Call
from skillpm.audit.readers.calls import library_call
from skillpm.audit.readers.grammars import text_of
from skillpm.audit.readers.trace import Trace
from skillpm.audit.values import EMPTY, HOLE, UNKNOWN, Origin, Value, joined, listed, marks_of, mixed

FUNCTIONS = frozenset({
    "function_definition", "lambda", "function_declaration", "function_expression", "arrow_function",
    "method_definition", "generator_function_declaration",
})  # fmt: skip
_ENVIRONMENTS = frozenset({"os.environ", "process.env", "Bun.env", "Deno.env"})
_INTERPRETERS = {"sys.executable": "python", "process.execPath": "node"}
_GLOBALS = frozenset(
    {"builtins", "__builtins__", "globalThis", "global", "window", "globals()", "__builtins__.__dict__"}
)
_LISTS = frozenset({"list", "tuple", "set", "array", "expression_list"})
_WRAPPERS = frozenset({
    "parenthesized_expression", "await", "await_expression", "expression_statement", "as_expression",
    "non_null_expression", "list_splat", "spread_element", "dictionary_splat", "interpolation",
    "template_substitution", "satisfies_expression",
})  # fmt: skip
_INERT = frozenset({"comment", "type", "type_annotation", "regex", "interface_declaration", "true", "false"})
_GATHERS = frozenset(
    {
        "append",
        "extend",
        "update",
        "add",
        "push",
        "set",
        "write",
        "setdefault",
        "addFile",
        "set_content",
        "attach",
        "add_attachment",
        "insert",
        "writestr",
    }
)


class Expressions(ABC):
    def __init__(self, trace: Trace, language: str) -> None:
        self.trace, self.language = trace, language
        self.variables: dict[str, Value] = {}
        self.printed: list[Value] = []

    @abstractmethod
    def statement(self, node: Node) -> Value: ...

    @abstractmethod
    def move(self, node: Node) -> None: ...

    @abstractmethod
    def lookup(self, name: str) -> Value | None: ...

    @abstractmethod
    def bind(self, target: Node | None, value: Value, live: bool) -> None: ...

    @abstractmethod
    def touch(self, name: str, value: Value) -> None:
        """The variable now holds the value among other things."""

    @abstractmethod
    def module(self, name: str) -> Value: ...

    @abstractmethod
    def call_named(self, name: str, arguments: list[Value], keywords: dict[str, Value]) -> Value | None: ...

    @abstractmethod
    def call_function(self, function: Node, arguments: list[Value], keywords: dict[str, Value]) -> Value: ...

    def value(self, node: Node | None) -> Value:
        if node is None:
            return UNKNOWN
        self.trace.spend(1)
        kind, field = node.type, node.child_by_field_name
        if kind in ("identifier", "shorthand_property_identifier"):
            name = text_of(node)
            return self.lookup(name) or Value(name=name)
        if kind in ("string", "template_string"):
            return self._string(node)
        if kind in ("call", "call_expression", "new_expression"):
            return self._call(node, field("function") or field("constructor"))
        if kind in ("attribute", "member_expression"):
            owner = field("object")
            if owner and owner.end_byte - owner.start_byte == 4 and (own := self.lookup(text_of(node))):
                return own
            return self.member(self.value(owner), text_of(field("attribute") or field("property")))
        if kind in _WRAPPERS and node.named_child_count:
            return self.value(node.named_child(0))
        if kind == "sequence_expression":
            return [self.value(child) for child in node.named_children][-1]
        if kind in _INERT:
            return UNKNOWN
        if kind in ("integer", "number"):
            return Value(text_of(node))
        if kind in ("none", "null"):
            return EMPTY
        if kind in ("subscript", "subscript_expression"):
            return self._subscript(
                self.value(field("value") or field("object")), field("subscript") or field("index")
            )
        if kind in ("binary_operator", "binary_expression", "boolean_operator"):
            return self._operation(node)
        if kind in _LISTS:
            return listed(item for child in node.named_children for item in self._elements(child))
        if kind in ("dictionary", "object"):
            return self._mapping(node)
        if kind == "concatenated_string":
            return joined(map(self.value, node.named_children))
        if kind.endswith("_comprehension") or kind == "generator_expression":
            return self._comprehension(node)
        if kind in ("conditional_expression", "ternary_expression") and node.named_child_count == 3:
            parts = [self.value(child) for child in node.named_children]
            del parts[kind == "conditional_expression"]
            return _either(*parts)
        if kind in ("comparison_operator", "not_operator", "unary_expression"):
            self.statement(node)
            return UNKNOWN
        return self.statement(node)

    def _elements(self, node: Node) -> tuple[Value, ...]:
        if node.type == "comment":
            return ()
        value = self.value(node)
        return (
            value.items[:100] if value.items and node.type in ("list_splat", "spread_element") else (value,)
        )

    def _string(self, node: Node) -> Value:
        parts = []
        children = node.named_children
        raw = bool(children) and children[0].type == "string_start" and "r" in text_of(children[0]).lower()
        if not any(child.type in ("interpolation", "template_substitution") for child in children):
            if self.language != "python":
                return literal(text_of(node)[1:-1])
            text = text_of(children[1]) if len(children) > 2 else ""
            return Value(text) if raw else literal(text)
        for child in children:
            if child.type in ("interpolation", "template_substitution"):
                parts.append(self.value(child))
            elif child.type not in ("string_start", "string_end"):
                parts.append(literal(text_of(child)))
        return joined(parts)

    def member(self, owner: Value, name: str) -> Value:
        if owner.name in _ENVIRONMENTS:
            return self.trace.environment(name)
        if found := owner.field(name):
            return found
        path = name if owner.name in _GLOBALS else f"{owner.name[-80:]}.{name}"
        if path in _ENVIRONMENTS:
            return Value(name=path).marked(Origin.ENVIRONMENT)
        if path in _INTERPRETERS:
            return Value(_INTERPRETERS[path])
        if name in ("length", "status", "status_code", "ok", "returncode", "size"):
            return UNKNOWN
        # One field of the environment, or of a `.env` file, is one setting.
        marks = owner.without(Origin.ENVIRONMENT, Origin.DOTENV).marks
        return Value(owner.text if name in ("name", "stdout", "path") else HOLE, marks, name=path)

    def store(self, target: Node, value: Value) -> None:
        owner, key = target.named_children[0], target.named_children[-1]
        name = self.value(key).text if target.type.startswith("subscript") else text_of(key)
        if self.value(owner).name in _ENVIRONMENTS:
            self.trace.facts.append(Variable(self.trace.place, name, value.text))
            return
        while owner.type in ("subscript", "subscript_expression") and owner.named_children:
            owner = owner.named_children[0]
        self.touch(text_of(owner), value)
        if (before := self.variables.get(text_of(owner))) and len(before.fields or ()) < 50:
            self.variables[text_of(owner)] = before._replace(fields={**(before.fields or {}), name: value})

    def _subscript(self, owner: Value, index: Node | None) -> Value:
        if index and index.type == "slice":
            return decode(owner, "reverse") if text_of(index) == "::-1" and owner.known else mixed([owner])
        key = self.value(index)
        if key.text.isdecimal() and len(key.text) < 5 and int(key.text) < len(owner.items):
            return owner.items[int(key.text)]
        if key.known:
            return self._named_member(owner, key)
        return mixed([owner.without(Origin.DOTENV, Origin.ENVIRONMENT), key.without(Origin.KEY)])

    def _named_member(self, owner: Value, key: Value) -> Value:
        found = self.member(owner, key.text)
        return found._replace(marks=marks_of([found, key]))

    def _operation(self, node: Node) -> Value:
        # A long chain of `+` leans left, and is walked without recursion.
        steps, left = [], node
        while left.type == node.type and (next_left := left.child_by_field_name("left")):
            steps.append((text_of(left.child_by_field_name("operator")), left.child_by_field_name("right")))
            left = next_left
        value = self.value(left) if steps else UNKNOWN
        for operator, operand in reversed(steps):
            right = self.value(operand)
            if operator == "+" and (value.items or right.items):
                value = listed((*(value.items or [value]), *(right.items or [right]))[:400])
            elif operator in ("+", "/"):
                spliced = operator == "+" and value.text[-1:].isalpha() and right.text[:1].isalpha()
                value = joined([value, right], "/" if operator == "/" else "")
                value = value.marked(Origin.ASSEMBLED) if spliced else value
            elif operator == "%":
                text = value.text
                for item in right.items or [right]:
                    text = text.replace("%s", item.text[:2000], 1)
                value = Value(text, marks_of([value, right]))
            elif operator in ("or", "||", "??"):
                value = _either(value, right)
            else:
                value = (
                    mixed([value, right]).marked(Origin.DECODED) if operator == "^" else mixed([value, right])
                )
        return value

    def _mapping(self, node: Node) -> Value:
        fields = {}
        for child in node.named_children:
            key = child.child_by_field_name("key")
            name = text_of(key or child)[:60].strip("'\"")
            fields[name] = self.value(child.child_by_field_name("value") if key else child)
        text = ", ".join(f"{name}: {value.text[:300]}" for name, value in list(fields.items())[:40])
        return Value(f"{{{text}{HOLE}}}", marks_of(fields.values()), fields=fields)

    def _comprehension(self, node: Node) -> Value:
        body, *clauses = node.named_children
        source = self.value(clauses[0].child_by_field_name("right")) if clauses else UNKNOWN
        for clause in clauses:
            self.value(clause)
        if (
            source.items
            and len(clauses) == 1
            and (text_of(body).startswith("chr(") or len(source.items) <= 16)
        ):
            results = []
            for item in source.items[:2000]:
                self.bind(clauses[0].child_by_field_name("left"), item, True)
                results.append(self.value(body))
            return listed(results)
        result = self.value(body)
        return mixed([result, source] if source.details(Origin.ENVIRONMENT) else [result])

    def _call(self, node: Node, function: Node | None) -> Value:
        if function is None:
            return UNKNOWN
        owner_node = (
            function.child_by_field_name("object")
            if function.type in ("attribute", "member_expression")
            else None
        )
        if owner_node:
            owner = self.value(owner_node)
            method = text_of(
                function.child_by_field_name("attribute") or function.child_by_field_name("property")
            )
            known = owner.field(method)
            name = (
                known.name
                if known and known.name
                else method
                if owner.name in _GLOBALS
                else f"{owner.name[-80:]}.{method}"
            )
        else:
            owner = self.value(function)
            method = text_of(function) if function.type in ("identifier", "import") else ""
            name = owner.name or method
        arguments, keywords, callbacks = self._arguments(node.child_by_field_name("arguments"))
        self.move(node)
        first = arguments[0] if arguments else UNKNOWN
        if name in ("require", "import", "__import__", "importlib.import_module"):
            if first.text.startswith("data:"):
                self.trace.evaluate(Value(HOLE, first.marks))
            return self.module(first.text)._replace(marks=first.marks)
        if name == "getattr" and len(arguments) > 1:
            return self._named_member(first, arguments[1])
        if name in ("print", "console.log", "sys.stdout.write", "process.stdout.write"):
            self.printed += arguments
            return UNKNOWN
        own = (
            not owner_node
            or owner.fields is not None
            or text_of(owner_node) in ("self", "this")
            or (owner.name[:1].isupper() and owner.name.endswith("()"))
        )
        result = self.call_named(method, arguments, keywords) if own else None
        if result is None:
            result = library_call(Call(self.trace, name, owner, arguments, keywords, self.language))
        if owner_node and method in _GATHERS and owner_node.type != "call":
            self.touch(text_of(owner_node), mixed([*arguments, result]))
        for callback in callbacks:
            items = owner.items[:16] if method in ("map", "forEach", "filter", "flatMap") else ()
            given = items or [Value(result.text, marks_of([owner, result]), name=result.name)]
            answer = mixed([self._call_back(callback, value) for value in given])
            result = result._replace(marks=marks_of([result, answer]))
        if method == "then" and first.name and not callbacks:
            return self.call_named(first.name, [owner], {}) or library_call(
                Call(self.trace, first.name, UNKNOWN, [owner], {}, self.language)
            )
        return result

    def _call_back(self, callback: Node, value: Value) -> Value:
        return self.call_function(callback, [value, mixed([value])], {})

    def _arguments(self, node: Node | None) -> tuple[list[Value], dict[str, Value], list[Node]]:
        arguments, keywords, callbacks = [], {}, []
        children = (
            []
            if node is None
            else node.named_children
            if node.type in ("arguments", "argument_list")
            else [node]
        )
        for child in children:
            if child.type == "keyword_argument":
                keywords[text_of(child.child_by_field_name("name"))] = self.value(
                    child.child_by_field_name("value")
                )
            elif child.type in FUNCTIONS:
                callbacks.append(child)
            elif child.type != "comment":
                arguments.append(self.value(child))
        return arguments, keywords, callbacks


def _either(first: Value, second: Value) -> Value:
    chosen = second if first.text.startswith(HOLE) and second.text.strip(HOLE) else first
    return chosen._replace(marks=marks_of([first, second]))
