"""xDSL's `riscv`, `rv32`, `rv64`, `riscv_cf` and `riscv_func`, with the standard convention."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

from xdsl.backend.register_type import RegisterType
from xdsl.dialects import riscv_cf, riscv_func, rv32, rv64
from xdsl.dialects.builtin import IntegerAttr, StringAttr
from xdsl.dialects.riscv import abstract_ops as forms
from xdsl.dialects.riscv import ops
from xdsl.dialects.riscv.registers import FloatRegisterType, IntRegisterType, RISCVRegisterType
from xdsl.ir import Attribute, Block, Operation, SSAValue

from ...dialects.mach import Convention, RegisterClass
from .instruction_set import Address, InstructionSet, Role, Writer
from .mirror_ops import MirrorMachine


def _numbered(prefix: str, count: int) -> tuple[str, ...]:
    return tuple(f"{prefix}{number}" for number in range(count))


_T, _A, _S = _numbered("t", 7), _numbered("a", 8), _numbered("s", 12)
_FT, _FA, _FS = _numbered("ft", 12), _numbered("fa", 8), _numbered("fs", 12)
_SP = IntRegisterType.from_name("sp")
_IMMEDIATES = range(-2048, 2048)

_ROLES: dict[Role, tuple[type[Operation], ...]] = {
    Role.MOVE: (ops.MVOp, ops.FMVOp, ops.FMvDOp, ops.ParallelMovOp),
    Role.CONSTANT: (forms.LiOperation, ops.LuiOp),
    Role.NAME: (forms.GetAnyRegisterOperation,),
    Role.LABEL: (ops.LabelOp,),
    Role.CALL: (riscv_func.CallOp,),
    Role.SYSTEM_CALL: (ops.EcallOp,),
    Role.RETURN: (riscv_func.ReturnOp, ops.ReturnOp),
    Role.JUMP: (riscv_cf.JOp, riscv_cf.BranchOp),
    Role.BRANCH: (riscv_cf.ConditionalBranchOperation, riscv_cf.BnezOp),
    Role.HIDDEN_JUMP: (ops.JOp, forms.RsRsOffIntegerOperation),
}
_ACCESSES = (
    *(ops.LbOp, ops.LbuOp, ops.LhOp, ops.LhuOp, ops.LwOp, rv64.LdOp),
    *(forms.RsRsImmIntegerOperation, forms.RdRsImmFloatOperation, forms.RsRsImmFloatOperation),
)


@dataclass(frozen=True, kw_only=True)
class RISCV(MirrorMachine, InstructionSet):
    xlen: int
    flen: int

    register_base = RISCVRegisterType
    fixed = ("zero", "ra", "sp", "gp", "tp")
    temporaries = _T[::-1]
    argument_registers = (_A, _FA)
    result_registers = (_A[:2], _FA[:2])
    conventions = {"c": Convention((*_S, *_FS))}
    stack_pointer = "sp"
    frame_pointer = "s0"
    return_address = "ra"

    @cached_property
    def classes(self) -> Sequence[RegisterClass]:  # pyright: ignore[reportIncompatibleVariableOverride]
        return (
            RegisterClass("gpr", (*_T, *_A, *_S), self.xlen // 8),
            RegisterClass("fpr", (*_FT, *_FA, *_FS), self.flen // 8),
        )

    def name_in(self, like: Attribute, index: int) -> str:
        return cast(RegisterType, like).abi_name_by_index()[index]

    def type_of(self, register: str) -> RegisterType:
        kind = FloatRegisterType if register.startswith("f") else IntRegisterType
        return kind.from_name(register)

    def class_name(self, type_: Attribute) -> str:
        return "fpr" if isinstance(type_, FloatRegisterType) else "gpr"

    def bank(self, type_: Attribute) -> int:
        return 1 if isinstance(type_, FloatRegisterType) else 0

    def role(self, op: Operation) -> Role:
        if isinstance(op, ops.JalOp | ops.JalrOp):
            links = op.rd is None or op.rd.register_name == "ra"
            is_relative = isinstance(op, ops.JalOp) and isinstance(op.immediate, IntegerAttr)
            return Role.CALL if links and not is_relative else Role.HIDDEN_JUMP
        return next((role for role, kinds in _ROLES.items() if isinstance(op, kinds)), Role.PLAIN)

    def overwritten_operands(self, op: Operation) -> dict[int, int | None]:
        if isinstance(op, ops.FLdOp) and isinstance(op.immediate, StringAttr):
            return {0: None}  # The assembler builds the symbol's address there.
        return super().overwritten_operands(op)

    def address(self, op: Operation) -> Address | None:
        if isinstance(op, ops.MVOp):
            return Address(0, 0, is_accessed=False)
        offset = op.attributes.get("immediate")
        if isinstance(op, (ops.AddiOp, *_ACCESSES)) and isinstance(offset, IntegerAttr):
            return Address(0, offset.value.data, not isinstance(op, ops.AddiOp))
        return None

    def pushed_bytes(self, op: Operation) -> int | None:
        address = self.address(op)
        if address is None or address.is_accessed or op.operands[0].type != _SP:
            return None
        return -address.offset

    def edge_values(self, op: Operation) -> list[Sequence[SSAValue]]:
        if isinstance(op, riscv_cf.ConditionalBranchOperation | riscv_cf.BnezOp):
            return [op.then_arguments, op.else_arguments]
        return [op.operands] if op.successors else []

    @property
    def _words(self) -> Any:
        return rv64 if self.xlen == 64 else rv32

    def name_op(self, register: RegisterType) -> Operation:
        is_float = isinstance(register, FloatRegisterType)
        return (ops.GetFloatRegisterOp if is_float else self._words.GetRegisterOp)(register)  # pyright: ignore

    def label_op(self, label: str) -> Operation:
        return ops.LabelOp(label)

    def jump_op(self, target: Block, *, falls_through: bool) -> Operation:
        return (riscv_cf.BranchOp if falls_through else riscv_cf.JOp)((), target)

    def write_move(self, out: Writer, destination: str, source: str) -> None:
        written: Any = self.type_of(destination)
        float_move = ops.FMvDOp if self.flen == 64 else ops.FMVOp
        move = float_move if self.bank(written) else ops.MVOp
        out.add(move(out.read(self.type_of(source)), rd=written))

    def write_store(self, out: Writer, register: str, offset: int) -> None:
        stored = self.type_of(register)
        if self.bank(stored):
            store = ops.FSdOp if self.flen == 64 else ops.FSwOp
        else:
            store = rv64.SdOp if self.xlen == 64 else ops.SwOp
        base, offset = self.stack_address(out, offset)
        out.add(store(base, out.read(stored), offset))

    def write_load(self, out: Writer, register: str, offset: int) -> None:
        loaded: Any = self.type_of(register)
        if self.bank(loaded):
            load = ops.FLdOp if self.flen == 64 else ops.FLwOp
        else:
            load = rv64.LdOp if self.xlen == 64 else ops.LwOp
        out.add(load(*self.stack_address(out, offset), rd=loaded))

    def write_stack_move(self, out: Writer, amount: int) -> None:
        if amount in _IMMEDIATES:
            out.add(ops.AddiOp(out.read(_SP), amount, rd=_SP))
        else:
            self._add_to_stack_pointer(out, amount, _SP)

    def stack_address(self, out: Writer, offset: int) -> tuple[SSAValue, int]:
        if offset in _IMMEDIATES:
            return out.read(_SP), offset
        return self._add_to_stack_pointer(out, offset, self.scratch_type()), 0

    def _add_to_stack_pointer(self, out: Writer, amount: int, destination: Any) -> SSAValue:
        constant = out.add(self._words.LiOp(amount, rd=self.scratch_type()))
        return out.add(ops.AddOp(out.read(_SP), constant, rd=destination)).results[0]

    def set_offset(self, op: Operation, offset: int) -> None:
        old = cast(IntegerAttr, op.attributes["immediate"])
        op.attributes["immediate"] = IntegerAttr(offset, old.type)
