"""Which argument and result registers arrive extended. MIR does not say; the embedded IR does.

Parameters are assigned to registers as LLVM's RV64 conventions do it. That depends on llc's flags,
which MIR does not record either, so each possible setting is tried. Those that contradict the
registers that the function reads are dropped, and a fact must hold under all the rest.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product

from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import Block

from ...dialects import mach, rv
from ...dialects.llvm_syntax import types
from ...dialects.llvm_syntax.signatures import Attributes, Parameter, Signature, convention_of
from ...dialects.llvm_syntax.types import Type
from ...dialects.mach import FuncOp, Instr, Reg
from .embedded_ir import EmbeddedIR

_GPRS = {
    "ccc": [f"x{n}" for n in range(10, 18)],
    "fastcc": [f"x{n}" for n in (*range(10, 18), *range(28, 32))],
}
_FPR_COUNTS = {"ccc": 8, "fastcc": 20}
_FLOAT_WIDTHS = {"half": 16, "bfloat": 16, "float": 32, "double": 64}
_ABI_FLOAT_WIDTHS = {"lp64": 0, "lp64e": 0, "lp64f": 32, "lp64d": 64}
_PAIR_VECTORS = (types.Vector(2, types.Integer(32)), types.Vector(2, types.Integer(64)))
_MAX_SCALARS = 64
_IR_BLOCK = re.compile(r'^\.([\w.$-]+)|(?:\(|, )%ir-block\.("[^"]*"|[\w.$-]+)')


class _Unknown(Exception):
    """A type or a convention whose registers we cannot predict."""


@dataclass
class _Assignment:
    convention: str
    float_width: int
    """The widest float that travels in a float register."""
    vector_gprs: int
    """The GPRs that a two-element vector takes: 2 without V; with it 0, or 1 by reference."""
    gprs: int = 0
    fprs: int = 0
    is_complete: bool = False
    facts: dict[str, str] = field(default_factory=dict[str, str])

    def place(self, scalar: Type) -> None:
        standard = self.convention == "ccc"
        match scalar:
            case types.Pointer():
                self.gprs += 1
            case types.Integer(width) if width <= 128 or standard:
                self.gprs += 2 if 64 < width <= 128 else 1  # A wider one goes by reference.
            case types.Primitive("fp128"):
                self.gprs += 2
            case types.Primitive(name) if _FLOAT_WIDTHS.get(name, 0) >= (16 if standard else 32):
                fits = _FLOAT_WIDTHS[name] <= self.float_width
                if fits and self.fprs < _FPR_COUNTS[self.convention]:
                    self.fprs += 1
                elif fits and not standard:
                    raise _Unknown
                else:
                    self.gprs += 1
            case _ if scalar in _PAIR_VECTORS and standard:
                self.gprs += self.vector_gprs
            case _:
                raise _Unknown

    def allows(self, registers: set[str]) -> bool:
        """Whether a function that reads these on entry can have been compiled this way."""
        if not self.is_complete:
            return True
        if self.fprs == 0 and any(name.startswith("f1") for name in registers):
            return False
        return registers.isdisjoint(_GPRS[self.convention][self.gprs :])


def _scalars(type_: Type, ir: EmbeddedIR) -> list[Type]:
    """The values that an aggregate is taken apart into."""
    scalars: list[Type] = []
    pending = [type_]
    for _ in range(4 * _MAX_SCALARS):
        if not pending:
            return scalars
        match pending.pop():
            case types.Named(name) if name in ir.types:
                pending.append(ir.types[name])
            case types.Struct(fields):
                pending.extend(reversed(fields))
            case types.Array(length, element) if length <= _MAX_SCALARS:
                pending.extend([element] * length)
            case scalar if scalar != types.VOID:
                scalars.append(scalar)
    raise _Unknown


def _returns_in_memory(result: Type, ir: EmbeddedIR) -> bool:
    parts = 0
    for scalar in _scalars(result, ir):
        match scalar:
            case types.Integer(width):
                parts += -(-width // 64)
            case types.Primitive("fp128"):
                parts += 2
            case types.Primitive(name) if name in _FLOAT_WIDTHS:
                parts += 1
            case types.Pointer():
                parts += 1
            case _:
                raise _Unknown
    return parts > 2


def _extension(type_: Type, attributes: Attributes) -> str | None:
    if isinstance(type_, types.Integer) and type_.width < 64:
        if "signext" in attributes or "zeroext" in attributes:
            return rv.extension_flag(type_.width, signed="signext" in attributes)
    return None


def _assign(signature: Signature, ir: EmbeddedIR, assignment: _Assignment) -> _Assignment:
    def place(parameter: Parameter) -> None:
        if "nest" in parameter.attributes:
            if assignment.convention != "ccc":
                raise _Unknown
            return
        gprs = _GPRS[assignment.convention]
        flag = _extension(parameter.type, parameter.attributes)
        if flag and assignment.gprs < len(gprs):
            assignment.facts[gprs[assignment.gprs]] = flag
        for scalar in _scalars(parameter.type, ir):
            assignment.place(scalar)

    try:
        assignment.gprs = int(_returns_in_memory(signature.result, ir))
        for parameter in signature.parameters:
            place(parameter)
        assignment.is_complete = not signature.variadic
    except _Unknown:
        pass
    return assignment


def _float_widths(function: FuncOp, signature: Signature, ir: EmbeddedIR) -> Sequence[int]:
    """llc falls back to another ABI where the features lack the one named."""
    width = _ABI_FLOAT_WIDTHS.get(ir.abi or "")
    features = ir.features(function.sym_name.data)
    if signature.convention == "fastcc":  # It uses float registers whatever the ABI.
        return (64,) if "+d" in features else (0, 32, 64)
    if width == 0 or (width and ("+d" if width == 64 else "+f") in features):
        return (width,)
    return (0, 32, 64)


def _reads(first: Instr | None) -> Iterator[tuple[Instr, str]]:
    """The copies from physical registers, from `first` on, while those keep their values."""
    overwritten: set[str | int] = set()
    op = first
    while isinstance(op, Instr) and not op.opcode.is_call and op.form.clobbers is None:
        if type(op) is mach.COPY and isinstance(source := op.form.data[1], Reg):
            if op.results and source.name not in overwritten and source.sub is None:
                yield op, str(source.name)
        defined = (register.name for register in op.form.registers if register.flags & mach.DEF)
        overwritten.update(part for name in defined for part in str(name).split("_"))
        op = op.next_op


def _mark_arguments(function: FuncOp, ir: EmbeddedIR) -> None:
    signature = ir.signatures.get(function.sym_name.data)
    entry = function.body.first_block
    if signature is None or signature.convention not in _GPRS or entry is None or entry.uses:
        return
    label = mach.label_of(entry)
    assert label is not None and isinstance(label.next_op, Instr)
    copies = list(_reads(label.next_op))
    read = {register for _, register in copies}
    candidates = [
        _assign(signature, ir, _Assignment(signature.convention, *setting))
        for setting in product(_float_widths(function, signature, ir), (0, 1, 2))
    ]
    possible = [candidate.facts for candidate in candidates if candidate.allows(read)]
    for copy, register in copies:
        flags = {facts.get(register) for facts in possible}
        if len(flags) == 1 and (flag := flags.pop()):
            copy.set_words("flags", (*copy.flags, flag))


def _mark_result(call: Instr, flag: str | None) -> None:
    if flag is not None and isinstance(call.next_op, Instr):
        for copy, register in _reads(call.next_op):
            if register == "x10":
                copy.set_words("flags", (*copy.flags, flag))


def _mark_results(function: FuncOp, ir: EmbeddedIR) -> None:
    indirect: list[Instr] = []
    for op in function.instructions():
        if type(op) not in (mach.CALL, mach.TAIL_CALL):
            continue
        callee = op.form.data[0]
        if isinstance(callee, mach.Symbol) and not callee.offset:
            signature = ir.signatures.get(callee.name)
            if signature is not None and signature.convention in _GPRS:
                _mark_result(op, _extension(signature.result, signature.attributes))
        elif isinstance(callee, mach.Value):
            indirect.append(op)
    if indirect:
        _mark_indirect_results(function, indirect, ir)


def _mark_indirect_results(function: FuncOp, calls: list[Instr], ir: EmbeddedIR) -> None:
    """A call is known by its IR block, if that has as many such calls and they all agree."""

    def ir_block(block: Block | None) -> str | None:
        label = mach.label_of(block) if block else None
        found = _IR_BLOCK.search(label.info.title) if label else None
        return found and (found[1] or found[2])

    sites = ir.indirect_calls(function.sym_name.data)
    if None in sites:
        sites[ir_block(function.body.first_block)] = sites.pop(None)
    by_block: dict[str | None, list[Instr]] = {}
    for call in calls:
        by_block.setdefault(ir_block(call.parent), []).append(call)
    if {k: len(v) for k, v in sites.items()} != {k: len(v) for k, v in by_block.items()}:
        return  # Some direct calls go through registers too, as in the large code model.
    for label, results in sites.items():
        flags = {
            _extension(each.type, each.attributes)
            if convention_of(each.attributes) in _GPRS
            else None
            for each in results
            if each.type != types.VOID
        }
        for call in by_block[label] if len(flags) == 1 else ():
            _mark_result(call, next(iter(flags)))


def mark_extensions(
    embedded_ir: str, functions: Sequence[FuncOp], with_callers: Collection[str] = ()
) -> None:
    """Flag the copies of extended registers, and the functions that only this file can call."""
    ir = EmbeddedIR(embedded_ir)
    has_every_body = ir.is_complete and ir.bodies.keys() <= {f.sym_name.data for f in functions}
    for function in functions:
        _mark_arguments(function, ir)
        _mark_results(function, ir)
        signature = ir.signatures.get(function.sym_name.data)
        if signature and not signature.attributes.keys().isdisjoint(("internal", "private")):
            has_callers = has_every_body or signature.name in with_callers
            if has_callers and signature.name not in ir.address_taken:
                function.attributes[rv.CLOSED] = UnitAttr()
