"""A module in which a pass can learn nothing of one function from the rest."""

from __future__ import annotations

from xdsl.dialects import func, llvm
from xdsl.dialects.builtin import ModuleOp, StringAttr, SymbolRefAttr
from xdsl.ir import Operation

from ....dialects.ext.linkage import RUNS_ONCE
from .symbols import Symbols, has_body


def isolated(module: ModuleOp, symbols: Symbols, name: str) -> ModuleOp:
    """The function, its globals and declarations of its callees, all visible from outside.

    Where it names itself, it names the declaration of a twin.
    """
    function = symbols.ops[name]
    needed = [*symbols.named_in(function)]
    for each in needed:
        if (op := symbols.ops.get(each)) is not None and not has_body(op):
            needed += symbols.named_in(op).difference(needed)
    twin = f"{name}.itself"
    ops = [_opened(function.clone())]
    for op in ops[0].walk():
        if op.properties.get("callee") == SymbolRefAttr(name):
            op.properties["callee"] = SymbolRefAttr(twin)
    for each in sorted(symbols.ops.keys() & needed):
        op = symbols.ops[each]
        if has_body(op):
            ops.append(declaration := op.clone_without_regions())
            declaration.properties["sym_name"] = StringAttr(twin if each == name else each)
            _opened(declaration)
        else:
            ops.append(op.clone() if symbols.is_constant(each) else _opened(op.clone()))
    return ModuleOp(ops, dict(module.attributes))


def _opened(op: Operation) -> Operation:
    op.attributes.pop(RUNS_ONCE, None)
    if isinstance(op, llvm.FuncOp | llvm.GlobalOp):
        op.properties["linkage"] = llvm.LinkageAttr("external")
    elif isinstance(op, func.FuncOp):
        op.sym_visibility = None if has_body(op) else StringAttr("private")
    return op
