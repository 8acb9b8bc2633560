"""Small inputs that stand for huge ones, each added by a process whose memory is capped."""

import gzip
import io
import os
import subprocess
import tarfile
import zipfile
from typing import NamedTuple

from skillpm.skill import limits
from tests.reliability.crafted import Crafted
from tests.support.files import Link, skill_md
from tests.support.webhost import WebHost

MEMORY_CAP = 512 * 2**20
CPU_CAP_SECONDS = 60


def _doubled(repo, leaf, levels):
    for _ in range(levels):
        leaf = ("40000", repo.tree([(name, leaf) for name in "abcdefghij"]))
    return repo.publish([("more", leaf)])


def _links(repo, site):
    levels = [(f"d{n}", [(name, Link(f"../d{n + 1}")) for name in "abcd"]) for n in range(30)]
    return repo.publish([*levels, ("d30", [("file", "x")])])


def _same_file_many_times(repo, site):
    blob = ("100644", repo.store(b"blob", bytes(2**20)))
    return repo.publish([(f"f{number}", blob) for number in range(2000)])


def _aliases(repo, site):
    levels = [f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(30)]
    return repo.publish([], skill_md("alpha", extra="a0: &a0 x\n" + "".join(levels)))


def _few_aliases_of_much(repo, site):
    levels = [f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(9)]
    uses = "license: *a9\nallowed-tools: *a9\nmetadata: {version: *a9}\n"
    return repo.publish([], skill_md("alpha", extra=f"a0: &a0 {'x' * 500_000}\n" + "".join(levels) + uses))


def _zip(repo, site):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive, archive.open("SKILL.md", "w") as file:
        file.write(bytes(70 * 2**20))
    site.pages["/alpha.zip"] = stream.getvalue()
    return f"{site.url}/alpha.zip"


def _tar(repo, site):
    header = tarfile.TarInfo("SKILL.md")
    header.size = 4 * 2**30
    site.pages["/alpha.tar.gz"] = gzip.compress(header.tobuf()) + gzip.compress(bytes(2**20)) * 4096
    return f"{site.url}/alpha.tar.gz"


class Bomb(NamedTuple):
    make: object
    said: str
    """Empty where the skill may be installed without the part that cannot be read."""


BOMBS = {
    "a billion files from ten trees": Bomb(lambda repo, _: _doubled(repo, "x", 9), "1,000,000 files"),
    "a billion empty folders": Bomb(lambda repo, _: _doubled(repo, [], 9), "1,000,000 files"),
    "100,000 files": Bomb(lambda repo, _: _doubled(repo, "x", 5), "50,000 files"),
    "links that multiply": Bomb(_links, "50,000 files"),
    "one file 2,000 times": Bomb(_same_file_many_times, "512 MiB"),
    "a file past the limit": Bomb(
        lambda repo, _: repo.publish([("large", bytes(limits.MAX_FILE_BYTES + 1))]), "64 MiB"
    ),
    "YAML aliases": Bomb(_aliases, ""),
    "few YAML aliases of a long text": Bomb(_few_aliases_of_much, ""),
    "YAML nesting": Bomb(
        lambda repo, _: repo.publish([], skill_md("alpha", extra=f"a: {'[' * 99_999}\n")), ""
    ),
    "zip": Bomb(_zip, "unpacks to more than"),
    "4 GiB tar.gz": Bomb(_tar, "unpacks to more than"),
}


def _capped():
    import resource

    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_CAP_SECONDS, CPU_CAP_SECONDS))


def defuse(world, name):
    """Gives the exit code and what the process used."""
    with WebHost() as site:
        source = BOMBS[name].make(Crafted(world), site)
        process = world.spawn(
            "add", source, "-y", "-a", "universal", stderr=subprocess.STDOUT, preexec_fn=_capped
        )
        with process.stdout:
            said = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    process.returncode = code = os.waitstatus_to_exitcode(status)
    assert "Traceback" not in said and "unexpected" not in said and BOMBS[name].said in said, said[-2000:]
    assert code == 2 if BOMBS[name].said else code in (0, 1), said[-2000:]
    assert code == 0 or os.listdir(world.project) == [".git"]
    return code, usage
