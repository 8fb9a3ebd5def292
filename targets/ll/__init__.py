"""LLVM IR as text, from the `llvm` and `ext` dialects."""

from dataclasses import dataclass
from typing import IO

from xdsl.context import Context
from xdsl.dialects import llvm
from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.utils.target import Target

from ...diagnostics import Error
from ...diagnostics.ir import PassError, error_at
from ...dialects.ext import abi
from ...dialects.ext.assembly import module_assembly
from ...transforms.ext.vectors.spellings import four_lane_ops, upgrade_four_lanes
from ..symbols import name_of
from . import data, linking, spelling
from .function import FunctionWriter


@dataclass(frozen=True)
class LLTarget(Target):
    """Write LLVM IR that clang 15 or later builds."""

    name = "ll"

    def emit(self, ctx: Context, module: ModuleOp, output: IO[str]) -> None:
        if four_lane_ops(module):
            upgrade_four_lanes(module := module.clone())
        lines: list[str] = []
        if isinstance(triple := module.attributes.get(abi.TRIPLE), StringAttr):
            lines += [f"target triple = {spelling.quoted(triple.data.encode())}", ""]
        lines += (f"module asm {spelling.text(line)}" for line in module_assembly(module))
        lines += linking.comdats(module)
        aliases = linking.aliases(module)
        lines += aliases.values()
        global_types: dict[str, str] = {}
        intrinsics: dict[str, str] = {}
        for op in sorted(module.ops, key=lambda op: not isinstance(op, llvm.GlobalOp)):
            if name_of(op) in aliases:
                continue
            try:
                if isinstance(op, llvm.GlobalOp):
                    type_, value = data.initializer(op)
                    global_types[spelling.symbol(op.sym_name.data)] = type_
                    lines.append(data.definition(op, type_, value))
                elif isinstance(op, llvm.FuncOp):
                    lines += ["", *FunctionWriter(global_types, intrinsics).write(op)]
                else:
                    raise Error(f"'{op.name}' cannot be written as LLVM IR")
            except PassError:
                raise
            except Error as error:
                raise error_at(op, error.cause) from None
        own = {op.sym_name.data for op in module.ops if isinstance(op, llvm.FuncOp)}
        declarations = [text for name, text in intrinsics.items() if name not in own]
        lines += ["", *declarations, *linking.lists_and_flags(module)]
        output.write("\n".join(lines).strip() + "\n")
