"""The files that a pin stands for: at hand, from the cache, or fetched, and always checked against it."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from skillpm.errors import CheckFailed, SkillpmError
from skillpm.parallel import side_by_side
from skillpm.project.agents import all_agents
from skillpm.project.lock import Pin
from skillpm.project.project import Project
from skillpm.project.scope import LOCK, MANIFEST
from skillpm.project.targets import is_folder
from skillpm.project.wanted import source_folder
from skillpm.skill.folder import read_folder
from skillpm.skill.model import definition_in, renamed
from skillpm.skill.tree import File, Tree
from skillpm.sources.cache import Cache
from skillpm.sources.fetcher import Fetcher, Snapshot
from skillpm.sources.spec import Origin, Source


def open_source(project: Project, fetcher: Fetcher, source: Source, commit: str = "") -> Snapshot:
    """A source that the policy forbids is not even contacted. A relative folder is the project's."""
    if refusal := project.policy.source_refusal(source):
        raise CheckFailed(refusal, "Choose an allowed source, or change `sources` under [policy].")
    if source.origin is Origin.FOLDER:
        source = source._replace(url=str(source_folder(project.scope, source)))
    return fetcher.open(source, commit)


def trees_of(project: Project, snapshot: Snapshot, paths: Collection[str]) -> Iterator[dict[str, Tree]]:
    """The skills at `paths`, in batches as they arrive. The project itself comes without its installs."""
    source, listing = snapshot.source, snapshot.listing
    for batch in listing.batches(paths):
        trees = listing.trees(sorted(batch))
        for path, tree in trees.items():
            if source.origin is Origin.FOLDER and Path(source.url, path) == project.scope.root:
                trees[path] = _without_installs(project, tree)
        yield trees


def remember(cache: Cache, pin: Pin, tree: Tree) -> None:
    if pin.digest:
        cache.put_tree(pin.identity, tree)


def installed_form(pin: Pin, tree: Tree) -> Tree:
    return renamed(tree, pin.name) if pin.skill else tree


class Contents:
    """Upstream trees by skill name, for one set of pins."""

    def __init__(self, project: Project, fetcher: Fetcher, at_hand: Mapping[str, Tree] | None = None) -> None:
        self._project = project
        self._fetcher = fetcher
        self.trees = dict(at_hand or {})

    def tree(self, pin: Pin) -> Tree:
        for error in self.gather([pin]).values():
            raise error
        return self.trees[pin.name]

    def adopt(self, pin: Pin, folder: Path) -> None:
        """Take the files from an installed copy, if they are the pinned ones."""
        with suppress(SkillpmError):
            tree = read_folder(folder)
            tree = renamed(tree, pin.skill) if pin.skill else tree
            if tree.digest == pin.digest and tree.executables == pin.executables:
                self.trees[pin.name] = tree

    def gather(
        self, pins: Iterable[Pin], on_arrival: Callable[[list[Tree]], object] | None = None
    ) -> dict[str, SkillpmError]:
        """Bring the trees of `pins`, sources side by side. Gives the error of each that cannot be had."""
        groups: dict[tuple[str, str], list[Pin]] = {}
        for pin in pins:
            if pin.name in self.trees:
                continue
            if tree := pin.digest and self._fetcher.cache.tree(pin.identity, pin.digest, pin.executables):
                self.trees[pin.name] = tree
            else:
                groups.setdefault((pin.source, pin.commit), []).append(pin)
        outcomes = side_by_side(lambda group: self._fetch(group, on_arrival), groups.values())
        errors: dict[str, SkillpmError] = {}
        for group, outcome in zip(groups.values(), outcomes, strict=True):
            errors |= {pin.name: outcome for pin in group} if isinstance(outcome, SkillpmError) else outcome
        return errors

    def _fetch(
        self, pins: Collection[Pin], on_arrival: Callable[[list[Tree]], object] | None
    ) -> dict[str, SkillpmError]:
        first = next(iter(pins))
        snapshot = open_source(self._project, self._fetcher, first.as_source(), first.commit)
        errors: dict[str, SkillpmError] = {}
        for trees in trees_of(self._project, snapshot, {pin.path for pin in pins}):
            arrived = []
            for pin in (pin for pin in pins if pin.path in trees):
                tree = trees[pin.path]
                if pin.digest and not pin.commit:
                    tree = _with_modes(tree, pin.executables)
                if error := _mismatch(pin, tree):
                    errors[pin.name] = error
                    continue
                self.trees[pin.name] = tree
                remember(self._fetcher.cache, pin, tree)
                arrived.append(tree)
            if on_arrival:
                on_arrival(arrived)
        return errors


def _with_modes(tree: Tree, executables: Collection[str]) -> Tree:
    """Only a commit pins execute bits; for a folder or a download, the lock has the last word."""
    changed = set(tree.executables).symmetric_difference(executables) & tree.keys()
    return Tree(
        {**tree, **{path: File(tree[path].read(), path in executables) for path in changed}}, tree.omitted
    )


def _mismatch(pin: Pin, tree: Tree) -> SkillpmError | None:
    where = pin.as_source().text + (f" at {pin.commit[:12]}" if pin.commit else "")
    hint = f"Restore {LOCK} if it was changed by hand, or review and pin anew: `skill update {pin.name}`."
    if definition_in(tree) is None:
        return CheckFailed(f"{pin.name}: {where} has no skill at {pin.path or 'its root'}", hint)
    if pin.digest and tree.digest != pin.digest:
        details = [f"locked: {pin.digest}", f"found:  {tree.digest}"]
        return CheckFailed(f"{pin.name}: the files of {where} do not have the locked digest", hint, details)
    if pin.digest and tree.executables != pin.executables:
        return CheckFailed(f"{pin.name}: the executables of {where} are not the locked ones", hint)
    return None


def _without_installs(project: Project, tree: Tree) -> Tree:
    manifest = project.manifest
    targets = {
        *(manifest.agents or ()),
        *(t for entry in manifest.entries.values() for t in entry.agents or ()),
    }
    folders = {target.removeprefix("./") for target in targets if is_folder(target)}
    folders |= {a.project for a in all_agents().values() if a.project.startswith(".") or a.id in targets}
    prefixes = tuple(f"{folder.rstrip('/')}/" for folder in folders)

    def is_own(path: str) -> bool:
        return path not in (MANIFEST, LOCK) and not f"{path}/".startswith(prefixes)

    return Tree(
        {path: tree[path] for path in filter(is_own, tree)}, (o for o in tree.omitted if is_own(o.path))
    )
