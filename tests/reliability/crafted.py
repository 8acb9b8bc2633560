"""Git objects that git's own commands would refuse to make."""

import hashlib
import zlib

from tests.support.files import Link, as_bytes, skill_md
from tests.support.world import Repo


class Crafted(Repo):
    def __init__(self, world, name="acme/crafted"):
        super().__init__(world.github / f"{name}.git")
        self.source = name

    def store(self, kind, data):
        data = b"%s %d\0%s" % (kind, len(data), data)
        name = hashlib.sha1(data).hexdigest()
        path = self.path / ".git/objects" / name[:2] / name[2:]
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(zlib.compress(data, 1))
        return name

    def tree(self, entries):
        """Pairs of a name and text, a `Link`, further pairs, or a stored object's mode and id."""
        rows = []
        for name, content in entries:
            if isinstance(content, list):
                content = ("40000", self.tree(content))
            elif not isinstance(content, tuple):
                mode = "120000" if isinstance(content, Link) else "100644"
                content = (mode, self.store(b"blob", as_bytes(content)))
            rows.append(b"%s %s\0%s" % (content[0].encode(), as_bytes(name), bytes.fromhex(content[1])))
        return self.store(b"tree", b"".join(rows))

    def publish(self, entries, definition=None, folder="alpha"):
        """One skill that holds `entries`."""
        skill = [("SKILL.md", definition or skill_md("alpha")), *entries]
        commit = self.git("commit-tree", "-m", "Craft", self.tree([("skills", [(folder, skill)])]))
        (self.path / ".git/refs/heads/main").write_text(commit + "\n")
        return self.source
