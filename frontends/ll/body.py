"""One function while it is read: its values, its blocks, and the operands of an instruction.

A name may be used before its definition, so such a use gets a placeholder. A terminator passes
what the phis of its successors want, so it gets its arguments last.
"""

from collections.abc import Callable, Hashable, Sequence
from itertools import zip_longest
from typing import NamedTuple

from xdsl.dialects import llvm
from xdsl.dialects.builtin import IntegerType, UnitAttr, i32, i64
from xdsl.ir import Attribute, Block, Operation, SSAValue

from ...analysis.cfg import Edge
from ...diagnostics import Error
from ...dialects import ext
from ...dialects.ext import abi, build, layout
from ...dialects.ext.lanes import is_vector
from ...dialects.ext.promises import POISON
from ...dialects.llvm_syntax.tokens import Cursor, name_of
from ...dialects.llvm_syntax.types import Type, parse_type
from ...ir import is_unused, links, ops_of, successors_of
from ...ir.creation import new_block
from ...rewriting.ssa import Accesses, edit_arguments
from . import operators
from .constants import Aggregate, Constant, Expression, Zero, check_scalar
from .hints import Hints
from .metadata import branch_counts, promises_progress, read_attachment
from .type_table import QUAD_IN_AGGREGATE
from .unit import Function, Unit


class Phi(NamedTuple):
    offset: int
    incoming: dict[str, SSAValue]
    """By the predecessor's label."""


class Pooled(NamedTuple):
    """A constant, with how any function can get its own."""

    key: Hashable
    make: Callable[[], Operation]
    value: SSAValue


class Body:
    def __init__(self, unit: Unit, function: llvm.FuncOp, header: Function, cursor: Cursor) -> None:
        self.unit = unit
        self.header = header
        self.types = unit.types
        self.function = function
        self._region = function.body
        self.cursor = cursor
        self.emit = build.Emitter(new_block())
        self.prologue = build.Emitter(new_block(), location=function.location)
        """For constants, which are made once and open the entry block."""
        self.label = ""
        self.hints = Hints()
        self.calls_setjmp = False
        self.back_branches = 0
        """Every loop has one. `finite_loops` counts those that promise progress."""
        self.finite_loops = 0
        self._last_number = "-1"
        self.values: dict[str, SSAValue] = {}
        self._placeholders: dict[SSAValue, tuple[str, int]] = {}
        self._awaited: dict[str, SSAValue] = {}
        self._blocks: dict[str, Block] = {}
        self._exits: dict[Operation, str] = {}
        """Each terminator, with the label that a phi knows it by."""
        self.phis: dict[Block, list[Phi]] = {}
        self.variables: dict[str, Accesses] = {}
        """Those whose loads need no ops."""
        self.pool: dict[Hashable, SSAValue] = {}
        self.operands_read: list[tuple[str, SSAValue]] = []
        """With their tokens. `Repeats` learns from this list and the next, and clears them."""
        self.constants_read: list[Pooled] = []

    # Names

    def _next_number(self) -> str:
        """For what has no name."""
        return str(int(self._last_number) + 1)

    def define(self, name: str | None, value: SSAValue) -> None:
        if name is None:
            name = self._next_number()
        if name in self.values:
            raise Error(f"'%{name}' is defined twice")
        self.values[name] = value
        if name.isdecimal() and len(name) < 20:
            self._last_number = name
        # xDSL takes `_1` for a suffix, which would leave nothing of rustc's temporaries.
        elif name.isidentifier() and name.isascii() and name.strip("_0123456789"):
            if value.name_hint is None:
                value.name_hint = name

    def target(self, name: str) -> Block:
        if (block := self._blocks.get(name)) is None:
            block = self._blocks[name] = new_block()
        return block

    def has_block(self, name: str) -> bool:
        return name in self._blocks and self._blocks[name].parent is not None

    def enter(self, name: str | None, entry: Block | None = None) -> None:
        self.label = name = self._next_number() if name is None else name
        if self.has_block(name):
            raise Error(f"the label '{name}' is defined twice")
        if name.isdecimal() and len(name) < 20:
            self._last_number = name
        if entry is not None:
            self._blocks[name] = entry
        self.emit.block = self.target(name)
        self._region.add_block(self.emit.block)

    def terminate(self, op: Operation) -> bool:
        """With one that passes no arguments so far. Says whether it may go back."""
        self._exits[self.emit.insert(op)] = self.label
        for block in successors_of(op):
            if block.parent is not None:
                self.back_branches += 1
                return True
        return False

    def branch(self, op: Operation) -> None:
        """`terminate`, and read the metadata that follows."""
        goes_back = self.terminate(op)
        while self.cursor.accept(","):
            kind, node = read_attachment(self.cursor)
            if kind == "llvm.loop" and goes_back:
                self.finite_loops += promises_progress(self.unit, node)
            elif kind == "prof":
                self.hints.counts[self.emit.block] = branch_counts(self.unit, node)

    def jump(self, name: str) -> None:
        self.branch(build.br(self.target(name)))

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

    def has_another(self) -> bool:
        """Pass a comma, and say whether an operand follows it, not metadata."""
        return self.cursor.accept(",") and self.cursor.token[:1] != "!"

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
        error, entry = self.unit.source.error, self._region.first_block
        assert entry is not None
        for name, block in self._blocks.items():
            if block.parent is None:
                raise self._error_at_label(name, f"the label '{name}' is not defined")
            if block is entry and block.first_use is not None:
                raise self._error_at_label(name, "the entry block cannot be a branch's target")
        edit_arguments(self.phis, self._passed_on)
        for placeholder, (name, offset) in self._placeholders.items():
            value = self._definition(placeholder)
            if value is None:
                raise error(offset, f"'%{name}' is not defined")
            if value.type != placeholder.type:
                raise error(offset, f"'%{name}' is {value.type}, not {placeholder.type}")
            placeholder.replace_all_uses_with(value)
        for op in reversed(ops_of(self.prologue.block)):
            links.unlink(op)
            if is_unused(op):
                links.drop_references(op)
            else:
                assert entry.first_op is not None
                links.link_before(op, entry.first_op)

    def _error_at_label(self, name: str, cause: str) -> Error:
        """At the first branch to it."""
        cursor = Cursor(self.unit.source, self.header.body_offset or 0)
        while cursor.token and not (cursor.advance() == "label" and name_of(cursor.token) == name):
            pass
        return cursor.error(cause)

    def _passed_on(self, edge: Edge, _: object) -> list[SSAValue]:
        name, phis = self._exits[edge.terminator], self.phis[edge.target]
        for offset, incoming in phis:
            if name not in incoming:
                raise self.unit.source.error(offset, f"this phi has no value for '%{name}'")
        return [phi.incoming[name] for phi in phis]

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
