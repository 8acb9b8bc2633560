"""Undoing the encodings that hide a command, so that the result can be audited."""

import binascii
import codecs
import re
import zlib
from contextlib import suppress

from skillpm.audit.values import HOLE, Origin, Value

_MOST_BYTES = 2**20
_ESCAPE = re.compile(r"\\(?:x[\da-fA-F]{2}|u[\da-fA-F]{4}|u\{[\da-fA-F]{1,6}\}|[0-7]{2,3}|[ntr\n\"'`])")
_ESCAPED_LETTER = re.compile(r"\\(?:(?:x|u00)[67][\da-fA-F]|1[4-7][0-7])")


def _bytes_of(text: str, scheme: str) -> bytes:
    packed = "".join(text.split())
    if scheme == "hex":
        return bytes.fromhex(packed.replace("\\x", "").replace("0x", ""))
    if scheme == "base64":
        return binascii.a2b_base64(packed.replace("-", "+").replace("_", "/") + "==")
    import base64

    return base64.b32decode(packed) if scheme == "base32" else base64.b85decode(packed)


def plain_text(text: str, scheme: str) -> str | None:
    """The text under the encoding, if that is what lies there."""
    if scheme == "rot13":
        return codecs.decode(text, "rot13")
    if scheme == "reverse":
        return text[::-1]
    if scheme == "percent":
        from urllib.parse import unquote

        return unquote(text)
    with suppress(ValueError, zlib.error):
        data = _bytes_of(text, scheme)
        if data.startswith((b"\x1f\x8b", b"x\x9c", b"x\xda", b"x\x01")):
            data = zlib.decompressobj(47).decompress(data, _MOST_BYTES)
        plain = data.decode("utf-16-le" if data[1:4:2] == b"\0\0" else "utf-8")
        if "".join(plain.split()).isprintable():
            return plain
    return None


def decode(value: Value, scheme: str) -> Value:
    """Input that arrives at run time is data in transit, not something that the skill's author hid."""
    plain = plain_text(value.text, scheme) if value.known and scheme else None
    if not scheme and value.details(Origin.DECODED):
        return value
    return Value(plain or HOLE, value.marks).marked(Origin.DECODED, "literal" if value.known else "")


def unescaped(text: str) -> str:
    """Backslash escapes, as shells, Python and JavaScript mostly agree on them."""
    if "\\" not in text:
        return text
    parts = text.split("\\\\")
    return "\\".join(_ESCAPE.sub(_character, part) for part in parts)


def _character(escape: re.Match[str]) -> str:
    code = escape[0][1:]
    if code[0] in "xuU":
        number = int(code[1:].strip("{}"), 16)
        return chr(number) if number < 0xD800 or 0xE000 <= number < 0x110000 else HOLE
    return chr(int(code, 8)) if code.isdigit() else {"n": "\n", "t": "\t", "r": "", "\n": ""}.get(code, code)


def literal(text: str) -> Value:
    """A string with escapes. Escaping several plain letters serves only to hide them."""
    plain = unescaped(text)
    if plain is not text and len(_ESCAPED_LETTER.findall(text)) >= 4:
        return Value(plain).marked(Origin.DECODED, "literal")
    return Value(plain)
