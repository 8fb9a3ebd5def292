"""The LLVM IR front end, for what clang emits for C.

`module` reads the top level, `instructions` a function's body, and `constants` what is known
before the program runs. `type_table` decides what each type becomes. `repeats` copies what
an earlier line of the same shape made, `variables` finds the loads that need no op, and
`reachability` what need not be read at all.
"""

from collections.abc import Container
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import llvm
from xdsl.dialects.builtin import ModuleOp

from ...checkers.ssa import verify
from ...diagnostics import Error, Place
from ...diagnostics.ir import Reader
from ...diagnostics.source import Source
from .module import Promote, read_module

_BITCODE = b"BC\xc0\xde"


@dataclass(frozen=True)
class LLFrontend(Reader):
    """Read textual LLVM IR, of LLVM 14 to 22, as `llvm` and `ext` ops.

    With `contract`, the product and the sum of `llvm.fmuladd` may be fused. With `promises`,
    `disjoint`, `nneg`, `samesign`, `noundef` and `poison` are kept, for `lowerdeck validate`.
    With `strict_aliasing`, `!tbaa` is kept, and the optimiser relies on it.
    """

    name = "ll"

    contract: bool = False
    promises: bool = False
    strict_aliasing: bool = False

    def read(self, ctx: Context, data: bytes, name: str, left_out: Container[str] = ()) -> ModuleOp:
        if data.startswith(_BITCODE):
            raise Error("this is bitcode; `llvm-dis` turns it into text", Place(name))
        return self.read_source(Source.decode(name, data), left_out)

    def read_source(
        self,
        source: Source,
        left_out: Container[str] = (),
        *,
        is_trusted: bool = False,
        promote: Promote | None = None,
    ) -> ModuleOp:
        """The symbols `left_out` must have no users but each other.

        A text that a compiler has just made `is_trusted`: it is not verified, those symbols are not
        even read, and `promote` is applied to it. Any other gets its errors wherever they are.
        """
        if is_trusted:
            contract, promises, strict = self.contract, self.promises, self.strict_aliasing
            return read_module(source, contract, promises, left_out, strict, promote)
        module = read_module(source, self.contract, self.promises, (), self.strict_aliasing)
        verify(module)
        for op in list(module.ops) if left_out else ():
            if isinstance(op, llvm.FuncOp | llvm.GlobalOp) and op.sym_name.data in left_out:
                module.body.block.erase_op(op)
        return module
