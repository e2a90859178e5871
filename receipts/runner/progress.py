"""How the runner tells of its work."""


class Progress:
    """This one says nothing."""

    def say(self, message: str) -> None:
        """A notice or a warning."""

    def start(self, task: str, total: int, done: int = 0) -> None:
        """Begin a count under this name."""

    def advance(self, task: str) -> None:
        """Count one more."""
