"""What a vector loop takes from the code before it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable

from xdsl.dialects import llvm
from xdsl.dialects.builtin import i8, i64
from xdsl.ir import Attribute, Block, OpResult, SSAValue

from ....analysis.polynomial import Polynomial
from ....dialects.ext import build
from ....dialects.interfaces import Operator, constant_of, drop_promises, integer_of
from ....ir import block_of, operands_of, terminator_of
from ...loops.expansion import address_bits, expand
from ...ssa.edit.builder import Builder
from ...ssa.edit.cloning import Copy
from ..emitter import PatternEmitter
from .accesses import Path
from .body import Body


def element_of_size(size: int) -> Attribute:
    return build.integer_type(8 * size) if size in (1, 2, 4, 8) else llvm.LLVMArrayType(size, i8)


def end_of(block: Block) -> build.Emitter:
    return PatternEmitter.ahead_of(terminator_of(block))


class Invariants(ABC):
    def __init__(self) -> None:
        self._splats: dict[Hashable, SSAValue] = {}

    @property
    @abstractmethod
    def emit(self) -> build.Emitter: ...

    @abstractmethod
    def value(self, value: SSAValue) -> SSAValue:
        """An invariant, or what a load from one address gives at first."""

    @abstractmethod
    def integer(self, polynomial: Polynomial) -> SSAValue: ...

    @abstractmethod
    def start(self, path: Path) -> SSAValue:
        """Its address in the first iteration."""

    def splat(self, value: SSAValue, lane: Attribute, lanes: int) -> SSAValue:
        """`lane` may be narrower than `value`."""
        if (key := (value, lane)) not in self._splats:
            emit, scalar = self.emit, self.value(value)
            if (number := integer_of(value)) is not None:
                scalar = emit.constant(number, lane)
            elif scalar.type == build.PTR:
                scalar = emit.resize(emit(build.unary(llvm.PtrToIntOp, scalar, i64)), lane)
            elif scalar.type != lane:
                scalar = emit.resize(scalar, lane)
            self._splats[key] = emit.splat(scalar, lanes)
        return self._splats[key]


class StandIns(Invariants):
    """For a trial, in which they are the arguments of a function of its own."""

    def __init__(self, entry: Block) -> None:
        super().__init__()
        self._emit = build.Emitter(entry)

    @property
    def emit(self) -> build.Emitter:
        return self._emit

    def unknown(self, type_: Attribute) -> SSAValue:
        return self._emit.block.insert_arg(type_, len(self._emit.block.args))

    def value(self, value: SSAValue) -> SSAValue:
        number = constant_of(value)
        return (
            self.unknown(value.type) if number is None else self.emit.constant(number, value.type)
        )

    def integer(self, polynomial: Polynomial) -> SSAValue:
        return self.unknown(build.integer_type(polynomial.width))

    def start(self, path: Path) -> SSAValue:
        return self.unknown(path.base.type)


class Preheader(Invariants):
    """Computes each once, at the end of `block`, which may move on to one that it dominates."""

    def __init__(self, body: Body, builder: Builder) -> None:
        super().__init__()
        self.body = body
        self.block = body.entry.source
        self._builder = builder
        self._copy = Copy()
        self._starts: dict[Path, SSAValue] = {}

    @property
    def emit(self) -> build.Emitter:
        return end_of(self.block)

    @property
    def builder(self) -> Builder:
        return self._builder.at_end(self.block)

    def value(self, value: SSAValue) -> SSAValue:
        if block_of(value) in self.body.loop and value not in self._copy.values:
            assert isinstance(value, OpResult)
            for operand in operands_of(value.op):
                self.value(operand)
            drop_promises(self.emit.insert(self._copy.op(value.op)))
        return self._copy[value]

    def integer(self, polynomial: Polynomial) -> SSAValue:
        hoisted: dict[SSAValue, Polynomial] = {}
        for variable in dict.fromkeys(polynomial.variables()):
            value = self.value(variable)
            value = address_bits(self.builder, value) if value.type == build.PTR else value
            hoisted[variable] = Polynomial.variable(value, polynomial.width)
            self.body.variables.setdefault(value, len(self.body.variables))
        return expand(self.builder, self.body, polynomial.substituted(hoisted))

    def first_index(self, index: Polynomial) -> SSAValue:
        """An affine index in the first iteration, sign-extended."""
        affine = self.body.affine(index)
        assert affine is not None
        first = self.integer(affine.first)
        return self.builder.resize(first, i64, Operator.SEXT)

    def start(self, path: Path) -> SSAValue:
        if path not in self._starts:
            address = self.value(self.body.initial.get(path.base, path.base))
            for subscript in path.subscripts:
                index, size = self.first_index(subscript.index), subscript.scale
                if size < 0:
                    index, size = self.builder.compute(Operator.SUB, 0, index), -size
                if integer_of(index) != 0:
                    step = build.gep(address, element_of_size(size), [index], inbounds=False)
                    address = self.emit(step)
            self._starts[path] = address
        return self._starts[path]
