"""What `index.py` is written against. Workers load this file, so it uses only the standard library."""

from collections.abc import Callable
from typing import Any


class Skill:
    """Subclass this, set `name` as in `meta.yaml`, and define `run(self, ctx, ...)`, plain or async."""

    name: str
    run: Callable[..., Any]


class Context:
    """One conversation, as a function sees it."""

    def __init__(self, session_id: str, state: dict[str, Any], services: Callable[[str], Any]) -> None:
        self.session_id = session_id
        self.state = state
        """Kept between the conversation's calls. It holds what JSON can hold."""
        self._services = services

    def get_service(self, name: str) -> Any:
        """The object that the user's config names under `[services]`, built once in this process."""
        return self._services(name)
