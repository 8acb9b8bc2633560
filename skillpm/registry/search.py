"""Finding skills by words or by name."""

from skillpm.registry.database import Database, Found
from skillpm.skill.paths import folder_name


def named(database: Database, name: str) -> list[Found]:
    """Every indexed skill that is called `name`, however its case and spaces were typed."""
    rows = database.rows("SELECT id FROM skills WHERE name = ? ORDER BY id", [folder_name(name)])
    return [database.found(number) for (number,) in rows]
