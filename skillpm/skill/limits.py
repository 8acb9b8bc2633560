"""Bounds on outside input. Each lies well above the largest public skill (1,359 files, 20 MB)."""

from skillpm.errors import SkillpmError

MAX_FILES = 50_000
MAX_SKILL_BYTES = 512 * 2**20
MAX_FILE_BYTES = 64 * 2**20
MAX_DEPTH = 64
MAX_LINK_HOPS = 40
MAX_SOURCE_FILES = 1_000_000
MAX_YAML_BYTES = 2**20
MAX_YAML_ALIASES = 32


def too_large(what: str, limit: str) -> SkillpmError:
    return SkillpmError(
        f"{what} is past the limit of {limit}", "Choose a smaller folder, or ask its author to trim it."
    )
