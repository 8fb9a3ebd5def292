"""What selection knows about the whole module, and the constants that it adds to it."""

from xdsl.dialects import llvm
from xdsl.dialects.builtin import ModuleOp, i8
from xdsl.ir import Operation

from ...dialects import ext
from ...dialects.ext import abi, linkage, pages
from ...dialects.ext.layout import size_of
from ...dialects.ext.linkage import TlsModel, Visibility
from ...dialects.mach import Symbol
from ...rewriting import current_rewriter

POOLED = "constant."
"""Starts the name of a constant of the pool. The rest of that name spells its bytes."""
_DYNAMIC_MODELS = (TlsModel.GENERAL_DYNAMIC, TlsModel.LOCAL_DYNAMIC)


class Unit:
    def __init__(self, module: ModuleOp) -> None:
        self._module = module
        self._pool: dict[bytes, Symbol] = {}
        self._globals: dict[str, llvm.GlobalOp] = {}
        self._names: set[str] = set()
        self.local: set[str] = set()
        """The symbols that no other module can name."""
        self.defined: set[str] = set()
        self.near: set[str] = set()
        """Those that end up in the same file as this code. The rest are reached through the GOT."""
        self.looked_up: set[str] = set()
        """The thread-local variables that only the dynamic linker can find."""
        self.is_library = linkage.LIBRARY_CODE in module.attributes
        for op in module.body.ops:
            if type(op) is llvm.FuncOp or type(op) is llvm.GlobalOp:
                self._add(op)

    def _add(self, op: llvm.FuncOp | llvm.GlobalOp) -> None:
        name, kind = op.sym_name.data, abi.linkage_of(op)
        self._names.add(name)
        if kind in abi.LOCAL_LINKAGES:
            self.local.add(name)
        if is_defined := _is_defined(op, kind):
            self.defined.add(name)
        if self._is_near(op, kind, is_defined):
            self.near.add(name)
        if type(op) is llvm.GlobalOp:
            self._globals[name] = op
            if (
                self.is_library
                and op.thread_local_ is not None
                and linkage.tls_model_of(op) in _DYNAMIC_MODELS
            ):
                self.looked_up.add(name)

    def _is_near(self, op: Operation, kind: str, is_defined: bool) -> bool:
        """Even a protected symbol of a library may have its address in the executable."""
        if kind == "extern_weak":
            return False  # Its address may be null.
        if linkage.visibility_of(op) is Visibility.HIDDEN:
            return True
        if kind in abi.LOCAL_LINKAGES:
            return is_defined
        return is_defined and kind != "common" and not self.is_library

    def alignment(self, name: str) -> int:
        op = self._globals.get(name)
        return 1 if op is None else ext.global_alignment(op)

    def page_of(self, symbol: Symbol) -> int | None:
        """The number of the shared page that the byte at `symbol` is known to be on."""
        op = self._globals.get(symbol.name) if symbol.name in self.near else None
        if op is None or (page := pages.page_of(op)) is None:
            return None
        return page if 0 <= symbol.offset < size_of(op.global_type) else None

    def constant(self, data: bytes) -> Symbol:
        """A read-only global with these bytes, aligned to their number."""
        if data not in self._pool:
            name = f"{POOLED}{data[::-1].hex()}"
            while name in self._names:
                name += "."
            current_rewriter().append(
                llvm.GlobalOp(
                    llvm.LLVMArrayType(len(data), i8),
                    name,
                    "private",
                    constant=True,
                    value=ext.ImageAttr(ext.Image(len(data), (ext.Piece(0, data),))),
                    alignment=len(data),
                ),
                self._module.body.block,
            )
            self.near.add(name)
            self._pool[data] = Symbol(name)
        return self._pool[data]


def _is_defined(op: Operation, kind: str) -> bool:
    if kind == "available_externally":
        return False
    if type(op) is llvm.FuncOp:
        return linkage.has_definition(op)
    return "value" in op.properties or kind not in ("external", "extern_weak")
