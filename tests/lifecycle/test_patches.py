from skillpm.project.lifecycle.differences import patches
from tests.support.files import Executable, read_files, tree_of, write_files
from tests.support.world import git

OLD = {"same": "a\n", "gone": "b\n", "two words": "c\n", "été": "no line end", "run": "d\n"}
NEW = {"same": "a\n", "new": "diff --git x\n", "two words": "/0/\n", "été": "none", "run": Executable("d\n")}


def test_each_pair_gets_its_own_patch_and_git_can_apply_it(tmp_path):
    old, new, other = tree_of(OLD), tree_of(NEW), tree_of({**OLD, "same": "other\n"})
    pairs = [("pdf", old, new), ("pdf", old, old), *[("pdf", old, other)] * 10]
    first, empty, *others = patches(pairs, str(tmp_path))
    assert (empty, len(set(others)), others[0].count("diff --git")) == ("", 1, 1)
    assert all(f"diff --git a/pdf/{path} b/pdf/{path}\n" in first for path in ("new", "gone", "two words"))
    write_files(tmp_path / "old/pdf", OLD)
    write_files(tmp_path / "new/pdf", NEW)
    git(tmp_path / "old", "apply", stdin=first.encode())
    assert read_files(tmp_path / "old") == read_files(tmp_path / "new")
