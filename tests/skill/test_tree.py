from hashlib import sha256

from tests.support.files import Executable, tree_of


def test_digest_is_the_hash_of_sorted_checksum_lines():
    lines = f"{sha256(b'1').hexdigest()}  Z.md\n{sha256(b'2').hexdigest()}  a/b\n"
    assert tree_of({"a/b": "2", "Z.md": "1"}).digest == "sha256:" + sha256(lines.encode()).hexdigest()


def test_line_ends_change_the_digest_only_in_binary_files():
    assert tree_of({"a": "x\r\ny"}).digest == tree_of({"a": "x\ny"}).digest
    assert tree_of({"a": b"\0\r\n"}).digest != tree_of({"a": b"\0\n"}).digest


def test_execute_bits_are_listed_beside_the_digest():
    plain, runnable = tree_of({"a": "x"}), tree_of({"a": Executable("x")})
    assert (plain.executables, runnable.executables) == ((), ("a",))
    assert plain.digest == runnable.digest
