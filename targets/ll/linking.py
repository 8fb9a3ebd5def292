"""What LLVM IR tells the linker: visibility, sections, groups, and the module's lists."""

from xdsl.dialects import llvm
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from ...dialects.ext import abi, linkage
from . import hardening, spelling


def visibility(op: llvm.FuncOp | llvm.GlobalOp) -> str:
    """With a space after it, unless it is the default."""
    found = linkage.visibility_of(op)
    is_default = found is linkage.Visibility.DEFAULT or abi.is_local(op)
    return "" if is_default else f"{found.name.lower()} "


def storage(op: llvm.GlobalOp) -> str:
    if op.thread_local_ is None:
        return ""
    model = linkage.tls_model_of(op)
    is_default = model is linkage.TlsModel.GENERAL_DYNAMIC
    return "thread_local " if is_default else f"thread_local({model}) "


def placement(op: Operation, alignment: int | None) -> list[str]:
    """The clauses that follow a function's parameters or a variable's value."""
    clauses: list[str] = []
    if section := linkage.section_of(op):
        clauses.append(f"section {spelling.quoted(section.encode(errors='surrogateescape'))}")
    if group := linkage.comdat_of(op):
        clauses.append(f"comdat({_group(group)})")
    if alignment:
        clauses.append(f"align {alignment}")
    return clauses


def comdats(module: ModuleOp) -> list[str]:
    groups = dict.fromkeys(filter(None, map(linkage.comdat_of, module.ops)))
    return [f"{_group(group)} = comdat any" for group in groups]


def aliases(module: ModuleOp) -> dict[str, str]:
    """The definition of each, by name."""
    found: dict[str, str] = {}
    for op in (op for op in module.ops if isinstance(op, llvm.FuncOp | llvm.GlobalOp)):
        for alias in linkage.aliases_of(op):
            target = f"ptr {spelling.symbol(op.sym_name.data)}"
            if alias.offset:
                target = f"getelementptr (i8, {target}, i64 {alias.offset})"
            words = f"{alias.linkage} {alias.visibility.name.lower()} "
            if isinstance(op, llvm.GlobalOp):
                words += f"{storage(op)}alias i8"
            else:
                words += "ifunc void ()" if alias.is_ifunc else "alias void ()"
            found[alias.name] = f"{spelling.symbol(alias.name)} = {words}, {target}"
    return found


def lists_and_flags(module: ModuleOp) -> list[str]:
    symbols = [op for op in module.ops if isinstance(op, llvm.FuncOp | llvm.GlobalOp)]
    lines: list[str] = []
    for name, mark in (("llvm.compiler.used", abi.USED), ("llvm.used", linkage.RETAINED)):
        items = [
            f"ptr {spelling.symbol(op.sym_name.data)}" for op in symbols if mark in op.attributes
        ]
        if items:
            value = f"[{len(items)} x ptr] [{', '.join(items)}]"
            lines.append(f'@{name} = appending global {value}, section "llvm.metadata"')
    flags = hardening.module_flags(module)
    if linkage.LIBRARY_CODE in module.attributes:
        flags.append('!{i32 7, !"PIC Level", i32 2}')
        if any(linkage.INTERPOSABLE in op.attributes for op in symbols):
            flags.append('!{i32 1, !"SemanticInterposition", i32 1}')
    if flags:
        listed = ", ".join(f"!{number}" for number in range(len(flags)))
        lines.append(f"!llvm.module.flags = !{{{listed}}}")
        lines += (f"!{number} = {flag}" for number, flag in enumerate(flags))
    return lines


def _group(name: str) -> str:
    return f"${spelling.symbol(name).removeprefix('@')}"
