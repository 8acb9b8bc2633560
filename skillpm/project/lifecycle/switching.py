"""What `enable` and `disable` want. The plan parks a disabled skill's edits, and brings them back."""

from collections.abc import Collection

from skillpm.errors import CheckFailed
from skillpm.project.project import Project
from skillpm.project.wanted import Wanted, as_it_is, dependents, targets_by_skill
from skillpm.reporter import Reporter


def with_switched(project: Project, names: Collection[str], enabled: bool, reporter: Reporter) -> Wanted:
    entries = dict(project.manifest.entries)
    for name in names:
        if name not in project.pins:
            raise CheckFailed(f"{name} is not in the lock", "Run `skill install` first.")
        if name in entries:
            entries[name] = entries[name]._replace(enabled=enabled)
    wanted = as_it_is(project, names)._replace(manifest=project.manifest._replace(entries=entries))
    targets = targets_by_skill(project, wanted)
    for name in sorted(set(names) - entries.keys()):
        if bool(targets[name]) != enabled:
            owners = " ".join(sorted(dependents([name], project.pins) & entries.keys()))
            raise CheckFailed(
                f"{name} is a dependency, and is on whenever a skill that needs it is",
                f"Run `skill {'enable' if enabled else 'disable'} {owners}`.",
            )
    for name, pin in project.pins.items():
        for user in pin.required_by:
            if not targets[name] and targets.get(user) and (name in names or user in names):
                reporter.warn(f"{user} needs {name}, which is disabled")
    return wanted
