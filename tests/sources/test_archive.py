import gzip
import io
import random
import struct
import subprocess
import tarfile
import tracemalloc
import zipfile

import pytest

from skillpm.errors import SkillpmError
from skillpm.skill import limits
from skillpm.sources import archive
from skillpm.sources.archive import is_archive, read_archive
from tests.support.files import Executable, Link, skill_md, tree_of
from tests.support.webhost import tar_of, zip_of

FILES = {"SKILL.md": skill_md("pdf"), "scripts/run.sh": Executable("echo hi\n"), "é/" + "n" * 120: b"\0\r\n"}


def plain_tar_of(files):
    return tar_of(files, compressed=False)


formats = pytest.mark.parametrize("pack", [zip_of, tar_of, plain_tar_of])


@pytest.fixture
def read(tmp_path):
    def read(data):
        (tmp_path / "download").write_bytes(data)
        return read_archive(tmp_path / "download", "x.zip", "x", tmp_path)

    return read


def special(kind, **fields):
    member = tarfile.TarInfo()
    member.type = kind
    for name, value in fields.items():
        setattr(member, name, value)
    return member


@formats
@pytest.mark.parametrize(("top", "name"), [("", "x"), ("./", "x"), ("pdf-main/", "pdf-main")])
def test_bytes_and_execute_bits_arrive_with_one_top_folder_stripped(read, pack, top, name):
    data = pack({top + path: content for path, content in FILES.items()})
    listing = read(data)
    assert is_archive(data[:512])
    assert listing.name == name
    assert listing.tree("").hashes == tree_of(FILES).hashes
    assert listing.tree("").executables == ("scripts/run.sh",)


@pytest.mark.parametrize("kind", ["zip", "tar.gz"])
def test_what_git_archive_makes(world, read, kind):
    repo = world.repo("o/r", {**FILES, "again.md": Link("SKILL.md")})
    command = ["git", "-C", repo.path, "archive", f"--format={kind}", "--prefix=r-main/", "HEAD"]
    tree = read(subprocess.check_output(command)).tree("")
    assert tree.hashes == tree_of({**FILES, "again.md": FILES["SKILL.md"]}).hashes
    assert tree.executables == ("scripts/run.sh",)


@formats
def test_what_finder_and_git_leave_is_dropped(read, pack):
    litter = ["__MACOSX/pdf/._SKILL.md", "._pdf", ".DS_Store", "pdf/._SKILL.md", "pdf/.git/config"]
    assert list(read(pack({"pdf/SKILL.md": "x", **dict.fromkeys(litter, "y")})).modes) == ["SKILL.md"]


def test_zip_names_from_powershell_and_macos(read):
    data = zip_of({"pdf\\SKILL.md": "x", "pdf\\docs\\": "", "pdf\\docs\\ZZ.md": "y"})
    assert list(read(data.replace(b"ZZ.md", "é.md".encode())).modes) == ["SKILL.md", "docs/é.md"]


@formats
def test_a_link_inside_becomes_content_and_one_that_leaves_is_reported(read, pack, tmp_path):
    (tmp_path / "outside").write_text("not for the skill")
    links = {"a/in": Link("../shared"), "a/up": Link("../../outside"), "a/abs": Link(tmp_path / "outside")}
    tree = read(pack({"shared": "text", **links})).tree("a")
    assert {path: file.read() for path, file in tree.items()} == {"in": b"text"}
    assert sorted(omission.path for omission in tree.omitted) == ["abs", "up"]


def test_a_hard_link_is_its_file(read):
    assert (
        read(tar_of({"a": "text", "b": special(tarfile.LNKTYPE, linkname="./a")})).tree("")["b"].read()
        == b"text"
    )


@formats
@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"../x": ""}, "leaves it"),
        ({"a/../../x": ""}, "leaves it"),
        ({"/x": ""}, "leaves it"),
        ({"C:/x": ""}, "leaves it"),
        ({"a": "1", "./a": "2"}, "twice"),
        ({"a": Link(".."), "a/x": ""}, "both as a folder"),
        ({"a": "", "A": ""}, "one name on macOS"),
        ({"a\x1b[2J": ""}, "control character"),
        ({".GIT/config": "", "b": ""}, "git's own folder"),
        ({"a/" * 100 + "x": ""}, "nested"),
    ],
)
def test_hostile_names(read, pack, files, reason):
    with pytest.raises(SkillpmError, match=reason):
        read(pack(files)).tree("")


@pytest.mark.parametrize(
    "member",
    [special(tarfile.FIFOTYPE), special(tarfile.CHRTYPE), special(tarfile.LNKTYPE, linkname="absent")],
)
def test_special_files_are_refused(read, member):
    with pytest.raises(SkillpmError, match="not a regular file"):
        read(tar_of({"a": member}))


def test_encrypted_and_unbounded_zips_are_refused(read):
    encrypted = bytearray(zip_of({"a": "x"}))
    encrypted[encrypted.index(b"PK\1\2") + 8] |= 1
    for data in (encrypted, zip_of({"a": "x"}, zipfile.ZIP_BZIP2)):
        with pytest.raises(SkillpmError, match="encrypted, or compressed"):
            read(data)


@pytest.mark.parametrize("pack", [zip_of, tar_of])
def test_a_bomb_is_refused_before_it_fills_the_disk(read, pack, tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "RATIO_FLOOR_BYTES", 2**20)
    with pytest.raises(SkillpmError, match="unpacks to more than 1 MiB"):
        read(pack({"zeros": bytes(2**23)}))
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) < 2**21


def test_a_zip_that_understates_its_size_gains_nothing(read, tmp_path):
    data = bytearray(zip_of({"zeros": bytes(2**23)}))
    struct.pack_into("<I", data, data.index(b"PK\1\2") + 24, 10)
    with pytest.raises(SkillpmError, match="damaged"):
        read(data)
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) < 2**16


def test_a_huge_tar_header_is_not_read(read):
    with pytest.raises(SkillpmError, match="header past the limit"):
        read(tar_of({"n" * 2**20: ""}))


@formats
def test_too_many_files(read, pack, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILES", 10)
    with pytest.raises(SkillpmError, match=r"the archive x\.zip is past the limit of 10 files"):
        read(pack({str(number): "" for number in range(20)}))


@pytest.mark.parametrize("pack", [zip_of, tar_of])
def test_memory_does_not_grow_with_the_archive(read, pack):
    data = pack({str(number): bytes(2**22) for number in range(6)})
    tracemalloc.start()
    listing = read(data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert listing.tree("").size == 6 * 2**22
    assert peak < 2**23


@pytest.mark.parametrize("kept", [600, 1024, 1100, 1536, 2048])
def test_a_tar_cut_short_loses_no_file_silently(read, kept):
    data = plain_tar_of({"a": "x" * 200, "b": "y"})[:kept]
    for download in (data, gzip.compress(data)):
        with pytest.raises(SkillpmError, match="damaged"):
            read(download)


@formats
def test_any_damage_ends_in_a_clear_error_or_safe_files(read, pack):
    chance = random.Random(4)
    whole = pack({**FILES, "link": Link("SKILL.md")})
    whole = whole[:4] + bytes(4) + whole[8:] if pack is tar_of else whole
    refused = 0
    for _ in range(300):
        data = io.BytesIO(whole)
        for _ in range(chance.randint(1, 4)):
            data.seek(chance.randrange(2, len(whole.rstrip(b"\0"))))
            data.write(chance.choice([b"\xff" * 4, b"\0", b"/../", chance.randbytes(2)]))
        try:
            tree = read(data.getvalue()).tree("")
        except SkillpmError:
            refused += 1
        else:
            assert all(
                ".." not in path.split("/") and len(file.read()) == file.size for path, file in tree.items()
            )
    assert refused > 50
