"""A program in the contest's layout: `NAME.sy`, and beside it `NAME.in` and `NAME.out`."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Program:
    source: Path

    @property
    def name(self) -> str:
        return self.source.stem

    def input(self) -> bytes:
        path = self.source.with_suffix(".in")
        return path.read_bytes() if path.exists() else b""

    def expected(self) -> list[bytes] | None:
        """The words of the right output and then the exit status, if the suite gives them."""
        path = self.source.with_suffix(".out")
        return path.read_bytes().split() if path.exists() else None


def programs_in(paths: list[Path]) -> list[Program]:
    """The programs that these files and folders hold."""
    found = (sorted(path.glob("*.sy")) if path.is_dir() else [path] for path in paths)
    return [Program(source) for sources in found for source in sources]
