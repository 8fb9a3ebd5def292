"""The core of instruction selection: making each op's code on demand.

Ops with effects are selected in order. A pure op is selected only when `reg` is first asked for its
result, though at its own position. So an operand is folded into an instruction just by looking at
the operand's op and not asking for its register, and code that nothing needs is never made.

An `i1` in a register is 0 or 1. The high bits of another narrow integer are arbitrary unless a
target promises more; `extended` gives them a value.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from enum import Enum, auto
from functools import cache, partial
from typing import Any, ClassVar, NamedTuple, TypeGuard, TypeVar

from xdsl.dialects import llvm
from xdsl.dialects.builtin import Float32Type, Float64Type, FloatAttr, IntegerAttr, IntegerType, i64
from xdsl.ir import Attribute, Block, BlockArgument, Operation, OpResult, Region, SSAValue
from xdsl.traits import IsTerminator, NoMemoryEffect

from ...analysis.contents import contents_of
from ...analysis.kept import cfg_of
from ...diagnostics import Error
from ...diagnostics.ir import error_at
from ...dialects.mach import Field, Instr, RegClass, reg_class
from ...ir import blocks_of, operands_of, ops_of, type_of
from ...ir.creation import new_block
from .listing import Listing, Position
from .schedule import scheduled
from .unit import Unit

_DEEPEST_DEMAND = 16
"""The longest chain of pure ops that may wait for a demand. It bounds the recursion of `reg`."""

_TYPE_NAMES: dict[type, str] = {Float32Type: "f32", Float64Type: "f64", llvm.LLVMPointerType: "ptr"}
_integer_name = cache("i{}".format)
_VALUES = frozenset({OpResult, BlockArgument})
_spelling: Callable[[Attribute], str] = cache(str)


class When(Enum):
    IN_ORDER = auto()
    ON_DEMAND = auto()
    AT_EACH_USE = auto()


_ON_DEMAND, _AT_EACH_USE = When.ON_DEMAND, When.AT_EACH_USE  # An enum is slow to look into.


class Handler(NamedTuple):
    """How the ops of one class are selected."""

    select: Callable[[Any, Any], Any]
    """Takes the selector and the op, emits instructions, and gives the result's register."""
    when: When


Method = TypeVar("Method", bound=Callable[..., object])


def selects(*kinds: type[Operation], when: When | None = None) -> Callable[[Method], Method]:
    """Make a selector's method, or a function that takes the selector, the code for these ops.

    By default an op's traits say whether it waits for a demand.
    """

    def mark(method: Method) -> Method:
        method.__dict__["selects"] = {kind: when or default_time(kind) for kind in kinds}
        return method

    return mark


def default_time(kind: type[Operation]) -> When:
    is_pure = kind.has_trait(NoMemoryEffect) and not kind.has_trait(IsTerminator)
    return When.ON_DEMAND if is_pure else When.IN_ORDER


def width(value: SSAValue) -> int:
    """The bits of an integer. A pointer or a register has 64."""
    kind = type_of(value)
    return kind.width.data if type(kind) is IntegerType else 64


def type_name(kind: Attribute) -> str:
    """`i32`, `f64`, `ptr` and so on: the key of a target's tables."""
    if type(kind) is IntegerType:
        return _integer_name(kind.width.data)
    return _TYPE_NAMES.get(type(kind)) or _spelling(kind)


def is_value(field: object) -> TypeGuard[SSAValue]:
    """`isinstance` is slow for xDSL's abstract classes."""
    return type(field) in _VALUES


def is_float(kind: Attribute) -> bool:
    return type(kind) is Float32Type or type(kind) is Float64Type


def wrap(value: int, bits: int, signed: bool = True) -> int:
    """The low `bits` of `value`, read as a signed or an unsigned number."""
    value &= (1 << bits) - 1
    return value - (1 << bits) if signed and value >> (bits - 1) else value


class Extension(NamedTuple):
    """A register equals the extension of its low `bits`."""

    bits: int
    signed: bool

    def implies(self, bits: int, signed: bool) -> bool:
        if self.signed == signed:
            return self.bits <= bits
        return signed and self.bits < bits


_extension = cache(Extension)


class Selection(ABC):
    """The selection of one function. A source value may stand wherever a register is wanted."""

    target: ClassVar[str]
    classes: ClassVar[Mapping[str, RegClass]]
    """The register class of each type that the target supports, by `type_name`."""
    reach: ClassVar[int] = 2048
    """A constant below this is left to the displacement of an access."""
    subtracts_indices: ClassVar[bool] = True
    """Whether an `Index` may have a negative scale in place of a negation."""
    registers: ClassVar[int] = 26
    """About how many values a block can have live before some are spilled."""

    def __init__(self, function: Operation, unit: Unit, *, optimize: bool = True) -> None:
        self.function = function
        self.unit = unit
        self.optimize = optimize
        self.cfg = cfg_of(function.regions[0])
        self.listing = Listing(self.cfg, optimize=optimize)
        self.blocks: dict[Block, Block] = {}
        """For each source block, the machine block where its code starts."""
        self.attributes: dict[str, Attribute] = {}
        """Those of the machine function."""
        self.extensions: dict[SSAValue, Extension] = {}
        """What is known about the high bits of registers."""
        self.rule_indices: dict[object, Any] = {}
        """For each list of rules, an index of those that this function's CPU can use."""
        self._registers: dict[SSAValue, SSAValue] = {}
        self._recipes: dict[SSAValue, Callable[[], SSAValue]] = {}
        self._waiting: dict[Operation, Position] = {}
        self._depths: dict[SSAValue, int] = {}
        """Of the results of the ops that wait, or have waited."""
        self._is_sharing = True
        self._op_classes = contents_of(function).op_classes

    @property
    def selected_values(self) -> Mapping[SSAValue, SSAValue]:
        """The register of each source value that has one so far."""
        return self._registers

    @abstractmethod
    def handler(self, op: Operation) -> Handler | None: ...

    # What a target supplies.

    @abstractmethod
    def integer(self, value: int, kind: Attribute = i64) -> SSAValue:
        """A register with this integer or pointer, made with `shared`."""

    @abstractmethod
    def floating(self, value: float, kind: Attribute) -> SSAValue: ...

    @abstractmethod
    def extend(self, value: SSAValue, bits: int, signed: bool) -> SSAValue:
        """A register with the low `bits` (1, 8, 16 or 32) of a source value in all 64."""

    def reinterpret(self, register: SSAValue, kind: Attribute, to_float: bool) -> SSAValue:
        """Move the bits of the float type `kind` to a float register, or from one."""
        raise NotImplementedError

    def result_class(self, kind: type[Instr]) -> RegClass:
        """That of the register which an instruction in a rule defines. By default its row says."""
        return reg_class(kind.opcode.kinds[0])

    def narrow(self, register: SSAValue, kind: Attribute) -> SSAValue:
        """A value of the integer type `kind` from the low bits of a register."""
        self.class_of(kind)
        is_flag = type(kind) is IntegerType and kind.width.data == 1
        return self.extend(register, 1, False) if is_flag else register

    def redoes_float_compare(self, op: Operation) -> bool:
        """Whether to compare again at each use, rather than test a register."""
        return True

    def wrapped(self, op: Operation, register: SSAValue) -> SSAValue:
        """The result of arithmetic that may have carried out of an `i1`."""
        (result,) = op.results
        return self.narrow(register, result.type) if width(result) == 1 else register

    def class_of(self, kind: Attribute) -> RegClass:
        found = self.classes.get(type_name(kind))
        if found is None:
            raise Error(f"the type {kind} is not supported by the {self.target} back end")
        return found

    # The walk.

    def declare_blocks(self) -> None:
        entry, *others = self.cfg.blocks
        self.blocks[entry] = new_block()
        for source in others:
            if not (arguments := source.args):
                self.blocks[source] = new_block()
                continue
            try:
                block = new_block([self.class_of(type_of(each)) for each in arguments])
            except Error as error:
                raise error_at(source.first_op or self.function, error.cause) from None
            self.blocks[source] = block
            self._registers.update(zip(arguments, block.args, strict=True))

    def start_block(self, block: Block) -> None:
        self.listing.start_block(block)
        if block.args:
            self.listing.define(self.blocks[block].args)

    def select_ops(self, block: Block) -> None:
        """Select the ops of a block. Blocks must come in the order of `cfg.blocks`."""
        advance, find_handler = self.listing.advance, self.handler
        for op in scheduled(block, self.registers) if self.optimize else ops_of(block):
            if (handler := find_handler(op)) is None:
                raise error_at(op, f"{op.name} is not supported by the {self.target} back end")
            select, when = handler
            if when is _AT_EACH_USE:
                (result,) = op.results
                self._recipes[result] = partial(select, self, op)
                continue
            position = advance(op.location)
            if when is _ON_DEMAND and self._may_wait(op):
                self._waiting[op] = position
            elif (register := self._apply(handler, op)) is not None:
                first, *_ = op.results
                self._registers[first] = register

    def _may_wait(self, op: Operation) -> bool:
        depths, deepest = self._depths, 0
        for operand in operands_of(op):
            if (depth := depths.get(operand, 0)) > deepest:
                deepest = depth
        if deepest + 1 >= _DEEPEST_DEMAND:
            return False
        first, *_ = op.results
        depths[first] = deepest + 1
        return True

    def _apply(self, handler: Handler, op: Operation) -> SSAValue | None:
        try:
            return handler.select(self, op)
        except Error as error:
            raise (error if error.place else error_at(op, error.cause)) from None

    def body(self) -> Region:
        return self.listing.finish(blocks_of(self.function.regions[0]), self.blocks)

    def has_op(self, *kinds: type[Operation]) -> bool:
        return not self._op_classes.isdisjoint(kinds)

    # Operands.

    def reg(self, value: SSAValue) -> SSAValue:
        """The register that holds a source value. A register stands for itself."""
        if type(type_of(value)) is RegClass:
            return value
        if (register := self._registers.get(value)) is not None:
            return register
        if (recipe := self._recipes.get(value)) is not None:
            return recipe()
        listing = self.listing
        if type(value) is not OpResult or (position := self._waiting.pop(value.op, None)) is None:
            raise Error(
                f"this use of a {value.type} is not supported by the {self.target} back end"
            )
        op = value.op
        here, is_sharing = listing.here, self._is_sharing
        listing.here, self._is_sharing = position, True
        handler = self.handler(op)
        assert handler is not None
        register = self._apply(handler, op)
        listing.here, self._is_sharing = here, is_sharing
        assert register is not None
        self._registers[value] = register
        return register

    def sunk(self, value: SSAValue) -> SSAValue:
        """Like `fresh`, but a `foldable` op is computed here too, and not at its own position."""
        op = self.foldable(value)
        if op is not None:
            self._waiting[op] = self.listing.here
        return self.fresh(value)

    def bind(self, value: SSAValue, register: SSAValue) -> None:
        self._registers[value] = register

    def fresh(self, value: SSAValue) -> SSAValue:
        """Like `reg`, for a value that is about to be copied: a constant is made right here."""
        if (recipe := self._recipes.get(value)) is None:
            return self.reg(value)
        before, self._is_sharing = self._is_sharing, False  # As `unshared`, which is slower.
        register = recipe()
        self._is_sharing = before
        return register

    @contextmanager
    def unshared(self) -> Iterator[None]:
        """Inside, `shared` is `emit`."""
        before, self._is_sharing = self._is_sharing, False
        yield
        self._is_sharing = before

    def make_at_each_use(self, value: SSAValue, recipe: Callable[[], SSAValue]) -> None:
        self._recipes[value] = recipe

    def is_made_at_each_use(self, value: SSAValue) -> bool:
        return value in self._recipes

    def constant(self, value: SSAValue | int) -> int | None:
        """The signed value of an integer constant or a null pointer. An `i1` is 0 or 1."""
        if isinstance(value, int):
            return value
        if type(value) is not OpResult:
            return None
        kind = type(op := value.op)
        if kind is llvm.ConstantOp:
            attribute = op.properties["value"]
            if type(attribute) is IntegerAttr:
                bits = width(value)
                return wrap(attribute.value.data, bits, bits > 1)
        elif kind is llvm.PtrToIntOp:
            (pointer,) = operands_of(op)
            return self.constant(pointer)
        elif kind is llvm.ZeroOp and type(value.type) in (IntegerType, llvm.LLVMPointerType):
            return 0
        return None

    def float_constant(self, value: SSAValue) -> float | None:
        op = value.op if type(value) is OpResult else None
        number = op.properties["value"] if type(op) is llvm.ConstantOp else None
        return number.value.data if type(number) is FloatAttr else None

    def commuted(self, op: Operation) -> tuple[SSAValue, SSAValue, int | None]:
        """The operands of a commutative op with any constant second, and that constant."""
        lhs, rhs = operands_of(op)
        constant = self.constant(rhs)
        if constant is None and (constant := self.constant(lhs)) is not None:
            return rhs, lhs, constant
        return lhs, rhs, constant

    def nearby(self, value: SSAValue) -> Operation | None:
        """The op that defines `value`, if doing its work here too moves no work into a loop."""
        if type(value) is not OpResult:
            return None
        op, listing = value.op, self.listing
        block = listing.here.block
        if op.parent is block:
            return op
        if op.parent is None or not self.optimize:
            return None
        return op if listing.loop_of(op.parent) is listing.loop_of(block) else None

    @property
    def is_in_loop(self) -> bool:
        """Whether what is `shared` here, if it is constant, costs nothing."""
        return self._is_sharing and self.listing.loop_of(self.listing.here.block) is not None

    def is_waiting(self, op: Operation) -> bool:
        """Whether `op` is pure and nothing has yet asked for its register."""
        return op in self._waiting

    def foldable(self, value: SSAValue) -> Operation | None:
        """The `nearby` pure op that defines `value`, if nothing else uses it."""
        op = self.nearby(value)
        return op if op is not None and value.has_one_use() and op in self._waiting else None

    def extended(self, value: SSAValue | int, signed: bool) -> SSAValue:
        """A register with a source integer in all of its 64 bits."""
        if isinstance(value, int):
            return self.integer(value)
        bits = width(value)
        if bits == 64:
            return self.reg(value)
        if (constant := self.constant(value)) is not None:
            return self.integer(wrap(constant, bits, signed))
        if self.is_extended(value, signed):
            return self.reg(value)
        return self.note(self.extend(value, bits, signed), bits, signed)

    def is_extended(self, value: SSAValue, signed: bool) -> bool:
        """Whether the register of a source integer already holds it in all 64 bits."""
        bits = width(value)
        if bits == 64 or (bits == 1 and not signed):
            return True
        known = self.extensions.get(self.reg(value))
        return known is not None and known.implies(bits, signed)

    def note(self, register: SSAValue, bits: int, signed: bool) -> SSAValue:
        """Record that `register` equals the extension of its low `bits`."""
        self.extensions.setdefault(register, _extension(bits, signed))
        return register

    # Instructions.

    def field(self, value: SSAValue) -> Field:
        """What stands for a source value in an instruction."""
        return self.reg(value)

    def _fields(self, fields: Sequence[Any]) -> Sequence[Field]:
        if _VALUES.isdisjoint(map(type, fields)):
            return fields
        return [self.field(each) if type(each) in _VALUES else each for each in fields]

    def add(self, kind: type[Instr], *fields: Field, **options: Any) -> Instr:
        """Add an instruction here. Its definitions are register classes, or registers."""
        instruction = kind(*self._fields(fields), **options)
        self.listing.add(instruction)
        return instruction

    def emit(self, kind: type[Instr], *fields: Field, **options: Any) -> SSAValue:
        """`add`, for the instruction's result."""
        instruction = kind(*self._fields(fields), **options)
        self.listing.add(instruction)
        return instruction.result

    def shared(self, kind: type[Instr], *fields: Field) -> SSAValue:
        """`emit` for a pure, cheap instruction that may be reused, or hoisted out of loops."""
        if not self._is_sharing:
            return self.emit(kind, *fields)
        return self.listing.share(kind, tuple(self._fields(fields)))

    def result_of(self, kind: type[Instr], fields: Sequence[Field], *, is_shared: bool) -> SSAValue:
        """`emit` or `shared`, for an instruction in a rule."""
        make = self.shared if is_shared else self.emit
        return make(kind, self.result_class(kind), *fields)

    def enter(self, block: Block) -> None:
        """Go on in a new block. The last instruction must have been a terminator."""
        self.listing.enter(block)
