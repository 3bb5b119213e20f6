"""How the layers below `operations` report what they are doing, without printing."""

from typing import Protocol


class Progress(Protocol):
    def note(self, text: str) -> None:
        """Commentary that can be ignored."""

    def warn(self, text: str) -> None:
        """Something that needs a person."""

    def working(self, text: str) -> None:
        """What a task is doing now."""

    def streaming(self, text: str) -> None:
        """The next piece of a single task's answer, which no check has seen."""
