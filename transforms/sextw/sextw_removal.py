"""The `sextw-removal` pass: finds the RV64 code in a module, and runs the steps on it."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import DictionaryAttr, ModuleOp, StringAttr
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from ...analysis.cfg import ops_in
from ...diagnostics.ir import error_at
from ...dialects import mach, rv
from ...dialects.mach.mir import ENVELOPE, NO_TRIPLE
from .editor import MachineEditor
from .extensions import CANDIDATES
from .remarks import Remarks
from .removal import Removal

_CANDIDATES = {row for row in rv.INSTRUCTIONS if row.name.removeprefix("rv.") in CANDIDATES}
_BIG_ENDIAN = "riscv64be"


@dataclass(frozen=True)
class SextWRemovalPass(ModulePass):
    """Removes needless `sext.w` and other extensions from RV64 code in SSA form.

    It works on `rv` and on xDSL's own RISC-V dialects. `classic=true` keeps to `sext.w` and to
    rules like LLVM's, without ranges. `explain=true` says on standard error why each extension
    went, and which instructions keep each `sext.w` that stays.
    """

    name = "sextw-removal"

    classic: bool = False
    explain: bool = False

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        remarks = Remarks() if self.explain else None
        for removal in (*_machine_code(op, remarks), *_xdsl_code(op, remarks)):
            removal.classic()
            if not self.classic:
                removal.beyond()
            removal.explain_the_rest()
        if remarks is not None:
            sys.stderr.writelines(f"{line}\n" for line in remarks.lines)


def _machine_code(module: ModuleOp, remarks: Remarks | None) -> Iterator[Removal]:
    by_module: dict[Operation | None, list[mach.FuncOp]] = {}
    for function in mach.functions(module):
        if function.target.data == "riscv32":
            raise error_at(function, f"sextw-removal needs RV64, but {_name(function)} is RV32")
        if NO_TRIPLE in function.attributes:
            cause = (
                "sextw-removal needs RV64, and this MIR names no triple; "
                "give one with -f 'mir{triple=riscv64}'"
            )
            raise error_at(function, cause)
        if function.target.data in (rv.TARGET, _BIG_ENDIAN):
            by_module.setdefault(function.parent_op(), []).append(function)
    for functions in by_module.values():
        candidates = [op for function in functions for op in _candidates(function)]
        big_endian = any(function.target.data == _BIG_ENDIAN for function in functions)
        yield Removal(MachineEditor(big_endian), candidates, functions, remarks)


def _candidates(function: mach.FuncOp) -> Iterator[Operation]:
    for op in ops_in(function.body):
        if type(op) in _CANDIDATES:
            yield op
        if isinstance(op, mach.Instr):
            for register in op.form.registers:
                if register.is_virtual and register.flags & mach.DEF:
                    raise _not_ssa(op, function)
    envelope = function.attributes.get(ENVELOPE)
    if isinstance(envelope, DictionaryAttr) and envelope.data.get("isSSA") == StringAttr("false"):
        raise _not_ssa(function, function)


def _not_ssa(op: Operation, function: mach.FuncOp) -> Exception:
    return error_at(op, f"sextw-removal needs SSA form, and {_name(function)} is not in it")


def _name(function: mach.FuncOp) -> str:
    return f"the function {function.sym_name.data}"


def _xdsl_code(module: ModuleOp, remarks: Remarks | None) -> Iterator[Removal]:
    """One unit for each function, and one for the ops that stand outside any."""
    units: list[list[Operation]] = [[]]
    pending: list[Operation] = [*reversed([*module.ops])]
    while pending:
        op = pending.pop()
        if isinstance(op, mach.FuncOp):
            continue
        if op.name in ("riscv_func.func", "func.func"):
            units.append([*op.walk()])
        else:
            units[0].append(op)
            pending += reversed([inner for region in op.regions for inner in ops_in(region)])
    for ops in units:
        if any(op.name.startswith(("riscv.", "rv64.", "rv32.")) for op in ops):
            from .xdsl_editor import XDSLEditor

            yield Removal(XDSLEditor(ops), ops, (), remarks)
