"""xDSL's `x86` and `x86_func`, with System V's convention. No move changes the flags."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

from xdsl.backend.register_type import RegisterType
from xdsl.backend.x86.arch import ARCH_ATTR_NAME
from xdsl.dialects import x86_func
from xdsl.dialects.builtin import IntegerAttr, StringAttr
from xdsl.dialects.x86 import ops, registers
from xdsl.dialects.x86.registers import RSP, GeneralRegisterType, Reg64Type, X86VectorRegisterType
from xdsl.ir import Attribute, Block, Operation, SSAValue

from ...dialects.mach import Convention, RegisterClass
from .instruction_set import Address, InstructionSet, Role, Writer
from .mirror_ops import MirrorMachine

_ARGUMENTS = ("rdi", "rsi", "rdx", "rcx", "r8", "r9")
_KEPT = ("rbx", "r12", "r13", "r14", "r15", "rbp")
_VECTOR_BYTES = {"xmm": 16, "ymm": 32, "zmm": 64}
_MASK = registers.AVX512MaskRegisterType
_TYPES: dict[str, RegisterType] = {
    name: kind.from_name(name)
    for kind in (
        *(Reg64Type, registers.RFLAGSRegisterType, _MASK),
        *(registers.SSERegisterType, registers.AVX2RegisterType, registers.AVX512RegisterType),
    )
    for name in kind.index_by_name()
}

_ROLES: dict[Role, tuple[type[Operation], ...]] = {
    Role.MOVE: (ops.ParallelMovOp,),
    Role.CONSTANT: (ops.DI_MovOp,),
    Role.NAME: (ops.GetAnyRegisterOperation,),
    Role.LABEL: (ops.LabelOp,),
    Role.RETURN: (x86_func.RetOp,),
    Role.JUMP: (ops.C_JmpOp, ops.FallthroughOp),
    Role.BRANCH: (ops.ConditionalJumpOperation,),
}
_COMMUTATIVE = (ops.RS_AddOp, ops.RS_ImulOp, ops.RS_AndOp, ops.RS_OrOp, ops.RS_XorOp)
_WITHOUT_EVEX = (ops.DSI_Vextractf128Op, ops.DSSI_ShufpsOp, ops.DSS_AddpdOp, ops.DSS_AddpsOp)
_WIDE_MASK_MOVES = (ops.KS_KMovDOp, ops.KS_KMovQOp, ops.DK_KMovDOp, ops.DK_KMovQOp)


@dataclass(frozen=True, kw_only=True)
class X86(MirrorMachine, InstructionSet):
    vector_bytes: int
    """Of the widest vector register that the CPU is known to have."""
    vector_count: int
    has_wide_masks: bool

    register_base = registers.X86RegisterType
    fixed = ("rsp", "rflags")
    temporaries = ("r11", "r10")
    argument_registers = (_ARGUMENTS, tuple(f"xmm{number}" for number in range(8)))
    result_registers = (("rax",), ("xmm0",))
    conventions = {"c": Convention(_KEPT)}
    stack_pointer = "rsp"
    frame_pointer = "rbp"

    @staticmethod
    def used_by(function: Operation) -> X86:
        """It uses no extension that the function, or its module's `x86.arch`, does not."""
        code = list(function.walk())
        types = {type(value.type) for op in code for value in (*op.operands, *op.results)}
        types.update(type(each.type) for block in function.regions[0].blocks for each in block.args)
        widths = [each.bitwidth() // 8 for each in types if issubclass(each, X86VectorRegisterType)]
        arch = function.get_toplevel_object()
        has_evex = 64 in widths or (
            isinstance(arch, Operation)
            and arch.attributes.get(ARCH_ATTR_NAME) == StringAttr("avx512")
        )
        reaches_all = has_evex and not any(isinstance(op, _WITHOUT_EVEX) for op in code)
        return X86(
            vector_bytes=max(widths, default=16),
            vector_count=32 if reaches_all else 16,
            has_wide_masks=any(isinstance(op, _WIDE_MASK_MOVES) for op in code),
        )

    @cached_property
    def classes(self) -> Sequence[RegisterClass]:  # pyright: ignore[reportIncompatibleVariableOverride]
        vectors = [
            RegisterClass(name, tuple(f"{name}{n}" for n in range(self.vector_count)), size)
            for name, size in _VECTOR_BYTES.items()
            if size <= self.vector_bytes
        ]
        general = RegisterClass("gpr", ("rax", "r10", "r11", *reversed(_ARGUMENTS), *_KEPT))
        masks = RegisterClass("mask", tuple(f"k{n}" for n in range(1, 8)))  # `k0` cannot mask.
        return (general, *vectors, masks)

    def units(self, register: str) -> Sequence[str]:
        return (f"xmm{register[3:]}" if register[:3] in _VECTOR_BYTES else register,)

    def is_flags(self, type_: Attribute) -> bool:
        return isinstance(type_, registers.RFLAGSRegisterType)

    def assigned(self, type_: Attribute) -> str | None:
        return "rflags" if self.is_flags(type_) else super().assigned(type_)

    def name_in(self, like: Attribute, index: int) -> str:
        kind = Reg64Type if isinstance(like, GeneralRegisterType) else cast(RegisterType, like)
        return kind.abi_name_by_index()[index]

    def type_of(self, register: str) -> RegisterType:
        return _TYPES[register]

    def class_name(self, type_: Attribute) -> str:
        if isinstance(type_, X86VectorRegisterType):
            return self.name_in(type_, 0)[:3]
        return "gpr" if isinstance(type_, GeneralRegisterType) else "mask"

    def bank(self, type_: Attribute) -> int | None:
        if isinstance(type_, X86VectorRegisterType):
            return 1
        is_general = isinstance(type_, GeneralRegisterType)
        return 0 if is_general and self.assigned(type_) != "rsp" else None

    def role(self, op: Operation) -> Role:
        if isinstance(op, ops.DS_MovOp | ops.DS_VmovapdOp | ops.DS_VmovapsOp):
            written, read = op.destination.type, op.source.type
            # Whoever reads the named register may count on the upper half being cleared.
            extends = isinstance(written, registers.Reg32Type) and self.assigned(written)
            return Role.MOVE if type(written) is type(read) and not extends else Role.PLAIN
        return next((role for role, kinds in _ROLES.items() if isinstance(op, kinds)), Role.PLAIN)

    def commutes(self, op: Operation) -> bool:
        return isinstance(op, _COMMUTATIVE) and op.register_in.type == op.source.type

    def keeps_part_of_result(self, op: Operation) -> bool:
        if isinstance(op, ops.DSK_Operation | ops.DMK_Operation):
            return op.z is None
        narrow = (registers.Reg8Type, registers.Reg16Type)
        return any(isinstance(result.type, narrow) for result in op.results)

    def address(self, op: Operation) -> Address | None:
        if isinstance(op, ops.DS_MovOp):
            return Address(0, 0, is_accessed=False)
        offset = op.attributes.get("memory_offset")
        if not isinstance(offset, IntegerAttr):
            return None
        names = [name for name, _ in cast(Any, op).get_irdl_definition().operands]
        return Address(names.index("memory"), offset.value.data, not isinstance(op, ops.DM_LeaOp))

    def pushed_bytes(self, op: Operation) -> int | None:
        match op:
            case ops.S_PushOp() if isinstance(op.source.type, Reg64Type):
                return 8
            case ops.D_PopOp() if isinstance(op.destination.type, Reg64Type):
                return None if op.destination.type == RSP else -8
            case ops.M_PushOp():
                return 8
            case ops.M_PopOp():
                return None if op.memory.type == RSP else -8
            case ops.RI_SubOp():
                return op.immediate.value.data
            case ops.RI_AddOp():
                return -op.immediate.value.data
            case ops.DM_LeaOp() if op.memory.type == RSP:
                return -op.memory_offset.value.data
            case _:
                return None

    def edge_values(self, op: Operation) -> list[Sequence[SSAValue]]:
        if isinstance(op, ops.ConditionalJumpOperation):
            return [op.then_values, op.else_values]
        return [op.operands] if op.successors else []

    def name_op(self, register: RegisterType) -> Operation:
        kinds = {"gpr": ops.GetRegisterOp, "mask": ops.GetMaskRegisterOp}
        kind = kinds.get(self.class_name(register), ops.GetAVXRegisterOp)
        return kind.create(result_types=[register])

    def label_op(self, label: str) -> Operation:
        return ops.LabelOp(label)

    def jump_op(self, target: Block, *, falls_through: bool) -> Operation:
        return (ops.FallthroughOp if falls_through else ops.C_JmpOp)((), target)

    def write_move(self, out: Writer, destination: str, source: str) -> None:
        written: Any = _TYPES[destination]
        if isinstance(written, _MASK):
            self._write_mask(out, written, self._read_mask(out, source))
        else:
            move: Any = ops.DS_MovOp if isinstance(written, Reg64Type) else ops.DS_VmovapsOp
            out.add(move(out.read(_TYPES[source]), destination=written))

    def write_store(self, out: Writer, register: str, offset: int) -> None:
        kind = _TYPES[register]
        value = self._read_mask(out, register) if isinstance(kind, _MASK) else out.read(kind)
        store = ops.MS_VmovupsOp if isinstance(kind, X86VectorRegisterType) else ops.MS_MovOp
        out.add(store(memory=out.read(RSP), source=value, memory_offset=offset))

    def write_load(self, out: Writer, register: str, offset: int) -> None:
        kind = _TYPES[register]
        loaded: Any = self.scratch_type() if isinstance(kind, _MASK) else kind
        load = ops.DM_VmovupsOp if isinstance(kind, X86VectorRegisterType) else ops.DM_MovOp
        op = out.add(load(memory=out.read(RSP), memory_offset=offset, destination=loaded))
        if isinstance(kind, _MASK):
            self._write_mask(out, kind, op.results[0])

    def _read_mask(self, out: Writer, register: str) -> SSAValue:
        """The dialect moves masks only to and from general registers."""
        move = ops.DK_KMovQOp if self.has_wide_masks else ops.DK_KMovWOp
        operands = [out.read(_TYPES[register])]
        return out.add(move.create(operands=operands, result_types=[self.scratch_type()])).results[
            0
        ]

    def _write_mask(self, out: Writer, mask: RegisterType, value: SSAValue) -> None:
        move = ops.KS_KMovQOp if self.has_wide_masks else ops.KS_KMovWOp
        out.add(move.create(operands=[value], result_types=[mask]))

    def write_stack_move(self, out: Writer, amount: int) -> None:
        move = ops.RI_SubOp if amount < 0 else ops.RI_AddOp
        out.add(move(out.read(RSP), abs(amount)))

    def stack_address(self, out: Writer, offset: int) -> tuple[SSAValue, int]:
        return out.read(RSP), offset

    def set_offset(self, op: Operation, offset: int) -> None:
        old = cast(IntegerAttr, op.attributes["memory_offset"])
        op.attributes["memory_offset"] = IntegerAttr(offset, old.type)
