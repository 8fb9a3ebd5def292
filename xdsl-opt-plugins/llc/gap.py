"""What a repair is given."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from xdsl.dialects.builtin import ModuleOp, StringAttr

from ...dialects.mach import FuncOp, Instr
from ...dialects.mach.mir import EMBEDDED_IR
from .documents import Documents


@dataclass
class Gap:
    """A module between two runs of llc, after the passes that ran there."""

    module: ModuleOp
    documents: Documents
    functions: Mapping[FuncOp, str]
    """Those that show the repair's sign, each with the text that llc wrote for it."""
    resume_flags: list[str]
    uncut: Callable[..., str]
    """What llc writes, given some more flags, without this cut. It costs a run, so have cause."""

    @property
    def ir(self) -> str:
        text = self.module.attributes.get(EMBEDDED_IR)
        return text.data if isinstance(text, StringAttr) else ""

    @ir.setter
    def ir(self, text: str) -> None:
        if text != self.ir:
            self.module.attributes[EMBEDDED_IR] = StringAttr(text)


def with_opcode(function: FuncOp, opcode: str) -> Iterator[Instr]:
    return (op for op in function.instructions() if op.mir_name == opcode)


StackObject = dict[str, Any]
"""An entry of a function's `stack` list."""
