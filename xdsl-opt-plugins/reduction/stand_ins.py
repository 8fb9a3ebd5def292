"""Values to use in place of those that a reduction takes from a module."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress

from xdsl.dialects import llvm
from xdsl.dialects.builtin import (
    AnyFloat,
    ArrayAttr,
    FunctionType,
    IndexType,
    IntegerType,
    UnrealizedConversionCastOp,
)
from xdsl.ir import Attribute, Block, Operation, SSAValue
from xdsl.traits import IsolatedFromAbove

from ...dialects import mach
from ...dialects.interfaces import CONSTANT, Inexpressible, vocabulary_of
from ...ir import links, ops_of
from .listing import StandIn

_PER_PARAMETER = "arg_attrs"


def is_stand_in(op: Operation) -> bool:
    makes_nothing = isinstance(op, llvm.UndefOp | llvm.ZeroOp | UnrealizedConversionCastOp)
    is_constant = CONSTANT[type(op)] is not None or op.name == "arith.constant"
    return not op.operands and (makes_nothing or is_constant or type(op) is mach.IMPLICIT_DEF)


def has_signature(function: Operation) -> bool:
    """Whether its type lists the arguments of its entry block, in a way that we know."""
    type_ = function.properties.get("function_type")
    entry = function.regions[0].first_block
    is_known = isinstance(type_, FunctionType | llvm.LLVMFunctionType)
    return is_known and entry is not None and type_.inputs.data == tuple(entry.arg_types)


def update_signature(function: Operation, entry: Block) -> None:
    old = function.properties["function_type"]
    if isinstance(old, llvm.LLVMFunctionType):
        new = llvm.LLVMFunctionType(list(entry.arg_types), old.output, old.is_variadic)
    else:
        assert isinstance(old, FunctionType)
        new = FunctionType(ArrayAttr(entry.arg_types), old.outputs)
    function.properties["function_type"] = new
    function.properties.pop(_PER_PARAMETER, None)


def _scope_of(op: Operation) -> tuple[Operation, Block]:
    """The nearest op that no value can enter, and its first block."""
    while (parent := op.parent_op()) is not None:
        region, op = op.parent_region(), parent
        is_function = op.get_attr_or_prop("sym_name") is not None
        if (
            op.parent is None
            or is_function
            or op.has_trait(IsolatedFromAbove, value_if_unregistered=False)
        ):
            assert region is not None and region.first_block is not None
            return op, region.first_block
    raise Inexpressible("a value outside any region")


class StandIns:
    """`callable_freely` has the functions that nothing calls, whose parameters may change."""

    def __init__(self, kind: StandIn, callable_freely: Collection[Operation]) -> None:
        self._kind = kind
        self._free = callable_freely
        self._made: dict[tuple[Block, Attribute], SSAValue] = {}

    def at(self, op: Operation, type_: Attribute, preferred: Iterable[SSAValue] = ()) -> SSAValue:
        """A value of the type that is there before `op`."""
        if self._kind is StandIn.VARIABLE:
            for values in (preferred, _values_before(op)):
                if (found := next((v for v in values if v.type == type_), None)) is not None:
                    return found
        function, entry = _scope_of(op)
        if (entry, type_) not in self._made:
            self._made[entry, type_] = self._new_value(function, entry, type_)
        return self._made[entry, type_]

    def _new_value(self, function: Operation, entry: Block, type_: Attribute) -> SSAValue:
        op = _constant(entry, type_)
        if op is None or self._kind is StandIn.VARIABLE:
            if function in self._free and has_signature(function):
                parameter = entry.insert_arg(type_, len(entry.args))
                update_signature(function, entry)
                return parameter
        op = op or UnrealizedConversionCastOp.get([], [type_])
        first = next(each for each in ops_of(entry) if not isinstance(each, mach.LabelOp))
        links.link_before(op, first)
        return op.results[0]


def _constant(block: Block, type_: Attribute) -> Operation | None:
    if isinstance(type_, mach.RegClass):
        return mach.IMPLICIT_DEF(type_)
    vocabulary = vocabulary_of(block)
    with suppress(Inexpressible):
        if isinstance(type_, IntegerType | IndexType | AnyFloat):
            return vocabulary.constant(0, type_)
        return vocabulary.undefined(type_)
    return None


def _values_before(op: Operation) -> Iterator[SSAValue]:
    """The nearest first, from its block and those around it, and then the parameters."""
    function, entry = _scope_of(op)
    inner: Operation | None = op
    while inner is not None and inner is not function and inner.parent is not None:
        earlier = inner.prev_op
        while earlier is not None:
            yield from earlier.results
            earlier = earlier.prev_op
        yield from inner.parent.args
        inner = inner.parent_op()
    yield from entry.args
