"""xDSL's own RISC-V dialects, seen as RV64 code.

Once registers are allocated, an op such as `riscv.ecall` can read one without using its value,
and a jump to a label can carry a value where no edge shows it. In a function with such an op
nothing is assumed of an allocated value.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import takewhile

from xdsl.dialects import riscv, riscv_func, riscv_scf
from xdsl.dialects.builtin import ArrayAttr, DenseArrayBase, IntegerAttr, UnitAttr
from xdsl.dialects.riscv.registers import IntRegisterType
from xdsl.ir import Block, Operation, SSAValue

from ...diagnostics.ir import error_at
from ...dialects import rv
from .code import Code, Input, Instruction, Source

_ALIASES: dict[str, tuple[str, Sequence[int]]] = {
    "mv": ("copy", ()),
    "sext_w": ("addiw", (0,)),
    "zext_w": ("add_uw", (0,)),
    "zext_b": ("andi", (255,)),
    "seqz": ("sltiu", (1,)),
    "snez": ("sltu", ()),
    "bnez": ("bne", (0,)),
}
"""Pseudo-instructions: the real one, and the constants that follow the operands."""

_STORES = ("sb", "sh", "sw", "sd")
_HIDDEN_JUMPS = {
    f"riscv.{name}" for name in ("j", "jal", "jalr", "beq", "bne", "blt", "bge", "bltu", "bgeu")
}
_HIDDEN_READS = {"riscv.ret", "riscv.ecall", "riscv.ebreak", "riscv.custom_assembly_instruction"}
_EXTENDED = rv.Extension(32, signed=True)


def _is_zero(value: SSAValue) -> bool:
    return isinstance(type_ := value.type, IntRegisterType) and (
        type_.register_name in ("zero", "x0")
    )


def is_allocated(value: SSAValue) -> bool:
    return isinstance(value.type, riscv.RISCVRegisterType) and value.type.is_allocated


def _source(value: SSAValue) -> Source:
    if not isinstance(value.type, IntRegisterType):
        return None
    return 0 if _is_zero(value) else value


class XDSLCode(Code):
    """The ops under `root`: a function, or a module's loose ops."""

    def __init__(self, ops: Sequence[Operation]) -> None:
        super().__init__()
        self._inputs: dict[SSAValue, list[tuple[Operation, int]]] = {}
        self._receivers: dict[tuple[Operation, int], list[SSAValue]] = {}
        self._hides_jumps = any(op.name in _HIDDEN_JUMPS for op in ops)
        opening = set(takewhile(_only_names_registers, ops))
        self._hides_reads = self._hides_jumps or any(
            op.name in _HIDDEN_READS or (_reads_a_register(op) and op not in opening) for op in ops
        )
        for op in ops:
            if op.name.startswith("rv32."):
                raise error_at(op, f"sextw-removal needs RV64, but {op.name} is RV32")
            self._link_loop(op)

    def _link(self, op: Operation | None, start: int, phis: Sequence[SSAValue]) -> None:
        assert op is not None
        for index, phi in enumerate(phis, start):
            self._inputs.setdefault(phi, []).append((op, index))
            self._receivers.setdefault((op, index), []).append(phi)

    def _link_loop(self, op: Operation) -> None:
        if isinstance(op, riscv_scf.ForRofOperation):
            body = op.body.block
            for phis in (body.args[1:], op.res):
                self._link(op, len(op.operands) - len(op.iter_args), phis)
                self._link(body.last_op, 0, phis)
        elif isinstance(op, riscv_scf.WhileOp):
            before, after = op.before_region.first_block, op.after_region.first_block
            if before is None or after is None or before.next_block or after.next_block:
                return
            condition, back = before.last_op, after.last_op
            if isinstance(condition, riscv_scf.ConditionOp) and isinstance(back, riscv_scf.YieldOp):
                if len(op.arguments) == len(back.arguments) == len(before.args):
                    self._link(op, 0, before.args)
                    self._link(back, 0, before.args)
                if len(condition.arguments) == len(after.args) == len(op.res):
                    self._link(condition, 1, after.args)
                    self._link(condition, 1, op.res)

    def _is_hidden(self, value: SSAValue) -> bool:
        return self._hides_jumps and is_allocated(value) and not _is_zero(value)

    def _decode(self, op: Operation) -> Instruction | None:
        dialect, _, name = op.name.partition(".")
        if dialect not in ("riscv", "rv64", "riscv_cf") or op.name in _HIDDEN_JUMPS:
            return None
        if any(map(_is_zero, op.results)):
            return Instruction(op, "copy", (0,), ())
        name = name.replace(".", "_")
        count = (1 if name == "bnez" else 2) if op.successors else len(op.operands)
        operands = op.operands[:count]
        sources = [None if self._is_hidden(value) else _source(value) for value in operands]
        positions = list(range(len(sources)))
        if name in _STORES:  # xDSL puts the address first.
            sources.reverse()
            positions.reverse()
        elif name == "snez":
            sources, positions = [0, *sources], [1]
        if (immediate := op.get_attr_or_prop("immediate")) is not None:
            sources.append(immediate.value.data if isinstance(immediate, IntegerAttr) else None)
        name, constants = _ALIASES.get(name, (name, ()))
        return Instruction(op, name, (*sources, *constants), positions)

    def promise(self, value: SSAValue) -> rv.Extension | None:
        owner = value.owner
        if isinstance(owner, Block):
            op = owner.parent_op()
            if not isinstance(op, riscv_func.FuncOp) or owner.prev_block or owner.uses:
                return None
        else:
            op = owner
        marked = op.attributes.get(rv.EXTENDED_ARGUMENTS)
        if marked is None:
            return None
        if isinstance(marked, UnitAttr):
            return _EXTENDED
        if isinstance(marked, DenseArrayBase):
            positions = marked.get_values()
        elif isinstance(marked, ArrayAttr) and all(isinstance(n, IntegerAttr) for n in marked):
            positions = [n.value.data for n in marked if isinstance(n, IntegerAttr)]
        else:
            raise error_at(op, f"`{rv.EXTENDED_ARGUMENTS}` must be a list of positions, as [0, 2]")
        return _EXTENDED if value.index in positions else None  # pyright: ignore

    def escapes(self, value: SSAValue) -> bool:
        return is_allocated(value) and (self._hides_reads or not value.uses)

    def inputs(self, value: SSAValue) -> Sequence[Input] | None:
        if value in self._inputs:
            inputs = [Input(op.operands[index]) for op, index in self._inputs[value]]
        elif (inputs := super().inputs(value)) is None:
            return None
        values = [each.value for each in inputs if isinstance(each.value, SSAValue)]
        if any(map(self._is_hidden, values)):
            return None
        return [Input(_source(v), e.block, e.edge) for v, e in zip(values, inputs, strict=True)]

    def receivers(self, op: Operation, index: int) -> Sequence[SSAValue] | None:
        return self._receivers.get((op, index)) or super().receivers(op, index)


def _reads_a_register(op: Operation) -> bool:
    return (
        op.name.endswith(".get_register")
        and is_allocated(op.results[0])
        and (not _is_zero(op.results[0]))
    )


def _only_names_registers(op: Operation) -> bool:
    return op.name.endswith((".get_register", ".get_float_register", ".func", ".label"))
