"""Where skillpm keeps the user's own files."""

import os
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


def write_atomically(path: Path, data: bytes) -> None:
    """Readers see the old file or the new one, never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.urandom(4).hex()}.partial")
    try:
        partial.write_bytes(data)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
