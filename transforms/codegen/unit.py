"""What selection knows about the whole module, and the constants that it adds to it."""

from xdsl.dialects import llvm
from xdsl.dialects.builtin import ModuleOp, i8

from ...dialects import ext
from ...dialects.ext import abi
from ...dialects.mach import Symbol


class Unit:
    def __init__(self, module: ModuleOp) -> None:
        self._module = module
        self._pool: dict[bytes, Symbol] = {}
        self._globals: dict[str, llvm.GlobalOp] = {}
        self._names: set[str] = set()
        self.local: set[str] = set()
        """The symbols that no other module can name."""
        self.near: set[str] = set()
        """Those that end up in the same executable. The rest are reached through the GOT."""
        for op in module.body.ops:
            if isinstance(op, llvm.FuncOp | llvm.GlobalOp):
                name = op.sym_name.data
                self._names.add(name)
                if isinstance(op, llvm.GlobalOp):
                    self._globals[name] = op
                if abi.is_local(op):
                    self.local.add(name)
                if _is_defined(op):
                    self.near.add(name)

    def alignment(self, name: str) -> int:
        op = self._globals.get(name)
        return 1 if op is None else ext.global_alignment(op)

    def constant(self, data: bytes) -> Symbol:
        """A read-only global with these bytes, aligned to their number."""
        if data not in self._pool:
            name = f"constant.{data[::-1].hex()}"
            while name in self._names:
                name += "."
            self._module.body.block.add_op(
                llvm.GlobalOp(
                    llvm.LLVMArrayType(len(data), i8),
                    name,
                    "private",
                    constant=True,
                    value=ext.ImageAttr(ext.Image(len(data), (ext.Piece(0, data),))),
                    alignment=len(data),
                )
            )
            self.near.add(name)
            self._pool[data] = Symbol(name)
        return self._pool[data]


def _is_defined(op: llvm.FuncOp | llvm.GlobalOp) -> bool:
    if op.linkage.linkage.data == "available_externally":
        return False
    if isinstance(op, llvm.FuncOp):
        return op.body.first_block is not None
    return op.value is not None or op.linkage.linkage.data not in ("external", "extern_weak")
