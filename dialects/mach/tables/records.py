"""One of the files that `generate.cpp` writes."""

from __future__ import annotations

from itertools import accumulate
from pathlib import Path
from typing import Any


class Records:
    def __init__(self, architecture: str, part: str) -> None:
        import json
        import lzma

        data = Path(__file__).with_name(f"{architecture}.{part}.xz").read_bytes()
        words = lzma.decompress(data).decode().replace("\t", "\n").split("\n")
        self._texts = dict(zip(words[::2], words[1::2], strict=False))
        self._parse = json.loads

    def get(self, kind: str, name: str | int) -> Any:
        """The value of a record, or None."""
        text = self._texts.get(f"{kind} {name}")
        return text and self._parse(text)

    def shared(self, number: int) -> Any:
        return self.get("shared", number)

    def numbers(self, steps: int, start: int = 0) -> list[int]:
        """A list that is stored as the steps between its numbers."""
        return list(accumulate(self.shared(steps), initial=start))[1:]

    def names(self, kind: str) -> list[str]:
        """Those of one kind of record, in LLVM's order."""
        prefix = f"{kind} "
        return [key.removeprefix(prefix) for key in self._texts if key.startswith(prefix)]

    def of_kind(self, kind: str) -> dict[str, Any]:
        """All such records by name, parsed in one go."""
        names = self.names(kind)
        texts = ",".join([self._texts[f"{kind} {name}"] for name in names])
        return dict(zip(names, self._parse(f"[{texts}]"), strict=True))
