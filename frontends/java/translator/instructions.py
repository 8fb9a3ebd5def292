"""What each family of instructions means, apart from those that decide where control goes."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from xdsl.dialects import llvm
from xdsl.dialects.builtin import i32
from xdsl.ir import Block, SSAValue

from ....dialects import hir
from ....dialects.ext import build
from ....dialects.interfaces import Operator
from ..access import check_class
from ..bytecode import Instruction
from ..classes import ClassFile, Field, MemberRef, Method, Number
from ..descriptors import kind_of
from ..errors import LinkageError, incompatible
from ..monitors import has_paired_monitors
from ..opcodes import Family
from ..verifier import InterfaceCheck
from .builder import TYPES, Builder
from .intrinsics import INTRINSICS
from .joins import Slots

_ON_INTEGERS = {name: Operator(name) for name in ("add", "sub", "mul", "and", "or", "xor")}
_ON_FLOATS = {name: Operator(f"f{name}") for name in ("add", "sub", "mul", "div", "neg")}
_SHIFTS = {"shl": Operator.SHL, "shr": Operator.ASHR, "ushr": Operator.LSHR}
_DIVISIONS = {"div": Operator.SDIV, "rem": Operator.SREM}
_CONVERSIONS = {
    "IJ": Operator.SEXT,
    "JI": Operator.TRUNC,
    "FD": Operator.FPEXT,
    "DF": Operator.FPTRUNC,
    **dict.fromkeys(("IF", "ID", "JF", "JD"), Operator.SITOFP),
}
_SIGNED = {"eq": "eq", "ne": "ne", "lt": "slt", "le": "sle", "gt": "sgt", "ge": "sge"}
_HOLDS_FOR_NAN = {-1: ("ne", "lt", "le"), 1: ("ne", "gt", "ge")}
_CHECK_OWNER = MemberRef("java/lang/VM", "checkOwner", "(Ljava/lang/Object;)V")

Rule = Callable[[Any, Instruction, list[SSAValue]], SSAValue | None]
"""Takes an instruction and the values that it pops, and gives the one that it pushes."""

RULES: dict[Family, Rule] = {}


def translates(family: Family) -> Callable[[Rule], Rule]:
    return lambda rule: RULES.setdefault(family, rule)


def comparison(condition: str, kind: str, nan_gives: int = 0) -> Operator:
    """The operator for an `if`, which for floats follows a comparison that orders NaN somehow."""
    if kind in "FD":
        return Operator(f"f{'u' if condition in _HOLDS_FOR_NAN[nan_gives] else 'o'}{condition}")
    return Operator(_SIGNED[condition])


class Instructions(ABC):
    """A frame of values on which instructions act. It is the `Site` of the ops that they emit."""

    def __init__(self, builder: Builder, method: Method) -> None:
        self.builder = builder
        self.hierarchy = builder.program.hierarchy
        self.method = method
        self.locals: Slots = []
        self.stack: Slots = []
        """The upper half of a `long` or a `double` is None."""

    @abstractmethod
    def position(self) -> hir.PositionAttr: ...

    @abstractmethod
    def catcher(self) -> tuple[Block, Sequence[SSAValue]]: ...

    @abstractmethod
    def assign(self, local: int, value: SSAValue) -> None: ...

    @abstractmethod
    def call(self, callee: Method, arguments: list[SSAValue]) -> SSAValue | None:
        """Call exactly this method, or inline it."""

    def _initialize(self, cls: ClassFile, for_field: bool = False) -> SSAValue | None:
        program = self.builder.program
        if cls.name in program.initialized_late:
            is_needless = not for_field or self.method is cls.initialiser
            return None if is_needless else self.builder.initialize(self, cls, needless=False)
        return self.builder.initialize(self, cls, program.needs_no_check(cls, self.method))

    @translates(Family.NOP)
    def _nothing(self, instruction: Instruction, values: list[SSAValue]) -> None:
        return None

    @translates(Family.CONSTANT)
    def _constant(self, instruction: Instruction, values: list[SSAValue]) -> SSAValue:
        match instruction.operand:
            case Number() as number:
                return self.builder.literal(number)
            case None:
                return self.builder.null()
            case str(text):
                return self.builder.symbol(hir.StringOp, text)
            case cls:
                self.hierarchy.load_type(cls.name)
                return self.builder.symbol(hir.ClassOp, cls.name)

    @translates(Family.LOAD)
    def _load(self, instruction: Instruction, values: list[SSAValue]) -> SSAValue | None:
        return self.locals[instruction.operand]

    @translates(Family.STORE)
    def _store(self, instruction: Instruction, values: list[SSAValue]) -> None:
        self.assign(instruction.operand, *values)

    @translates(Family.INCREMENT)
    def _increment(self, instruction: Instruction, values: list[SSAValue]) -> None:
        local, step = instruction.operand
        value = self.locals[local]
        assert value is not None
        self.assign(local, self.builder.compute(Operator.ADD, value, self.builder.integer(step)))

    @translates(Family.SHUFFLE)
    def _shuffle(self, instruction: Instruction, values: list[SSAValue]) -> None:
        count, order = instruction.operand
        taken = self.stack[-count:]
        self.stack[-count:] = [taken[slot] for slot in order]

    @translates(Family.ARITHMETIC)
    def _arithmetic(self, instruction: Instruction, values: list[SSAValue]) -> SSAValue:
        builder, name = self.builder, instruction.opcode.variant
        if instruction.pushes in "FD":
            if name == "rem":
                return builder.value(build.binary(llvm.FRemOp, values[0], values[1]))
            return builder.compute(_ON_FLOATS[name], *values)
        if name in _ON_INTEGERS:
            return builder.compute(_ON_INTEGERS[name], *values)
        if name in _SHIFTS:
            return builder.shift(_SHIFTS[name], *values)
        if name in _DIVISIONS:
            return builder.divide(self, _DIVISIONS[name], *values)
        return builder.compute(Operator.SUB, builder.constant(0, values[0].type), *values)

    @translates(Family.CONVERT)
    def _convert(self, instruction: Instruction, values: list[SSAValue]) -> SSAValue:
        builder, result = self.builder, instruction.opcode.variant
        if result not in TYPES:
            return builder.widen(builder.narrow(values[0], result), result)
        if operator := _CONVERSIONS.get(instruction.pops + result):
            return builder.compute(operator, *values, type_=TYPES[result])
        return builder.to_integer(values[0], TYPES[result])

    @translates(Family.COMPARE)
    def _compare(self, instruction: Instruction, values: list[SSAValue]) -> SSAValue:
        compute = self.builder.compute
        operators = (comparison(c, instruction.pops[0], instruction.operand) for c in ("gt", "lt"))
        flags = [compute(Operator.ZEXT, compute(each, *values), type_=i32) for each in operators]
        return compute(Operator.SUB, *flags)

    @translates(Family.ARRAY_LOAD)
    def _array_load(self, instruction: Instruction, values: list[SSAValue]) -> SSAValue:
        array, index = values
        return self.builder.load_element(self, array, index, instruction.opcode.variant)

    @translates(Family.ARRAY_STORE)
    def _array_store(self, instruction: Instruction, values: list[SSAValue]) -> None:
        array, index, value = values
        self.builder.store_element(self, array, index, value, instruction.opcode.variant)

    @translates(Family.ARRAY_LENGTH)
    def _array_length(self, instruction: Instruction, values: list[SSAValue]) -> SSAValue:
        return self.builder.length(self, *values)

    def _field(self, ref: MemberRef, holder: SSAValue | None) -> tuple[Field, SSAValue, SSAValue]:
        field = self.hierarchy.resolve_field(ref, static=holder is None)
        if holder is None:
            return field, *self.builder.static_address(field, self._initialize(field.owner, True))
        return field, *self.builder.field_address(self, field, holder)

    @translates(Family.GET_STATIC)
    @translates(Family.GET_FIELD)
    def _get(self, instruction: Instruction, values: list[SSAValue]) -> SSAValue:
        holder = values[0] if values else None
        return self.builder.load_field(*self._field(instruction.operand, holder))

    @translates(Family.PUT_STATIC)
    @translates(Family.PUT_FIELD)
    def _put(self, instruction: Instruction, values: list[SSAValue]) -> None:
        holder = values[0] if len(values) > 1 else None
        self.builder.store_field(*self._field(instruction.operand, holder), values[-1])

    @translates(Family.NEW)
    def _new(self, instruction: Instruction, values: list[SSAValue]) -> SSAValue:
        cls = self.hierarchy.load(instruction.operand)
        if cls.is_abstract:
            raise LinkageError("InstantiationError", cls.name.replace("/", "."))
        self._initialize(cls)
        return self.builder.throwing(self, hir.NewOp, subject=cls.name).results[0]

    @translates(Family.NEW_ARRAY)
    def _new_array(self, instruction: Instruction, values: list[SSAValue]) -> SSAValue:
        self.hierarchy.load_type(instruction.operand)
        return self.builder.new_array(self, instruction.operand, values)

    def _load_unless_null(self, name: str, value: SSAValue) -> bool:
        """Whether a class exists. A test against a missing one fails only for an object."""
        try:
            check_class(self.hierarchy, self.method.owner, name)
        except LinkageError as error:
            self._fail_unless(self.builder.compute(Operator.EQ, value, self.builder.null()), error)
            return False
        return True

    def _fail_unless(self, condition: SSAValue, error: LinkageError) -> None:
        builder, passed, failed = self.builder, Block(), Block()
        builder.end(build.cond_br(condition, passed, failed))
        scope = builder.scope
        builder.start(failed, scope)
        self.fail(error)
        builder.start(passed, scope)

    def check_interface(self, check: InterfaceCheck) -> None:
        builder, value = self.builder, self.stack[-check.depth]
        assert value is not None
        is_null = builder.compute(Operator.EQ, value, builder.null())
        fits = builder.compute(Operator.OR, is_null, builder.instance_of(value, check.name))
        self._fail_unless(fits, incompatible(check.message))

    def fail(self, error: LinkageError) -> None:
        subject = f"java/lang/{error.kind}: {error.message}"
        self.builder.throwing(self, hir.LinkageErrorOp, subject=subject)

    @translates(Family.CHECK_CAST)
    def _check_cast(self, instruction: Instruction, values: list[SSAValue]) -> SSAValue:
        if not self._load_unless_null(instruction.operand, values[0]):
            return self.builder.null()
        return self.builder.cast(self, values[0], instruction.operand)

    @translates(Family.INSTANCE_OF)
    def _instance_of(self, instruction: Instruction, values: list[SSAValue]) -> SSAValue:
        if not self._load_unless_null(instruction.operand, values[0]):
            return self.builder.integer(0)
        verdict = self.builder.instance_of(values[0], instruction.operand)
        return self.builder.compute(Operator.ZEXT, verdict, type_=i32)

    def monitor(self, kind: type[hir.Op], value: SSAValue) -> None:
        token = self.builder.non_null(self, value)
        self.builder.add(kind.of(value, token, at=self.position()))

    @translates(Family.MONITOR_ENTER)
    def _enter(self, instruction: Instruction, values: list[SSAValue]) -> None:
        self.monitor(hir.MonitorEnterOp, *values)

    @cached_property
    def _has_paired_monitors(self) -> bool:
        return has_paired_monitors(self.builder.program.flow(self.method))

    @translates(Family.MONITOR_EXIT)
    def _exit(self, instruction: Instruction, values: list[SSAValue]) -> None:
        if not self._has_paired_monitors:  # The op itself has no edge to the method's handlers.
            self.builder.non_null(self, *values)
            self.invocation(hir.CallOp, _CHECK_OWNER, values)
        self.monitor(hir.MonitorExitOp, *values)

    def throw(self, exception: SSAValue) -> None:
        self.builder.throwing(self, hir.ThrowOp, exception, self.builder.non_null(self, exception))

    @translates(Family.THROW)
    def _throw(self, instruction: Instruction, values: list[SSAValue]) -> None:
        self.throw(*values)

    def invocation(
        self, kind: type[hir.Invocation], callee: MemberRef, operands: Sequence[SSAValue]
    ) -> SSAValue | None:
        result = TYPES.get(kind_of(callee.descriptor.rpartition(")")[2]))
        op = self.builder.throwing(self, kind, *operands, subject=str(callee), result=result)
        return op.results[0] if op.results else None

    @translates(Family.INVOKE)
    def _invoke(self, instruction: Instruction, values: list[SSAValue]) -> SSAValue | None:
        builder, ref, variant = self.builder, instruction.operand, instruction.opcode.variant
        if variant == "special":
            callee = self.hierarchy.resolve_special(self.method.owner, ref)
        else:
            callee = self.hierarchy.resolve_method(ref, static=variant == "static")
        if builder.options.intrinsics and (expand := INTRINSICS.get(str(callee))):
            return expand(builder, self, *values)
        if variant == "static":
            self._initialize(callee.owner)
            return self.call(callee, values)
        token = builder.non_null(self, values[0])
        if variant == "special" or callee.is_private:
            return self.call(callee, values)
        devirtualize = builder.options.devirtualize
        if devirtualize and (target := builder.references.target(values[0], ref.owner, callee)):
            return self.call(target, values)
        return self.invocation(hir.CallVirtualOp, ref, [*values, token])
