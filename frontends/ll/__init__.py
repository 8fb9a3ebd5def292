"""The LLVM IR front end, for what clang emits for C.

`module` reads the top level, `instructions` a function's body, and `constants` what is known
before the program runs. `type_table` decides what each type becomes.
"""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp

from ...checkers.ssa import verify
from ...diagnostics import Error, Place
from ...diagnostics.ir import Reader
from ...diagnostics.source import Source
from .module import read_module

_BITCODE = b"BC\xc0\xde"


@dataclass(frozen=True)
class LLFrontend(Reader):
    """Read textual LLVM IR, of LLVM 14 to 22, as `llvm` and `ext` ops.

    With `contract`, the product and the sum of `llvm.fmuladd` may be fused. With `promises`,
    `disjoint`, `nneg`, `samesign`, `noundef` and `poison` are kept, for `lowerdeck validate`.
    """

    name = "ll"

    contract: bool = False
    promises: bool = False

    def read(self, ctx: Context, data: bytes, name: str) -> ModuleOp:
        if data.startswith(_BITCODE):
            raise Error("this is bitcode; `llvm-dis` turns it into text", Place(name))
        return self.read_source(Source.decode(name, data))

    def read_source(self, source: Source) -> ModuleOp:
        module = read_module(source, self.contract, self.promises)
        verify(module)
        return module
