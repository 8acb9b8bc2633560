"""Where skillpm keeps the user's own files."""

import os
from collections.abc import Iterable
from pathlib import Path

import platformdirs


def cache_dir() -> Path:
    return Path(
        os.environ.get("SKILLPM_CACHE_DIR") or platformdirs.user_cache_dir("skillpm", False)
    ).absolute()


def config_dir() -> Path:
    return Path(
        os.environ.get("SKILLPM_CONFIG_DIR") or platformdirs.user_config_dir("skillpm", False)
    ).absolute()


def write_atomically(path: Path, data: bytes, more: Iterable[bytes] = ()) -> None:
    """Readers see the old file or the new one, never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.urandom(4).hex()}.partial")
    try:
        with partial.open("wb") as stream:
            stream.write(data)
            stream.writelines(more)
        partial.replace(path)
    except BaseException:
        partial.unlink(missing_ok=True)
        raise
