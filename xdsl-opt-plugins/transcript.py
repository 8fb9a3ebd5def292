"""Listens to what Python code prints, on standard output and standard error."""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple


class _Written(NamedTuple):
    stream: str
    """Its name in `sys`."""
    text: str


@dataclass
class Transcript:
    """It listens on the streams themselves, since a logger may have kept one from earlier."""

    written: list[_Written] = field(default_factory=list[_Written])

    @contextmanager
    def listening(self, *, lets_through: bool = True) -> Iterator[None]:
        with ExitStack() as stack:
            for name in ("stdout", "stderr"):
                stack.enter_context(self._listening_to(name, lets_through))
            yield

    def holding_back(self) -> AbstractContextManager[None]:
        """Nothing is printed until `replay`."""
        return self.listening(lets_through=False)

    def replay(self) -> None:
        for stream, text in self.written:
            getattr(sys, stream).write(text)

    @contextmanager
    def _listening_to(self, name: str, lets_through: bool) -> Iterator[None]:
        stream: Any = getattr(sys, name)
        original = stream.write

        def write(text: str) -> int:
            self.written.append(_Written(name, text))
            return original(text) if lets_through else len(text)

        stream.write = write
        try:
            yield
        finally:
            stream.write = original
