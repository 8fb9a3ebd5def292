"""Cutting functions out of a module of any dialect."""

from collections.abc import Collection, Iterable

from xdsl.dialects import func, llvm
from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.ir import Operation

from ...analysis.symbol_names import names_in_text
from ...dialects.ext import abi, linkage
from ...dialects.interfaces import FUNCTION, GLOBAL
from ...dialects.llvm_syntax.outline import joined, needed, outline, with_bodies_of
from ...dialects.mach.function import LINKAGE
from ...dialects.mach.mir import EMBEDDED_IR
from ...ir import links
from .text import check_defined


def symbol_name(op: Operation) -> str | None:
    name = op.get_attr_or_prop("sym_name")
    return name.data if isinstance(name, StringAttr) else None


def symbols_in(module: ModuleOp) -> list[Operation]:
    """The ops that have names, also in the modules inside."""
    found: list[Operation] = []
    pending = list(module.ops)[::-1]
    while pending:
        op = pending.pop()
        if op.name.endswith(".module") and op.regions and op.regions[0].first_block:
            pending += list(op.regions[0].ops)[::-1]
        elif symbol_name(op) is not None:
            found.append(op)
    return found


def has_code(op: Operation) -> bool:
    """Whether a symbol is a function with a body. Its dialect need not have said so."""
    has_body = bool(op.regions) and op.regions[0].first_block is not None
    return has_body and GLOBAL[type(op)] is None


def mentioned_by(op: Operation) -> set[str]:
    """Machine instructions hold their symbols in no attribute, but they too print them."""
    facts = GLOBAL[type(op)]
    return {*names_in_text(str(op)), *(facts.referenced_symbols(op) if facts else ())}


def erase(op: Operation) -> None:
    links.unlink(op)
    op.drop_all_references()


def drop_body(op: Operation) -> None:
    """Leave a declaration, or nothing in a dialect that needs none. Any other function stays."""
    if isinstance(op, func.FuncOp):
        op.sym_visibility = StringAttr("private")
    elif isinstance(op, llvm.FuncOp):
        op.linkage = llvm.LinkageAttr("external")
        op.attributes.pop(linkage.COMDAT, None)
    else:
        if op.dialect_name() in ("mach", "hir"):
            erase(op)
        return
    for block in list(op.body.blocks):
        op.body.detach_block(block)


def _export(op: Operation) -> None:
    if isinstance(op, func.FuncOp) and has_code(op):
        op.sym_visibility = None
    elif isinstance(op, llvm.FuncOp | llvm.GlobalOp) and "constant" not in op.properties:
        if abi.is_local(op):
            op.linkage = llvm.LinkageAttr("external")
    elif FUNCTION[type(op)] is not None and op.attributes.get(LINKAGE) == StringAttr("internal"):
        del op.attributes[LINKAGE]


def drop_unneeded(module: ModuleOp, roots: Iterable[Operation]) -> set[str]:
    """Erase the symbols that `roots` do not lead to. Gives the names that they do lead to."""
    by_name: dict[str | None, list[Operation]] = {}
    for op in symbols_in(module):
        by_name.setdefault(symbol_name(op), []).append(op)
    reached: set[str] = set()
    pending = list(roots)
    while pending:
        op = pending.pop()
        for name in {symbol_name(op) or "", *mentioned_by(op)} - reached:
            reached.add(name)
            pending += (each for each in by_name.pop(name, ()) if each is not op)
    for unneeded in by_name.values():
        for op in unneeded:
            erase(op)
    return reached


def trim_embedded_ir(module: ModuleOp) -> None:
    """A module that came from MIR keeps the IR of the machine functions that it still has."""
    if isinstance(text := module.attributes.get(EMBEDDED_IR), StringAttr):
        functions = symbols_in(module)
        names = {f"@{symbol_name(op)}" for op in functions}
        entities = with_bodies_of(outline(text.data), names)
        printed = "".join(map(str, functions))
        roots = [each.name for each in entities if each.name and each.name[1:] in printed]
        kept = (each.exported() for each in needed(entities, [*names, *roots]))
        module.attributes[EMBEDDED_IR] = StringAttr(joined(e for e in kept if not e.is_comment))


def extract_from_module(module: ModuleOp, file: str | None, functions: Collection[str]) -> None:
    defined = [op for op in symbols_in(module) if has_code(op)]
    check_defined(functions, {symbol_name(op) or "" for op in defined}, file)
    kept = [op for op in defined if symbol_name(op) in functions]
    for op in defined:
        if symbol_name(op) not in functions:
            drop_body(op)
    nameless = [op for op in module.ops if symbol_name(op) is None and not op.regions]
    drop_unneeded(module, [*kept, *nameless])
    for op in symbols_in(module):
        _export(op)
    trim_embedded_ir(module)
