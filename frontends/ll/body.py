"""One function while it is read: its values, its blocks, and the operands of an instruction.

A name may be used before its definition, so such a use gets a placeholder. A terminator passes
what the phis of its successors want, so terminators are made last.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import NamedTuple

from xdsl.dialects import llvm
from xdsl.dialects.builtin import IntegerType, UnitAttr, i32, i64
from xdsl.ir import Attribute, Block, Operation, SSAValue

from ...diagnostics import Error
from ...dialects import ext
from ...dialects.ext import abi, build, layout
from ...dialects.ext.lanes import is_vector
from ...dialects.ext.promises import POISON
from ...dialects.llvm_syntax.tokens import Cursor, name_of
from ...dialects.llvm_syntax.types import Type, parse_type
from ...ir import links, ops_of
from . import operators
from .constants import Aggregate, Constant, Expression, Zero, check_scalar
from .hints import Hints
from .metadata import branch_counts, promises_progress, read_attachment
from .type_table import QUAD_IN_AGGREGATE
from .unit import Function, Unit

Terminator = Callable[[list[Block], list[list[SSAValue]]], Operation]
"""Makes the op from its successors and their arguments."""


@dataclass
class Label:
    offset: int
    block: Block = field(default_factory=Block)
    phis: list[tuple[int, dict[str, SSAValue]]] = field(default_factory=list)
    """Each phi's offset, and its value by predecessor."""


class Pooled(NamedTuple):
    """A constant, with how any function can get its own."""

    key: Hashable
    make: Callable[[], Operation]
    value: SSAValue


class _Exit(NamedTuple):
    label: str
    emit: build.Emitter
    targets: list[Label]
    make: Terminator
    replacing: Operation | None


class Body:
    def __init__(self, unit: Unit, function: llvm.FuncOp, header: Function, cursor: Cursor) -> None:
        self.unit = unit
        self.header = header
        self.types = unit.types
        self.function = function
        self.cursor = cursor
        self.emit = build.Emitter(Block())
        self.prologue = build.Emitter(Block(), location=function.location)
        """For constants, which are made once and open the entry block."""
        self.label = ""
        self.hints = Hints()
        self.calls_setjmp = False
        self.back_branches = 0
        """Every loop has one. `finite_loops` counts those that promise progress."""
        self.finite_loops = 0
        self._next_number = 0
        self.values: dict[str, SSAValue] = {}
        self._placeholders: dict[SSAValue, tuple[str, int]] = {}
        self._awaited: dict[str, SSAValue] = {}
        self._labels: dict[str, Label] = {}
        self._exits: list[_Exit] = []
        self.pool: dict[Hashable, SSAValue] = {}
        self.operands_read: list[tuple[str, SSAValue]] = []
        """With their tokens. `Repeats` learns from this list and the next, and clears them."""
        self.constants_read: list[Pooled] = []

    # Names

    def _numbered(self, name: str | None) -> str:
        """What has no name takes the next number."""
        name = str(self._next_number) if name is None else name
        if name.isdecimal() and len(name) < 20:
            self._next_number = int(name) + 1
        return name

    def define(self, name: str | None, value: SSAValue) -> None:
        if (name := self._numbered(name)) in self.values:
            raise Error(f"'%{name}' is defined twice")
        self.values[name] = value
        # xDSL takes `_1` for a suffix, which would leave nothing of rustc's temporaries.
        is_word = name.isidentifier() and name.isascii() and name.strip("_0123456789")
        if is_word and value.name_hint is None:
            value.name_hint = name

    def target(self, name: str) -> Label:
        if (label := self._labels.get(name)) is None:
            label = self._labels[name] = Label(self.cursor.offset)
        return label

    def enter(self, name: str | None, block: Block | None = None) -> None:
        self.label = self._numbered(name)
        label = self.target(self.label)
        if label.block.parent is not None:
            raise Error(f"the label '{self.label}' is defined twice")
        label.block = self.emit.block = block or label.block
        self.function.body.add_block(label.block)

    def terminate(
        self, names: Sequence[str], make: Terminator, replacing: Operation | None = None
    ) -> None:
        """`replacing` is a call that the terminator takes over, with its result."""
        emit = build.Emitter(self.emit.block, location=self.emit.location)
        targets = [self.target(name) for name in names]
        self._exits.append(_Exit(self.label, emit, targets, make, replacing))
        goes_back = any(label.block.parent is not None for label in targets)
        self.back_branches += goes_back
        while replacing is None and self.cursor.accept(","):
            kind, node = read_attachment(self.cursor)
            if kind == "llvm.loop" and goes_back:
                self.finite_loops += promises_progress(self.unit, node)
            elif kind == "prof":
                self.hints.counts[emit.block] = branch_counts(self.unit, node)

    def jump(self, name: str) -> None:
        self.terminate([name], lambda to, passed: build.br(to[0], passed[0]))

    def branch(self, condition: SSAValue, names: Sequence[str]) -> None:
        self.terminate(names, lambda to, passed: build.cond_br(condition, to[0], to[1], *passed))

    # Operands

    def local_name(self) -> str:
        if self.cursor.token[:1] != "%":
            raise self.cursor.expected("a label")
        return name_of(self.cursor.advance())

    def successor(self) -> str:
        self.cursor.expect("label")
        return self.local_name()

    def operand(self, type_: Type) -> SSAValue:
        cursor = self.cursor
        if cursor.token[:1] != "%":
            return self.constant(type_, self.unit.constants.read(cursor, type_))
        name, expected = name_of(cursor.token), self.types.stored_value(type_)
        value = self.values.get(name) or self._awaited.get(name)
        if value is None:
            value = self._awaited[name] = build.undef(expected).results[0]
            self._placeholders[value] = name, cursor.offset
        if value.type is not expected and value.type != expected:
            raise cursor.error(f"'%{name}' is {value.type}, not {expected}")
        self.operands_read.append((cursor.advance(), value))
        return value

    def typed_operand(self) -> SSAValue:
        return self.operand(parse_type(self.cursor))

    def next_operand(self) -> SSAValue:
        self.cursor.expect(",")
        return self.typed_operand()

    def pooled(self, key: Hashable, make: Callable[[], Operation]) -> SSAValue:
        if (value := self.pool.get(key)) is None:
            value = self.pool[key] = self.prologue(make())
        self.constants_read.append(Pooled(key, make, value))
        return value

    def number(self, number: int | float, type_: Attribute) -> SSAValue:
        key = number if isinstance(number, int) else number.hex(), id(type_)
        return self.pooled(key, lambda: build.constant(number, type_))

    def constant(self, type_: Type, constant: Constant) -> SSAValue:
        value_type, emit = self.types.stored_value(type_), self.emit
        if isinstance(constant, Zero) and constant.is_poison and self.unit.keeps_promises:
            poison = build.undef(value_type)
            poison.attributes[POISON] = UnitAttr()
            return self.prologue(poison)
        if isinstance(constant, Zero):
            make = build.undef if constant.is_undefined else lambda each: build.constant(0, each)
            return self.pooled((constant, value_type), lambda: make(value_type))
        if isinstance(constant, Expression):
            operands = [self.constant(*operand) for operand in constant.operands]
            return operators.evaluate(emit, self.types, constant, operands, value_type)
        if isinstance(constant, Aggregate) and is_vector(value_type):
            return self._vector(constant, value_type)
        if isinstance(constant, Aggregate | bytes):
            value = self.constant(type_, Zero(is_undefined=True))
            for index, (_, member) in enumerate(self.unit.constants.members(type_, constant)):
                part = self.as_member(self.constant(*member), layout.member_type(value_type, index))
                value = emit(build.insert(value, part, [index]))
            return value
        check_scalar(constant, value_type)
        if isinstance(constant, ext.Address):
            address = emit.offset(self.symbol(constant.symbol), constant.addend, inbounds=False)
            if type(value_type) is IntegerType:
                return emit(build.unary(llvm.PtrToIntOp, address, i64))
            return address
        if value_type == build.PTR and constant:
            return emit(build.unary(llvm.IntToPtrOp, self.number(constant, i64), value_type))
        return self.number(constant, value_type)

    def _vector(self, lanes: Aggregate, type_: Attribute) -> SSAValue:
        """What is not a number is inserted into a constant that has the others."""
        bits = [self.unit.constants.bits_in_lane(*each) for each in lanes.members]
        known = tuple(each or 0 for each in bits)
        vector = self.pooled((known, type_), lambda: ext.VectorConstantOp(known, type_))
        for at in (at for at, each in enumerate(bits) if each is None):
            vector = self.emit.insert_lane(vector, self.constant(*lanes.members[at]), at)
        return vector

    def symbol(self, name: str) -> SSAValue:
        variable = self.unit.globals.get(name)
        if variable is not None and variable.thread_local_ is not None:
            return self.emit(ext.ThreadLocalOp(name))
        return self.pooled(name, lambda: build.address_of(name))

    # For the rules of instructions and intrinsics

    def as_member(self, value: SSAValue, type_: Attribute) -> SSAValue:
        """A value as an aggregate holds it, in a member of this type."""
        is_carried = type_ == QUAD_IN_AGGREGATE and value.type == build.integer_type(128)
        return self.emit.bitcast(value, type_) if is_carried else value

    def temporary(self, type_: Attribute) -> SSAValue:
        return self.prologue(build.alloca(type_, self.number(1, i32)))

    @property
    def cpu(self) -> str:
        return self.types.cpu

    @property
    def contracts(self) -> bool:
        return self.unit.contracts

    def call(
        self,
        callee: str | SSAValue,
        type_: llvm.LLVMFunctionType,
        arguments: Sequence[SSAValue],
        passings: Sequence[abi.Passing] = (),
        result: abi.Passing = abi.PLAIN,
    ) -> SSAValue | None:
        """A call whose type is not that of the function named goes through its address."""
        if isinstance(callee, str):
            known = self.unit.function_op(callee)
            if known is None or (known.function_type is not type_ and known.function_type != type_):
                callee = self.symbol(callee)
            elif "arg_attrs" in known.properties or "res_attrs" in known.properties:
                both = zip_longest(passings, abi.argument_passing(known), fillvalue=abi.PLAIN)
                passings = [declared if given == abi.PLAIN else given for given, declared in both]
                result = abi.result_passing(known) if result == abi.PLAIN else result
        variadic = type_ if type_.is_variadic else None
        op = self.emit.insert(build.call(callee, arguments, type_.output, variadic))
        abi.set_passing(op, passings, result)
        return op.results[0] if op.results else None

    def library_passing(self, type_: Attribute) -> abi.Passing:
        return _LIBRARY_PASSING.get(type_, abi.PLAIN)

    def library_call(
        self,
        name: str,
        arguments: Sequence[SSAValue],
        output: Attribute,
        passings: Sequence[abi.Passing] = (),
        result: abi.Passing = abi.PLAIN,
    ) -> SSAValue:
        """Its result; or, if it has none, an undefined value."""
        inputs = [argument.type for argument in arguments]
        self.unit.require(name, inputs, output)
        passings = passings or [*map(self.library_passing, inputs)]
        value = self.call(name, llvm.LLVMFunctionType(inputs, output), arguments, passings, result)
        return value or self.number(0, i32)

    # The end

    def finish(self) -> None:
        error, entry = self.unit.source.error, self.function.body.blocks[0]
        for name, label in self._labels.items():
            if label.block.parent is None:
                raise error(label.offset, f"the label '{name}' is not defined")
        replaced: list[tuple[Operation, Operation]] = []
        for name, emit, targets, make, replacing in self._exits:
            for label in targets:
                if label.block is entry:
                    raise error(label.offset, "the entry block cannot be a branch's target")
                for offset, incoming in label.phis:
                    if name not in incoming:
                        raise error(offset, f"this phi has no value for '%{name}'")
            arguments = [[incoming[name] for _, incoming in label.phis] for label in targets]
            made = emit.insert(make([label.block for label in targets], arguments))
            if replacing is not None:
                replaced.append((replacing, made))
        for placeholder, (name, offset) in self._placeholders.items():
            value = self._definition(placeholder)
            if value is None:
                raise error(offset, f"'%{name}' is not defined")
            if value.type != placeholder.type:
                raise error(offset, f"'%{name}' is {value.type}, not {placeholder.type}")
            placeholder.replace_all_uses_with(value)
        for old, new in replaced:
            for before, after in zip(old.results, new.results, strict=True):
                after.name_hint = before.name_hint
                before.replace_all_uses_with(after)
            old.detach()
            old.erase()
        for op in reversed(ops_of(self.prologue.block)):
            links.unlink(op)
            if op.results[0].first_use is None:
                op.drop_all_references()
            else:
                build.Emitter(entry, before=entry.first_op).insert(op)

    def _definition(self, value: SSAValue | None) -> SSAValue | None:
        """An instruction that changes nothing gives its operand, which may be a placeholder too."""
        seen: set[SSAValue] = set()
        while value is not None and value in self._placeholders and value not in seen:
            seen.add(value)
            value = self.values.get(self._placeholders[value][0])
        return None if value in seen else value


def is_known_math(symbol: str) -> bool:
    """Whether the optimiser can work out this function of `math.h`."""
    from ...analysis import libm  # It loads `decimal`.

    return libm.is_known(symbol)


def mark_builtin(result: SSAValue | None) -> None:
    """Let the optimiser take the call that gives `result` for one of the C library."""
    if result is not None and isinstance(result.owner, llvm.CallOp):
        result.owner.attributes[abi.BUILTIN] = UnitAttr()


_LIBRARY_PASSING = {
    build.integer_type(8): abi.Passing(abi.Extension.ZERO),
    build.integer_type(16): abi.Passing(abi.Extension.ZERO),
    i32: abi.Passing(abi.Extension.SIGN),
}
