"""How the library tells its caller about progress. The base class says nothing."""


class Reporter:
    """Methods may be called from any thread."""

    def status(self, message: str) -> None:
        """What is being done now; replaced by the next status."""

    def detail(self, message: str) -> None:
        """Something only a verbose run shows."""

    def note(self, message: str) -> None:
        """Something worth knowing that needs no action."""

    def warn(self, message: str) -> None:
        """Something that may need action and does not stop the job."""
