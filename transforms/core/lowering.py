"""The state of lowering one function, and the table of rules.

The old function is only read: rules write a new one, and `values` leads from one to the other.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from xdsl.dialects import llvm
from xdsl.dialects.builtin import (
    Float32Type,
    Float64Type,
    FloatAttr,
    IndexType,
    IntAttr,
    IntegerAttr,
    IntegerType,
    MemRefType,
    ModuleOp,
    NoneAttr,
    StringAttr,
    UnrankedMemRefType,
    i32,
    i64,
)
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from ...analysis.cfg import CFG
from ...diagnostics import Error
from ...diagnostics.ir import error_at
from ...dialects.ext import build
from ...dialects.ext.dense import signalling_bits
from ...dialects.rules import Rules
from ..ext.library import Library

Values = Sequence[SSAValue]
RULES = Rules[type[Operation], Callable[["Lowering", Any], Values]]()
lowers = RULES.on
"""A rule gives the values that stand for the op's results."""

FIRST_SPECIAL_ADDRESS_SPACE = 256
"""From here on, x86 has segments and short pointers. Our CPUs treat all lower ones as space 0."""


def is_low(op: Operation) -> bool:
    return op.name.startswith(("llvm.", "ext."))


def lower_type(type_: Attribute) -> Attribute:
    """A `memref` is a pointer to its first element, and `index` has 64 bits."""
    if isinstance(type_, IntegerType):
        return build.integer_type(type_.width.data)
    if isinstance(type_, IndexType):
        return i64
    if isinstance(type_, llvm.LLVMPointerType) and isinstance(type_.addr_space, IntAttr):
        if type_.addr_space.data >= FIRST_SPECIAL_ADDRESS_SPACE:
            raise Error(f"the address space of {type_} is not supported")
    if isinstance(type_, Float32Type | Float64Type) or type_.name.startswith("llvm."):
        return type_
    if not isinstance(type_, MemRefType | UnrankedMemRefType):
        raise Error(f"the type {type_} is not supported")
    if isinstance(type_, UnrankedMemRefType) or not type_.has_static_shape():
        raise Error(f"the dynamic shape of {type_} is not supported")
    if isinstance(type_.element_type, MemRefType) or type_.memory_space != NoneAttr():
        raise Error(f"the type {type_} is not supported")
    lower_type(type_.element_type)
    strides_of(type_)
    return build.PTR


def strides_of(type_: MemRefType[Attribute]) -> list[int]:
    try:
        strides = type_.get_strides()
    except NotImplementedError:
        strides = None
    if strides is None or None in strides:
        raise Error(f"the layout of {type_} is not supported: its strides must be static")
    return [stride or 0 for stride in strides]


def number(emit: build.Emitter, value: IntegerAttr | FloatAttr, type_: Attribute) -> SSAValue:
    if isinstance(value, FloatAttr) and value.type == type_:
        if (bits := signalling_bits(value)) is not None:
            return emit(build.unary(llvm.BitcastOp, emit.constant(bits, i32), type_))
    return emit.constant(value.value.data, type_)


class Unit:
    """What the functions of a module share."""

    def __init__(self, module: ModuleOp) -> None:
        self.library = Library(module)
        named = ((op.properties.get("sym_name"), op) for op in module.ops)
        self.symbols = {name.data: op for name, op in named if isinstance(name, StringAttr)}
        """As they were before lowering."""


class Lowering:
    def __init__(self, body: Region, unit: Unit) -> None:
        self.body = body
        self.unit = unit
        self.emit = build.Emitter(Block())
        self.values: dict[SSAValue, SSAValue] = {}
        self.blocks: dict[Block, Block] = {}
        self.continuations: list[Block] = []
        """Where the yields of the enclosing structured ops go."""
        self.output: Attribute = build.VOID
        self.counters: Values = ()
        """Of the loops of the enclosing `linalg` op."""

    def __getitem__(self, value: SSAValue) -> SSAValue:
        return self.values[value]

    def all(self, values: Values) -> list[SSAValue]:
        return [self.values[value] for value in values]

    def bind(self, old: Values, new: Values) -> None:
        for before, after in zip(old, new, strict=True):
            self.values[before] = after
            after.name_hint = after.name_hint or before.name_hint

    def index(self, number: int) -> SSAValue:
        return self.emit.constant(number, i64)

    def new_block(self, like: Values = ()) -> Block:
        return Block(arg_types=[lower_type(value.type) for value in like])

    def enter(self, block: Block) -> Values:
        self.body.add_block(block)
        self.emit.block = block
        return block.args

    def jump(self, target: Block, arguments: Values = ()) -> None:
        self.emit.insert(build.br(target, arguments))

    def op(self, op: Operation) -> None:
        outer, self.emit.location = self.emit.location, op.location
        try:
            rule = RULES.get(type(op), _copy)
            self.bind(op.results, rule(self, op))
        except Error as error:
            raise error if error.place else error_at(op, error.cause) from None
        self.emit.location = outer

    def inline(self, block: Block, arguments: Values = ()) -> list[SSAValue]:
        """Lower a block's ops here, and give the operands of its terminator."""
        self.bind(block.args, arguments)
        *ops, terminator = block.ops
        for op in ops:
            self.op(op)
        return self.all(terminator.operands)

    def region(self, region: Region) -> Block:
        """Lower a CFG, and give its new entry. Definitions come before uses in this order."""
        blocks = CFG(region).blocks
        self.blocks.update((block, self.new_block(block.args)) for block in blocks)
        for block in blocks:
            self.bind(block.args, self.enter(self.blocks[block]))
            for op in block.ops:
                self.op(op)
        return self.blocks[blocks[0]]

    def call(self, name: str, arguments: Values, result: Attribute | None = None) -> Values:
        return self.emit.insert(self.unit.library.call(name, arguments, result)).results


def _copy(lowering: Lowering, op: Operation) -> Values:
    if not is_low(op) or op.regions or isinstance(op, llvm.GlobalOp):
        raise Error(f"'{op.name}' is not supported")
    return lowering.emit.insert(op.clone(lowering.values, lowering.blocks)).results
