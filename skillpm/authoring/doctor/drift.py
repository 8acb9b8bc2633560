"""Where the agents' folders are not as the lock has them."""

from collections.abc import Iterator

from skillpm.authoring.doctor.problems import Problem
from skillpm.errors import SkillpmError
from skillpm.project.project import load_project
from skillpm.project.scope import Scope
from skillpm.project.verify import Health, verify
from skillpm.reporter import Reporter

_FILES_SHOWN = 5


class Drift:
    """A damaged manifest or lock is one more problem, and does not end the checkup."""

    def __init__(self, scope: Scope, reporter: Reporter) -> None:
        self._flag = " -g" if scope.is_global else ""
        self.targets: set[str] = set()
        """The agents and folders that the scope's skills are installed for."""
        try:
            healths = verify(load_project(scope, reporter))
        except SkillpmError as error:
            self.problems = [Problem("damaged-files", True, "", None, error.message, error.hint)]
            return
        self.targets = {target for health in healths for target in health.targets}
        self.problems = [problem for health in healths for problem in self._problems(health)]

    def _problems(self, health: Health) -> Iterator[Problem]:
        name, flag = health.name, self._flag
        if health.status == "disabled":
            yield Problem(
                "disabled",
                False,
                name,
                None,
                "it is switched off in skills.toml",
                f"skill enable{flag} {name}",
            )
        for status, message, path, files in health.problems:
            fix = f"skill install{flag}"
            if status == "modified":
                more = f" and {len(files) - _FILES_SHOWN} more" if len(files) > _FILES_SHOWN else ""
                message += f": {', '.join(files[:_FILES_SHOWN])}{more}" if files else ""
                fix = f"`skill diff{flag} {name} --local` shows the edits; `{fix} --force` undoes them."
            yield Problem(f"lock-{status}", status in ("missing", "stale"), name, path, f"it {message}", fix)
