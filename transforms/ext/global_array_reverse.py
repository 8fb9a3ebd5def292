"""Swaps the dimensions of globals that are walked down their columns.

Arrays that meet in a parameter must keep one layout, so the unit is a family: globals, and the
parameters that they are passed to. A family is changed only if every use of every member is an
access to one element or such a call, and every call passes a member to each of its parameters.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cache
from math import prod
from typing import TypeVar

from xdsl.context import Context
from xdsl.dialects import llvm
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute, Block, BlockArgument, Operation, SSAValue

from ...analysis.cfg import ops_in
from ...analysis.loops import Loop, LoopForest
from ...dialects import ext
from ...dialects.ext import abi, build, layout
from ...dialects.ext.initializers import decode
from ...dialects.interfaces import effects_of, functions_in, has_subscripts_in_range, integer_of
from ...ir import ops_of
from ...rewriting import PatternPass, Rewriter
from ...rewriting.planned import PlannedRewrite
from ..ssa.function_pass import is_plain_cfg

T = TypeVar("T")
Index = int | SSAValue
_TRIPS = 8
"""How often a loop is taken to run."""


def _is_matrix(op: llvm.GlobalOp) -> bool:
    is_seen = not abi.is_local(op) or abi.USED in op.attributes or op.section is not None
    if is_seen or op.thread_local_ is not None:
        return False
    shape, element = layout.array_shape(op.global_type)
    if len(shape) < 2 or op.body.first_block is not None:
        return False
    if isinstance(op.value, ext.PlainTensorAttr):
        return op.value.element == element
    image = ext.image_of(op)
    return image is not None and not image.pieces


class _Program:
    """Who names each symbol, and how deep in loops each block is."""

    def __init__(self, module: ModuleOp) -> None:
        self.symbols: dict[str, Operation] = {}
        self.addresses: dict[str, list[SSAValue]] = defaultdict(list)
        self.calls: dict[str, list[Operation]] = defaultdict(list)
        self.in_initializers: set[str] = set()
        self.variation = cache(_Variation)
        for op in module.ops:
            if isinstance(op, llvm.GlobalOp | llvm.FuncOp):
                self.symbols[op.sym_name.data] = op
            if isinstance(op, llvm.GlobalOp) and isinstance(op.value, ext.ImageAttr):
                self.in_initializers.update(op.value.data.symbols)
            for inner in (each for region in op.regions for each in ops_in(region)):
                if type(inner) is llvm.AddressOfOp:
                    self.addresses[inner.global_name.root_reference.data].append(inner.result)
                elif type(inner) is llvm.CallOp and inner.callee is not None:
                    self.calls[inner.callee.root_reference.data].append(inner)
        self._entry_depths: dict[Operation, int] = {}

    def is_closed(self, function: Operation | None) -> bool:
        """Whether all calls of a function are in sight."""
        if not isinstance(function, llvm.FuncOp) or not function.body.blocks:
            return False
        name, count = function.sym_name.data, len(function.function_type.inputs)
        is_hidden = abi.is_local(function) and name not in self.in_initializers
        calls_match = all(len(call.operands) == count for call in self.calls[name])
        return is_hidden and calls_match and not self.addresses[name]

    def entry_depth(self, function: Operation) -> int:
        """The loops around the deepest call of a function, one level up."""
        if function not in self._entry_depths:
            assert isinstance(function, llvm.FuncOp)
            calls = self.calls[function.sym_name.data]
            depths = (self.variation(_function_of(call)).loops.depth(call.parent) for call in calls)
            self._entry_depths[function] = max(depths, default=0)
        return self._entry_depths[function]


def _function_of(op: Operation | Block) -> Operation:
    function = op.parent_op()
    assert function is not None
    return function


class _Variation:
    """For each value of a function, the innermost loop in which it changes."""

    def __init__(self, function: Operation) -> None:
        self.loops = LoopForest(function.regions[0])
        self._changes_in: dict[Index, Loop | None] = {}
        for block in self.loops.cfg.blocks:
            loop = self.loops.loop_of(block)
            self._changes_in.update(dict.fromkeys(block.args, loop))
            for op in ops_of(block):
                if op.results and (type(op) is llvm.LoadOp or effects_of(op).removable):
                    around = (self.around(operand, block) for operand in op.operands)
                    innermost = max(around, key=_depth, default=None)
                    self._changes_in.update(dict.fromkeys(op.results, innermost))
                else:
                    self._changes_in.update(dict.fromkeys(op.results, loop))

    def around(self, value: Index, block: Block | None) -> Loop | None:
        """The innermost loop around `block` in which `value` changes."""
        loop = self._changes_in.get(value)
        while loop is not None and block not in loop:
            loop = loop.parent
        return loop


def _depth(loop: Loop | None) -> int:
    return 0 if loop is None else loop.depth


def _swapped(items: tuple[T, ...] | list[T], dimension: int) -> list[T]:
    swapped = list(items)
    swapped[dimension], swapped[-1] = swapped[-1], swapped[dimension]
    return swapped


@dataclass
class _Family:
    program: _Program
    shape: tuple[int, ...]
    element: Attribute
    globals: list[llvm.GlobalOp] = field(default_factory=list)
    views: list[ext.GlobalFixOp] = field(default_factory=list)
    accesses: list[tuple[llvm.GEPOp, list[Index]]] = field(default_factory=list)

    def gather(self, first: llvm.GlobalOp) -> bool:
        """Find the members and their accesses. False if anything else can reach a member."""
        pending: list[llvm.GlobalOp | SSAValue] = [first]
        seen: set[llvm.GlobalOp | SSAValue] = set()
        while pending:
            if (member := pending.pop()) in seen:
                continue
            seen.add(member)
            if isinstance(member, SSAValue):
                found = [self._sources(member), *(self._use(*use) for use in _uses(member))]
            else:
                found = [self._add_global(member)]
            for linked in found:
                if linked is None:
                    return False
                pending += linked
        return True

    def _add_global(self, op: llvm.GlobalOp) -> list[SSAValue] | None:
        self.globals.append(op)
        name = op.sym_name.data
        same_type = layout.array_shape(op.global_type) == (self.shape, self.element)
        if not _is_matrix(op) or not same_type or name in self.program.in_initializers:
            return None
        return self.program.addresses[name]

    def _sources(self, pointer: SSAValue) -> list[llvm.GlobalOp] | list[SSAValue] | None:
        """Whatever else `pointer` can be."""
        owner = pointer.owner
        if isinstance(pointer, BlockArgument):
            function = _function_of(pointer.block)
            if pointer.block.prev_block is not None or not self.program.is_closed(function):
                return None
            assert isinstance(function, llvm.FuncOp)
            if abi.argument_passing(function)[pointer.index] != abi.PLAIN:
                return None
            return [c.operands[pointer.index] for c in self.program.calls[function.sym_name.data]]
        if isinstance(owner, ext.GlobalFixOp):
            self.views.append(owner)
            return [owner.ptr]
        if isinstance(owner, llvm.AddressOfOp):
            array = self.program.symbols.get(owner.global_name.root_reference.data)
            return [array] if isinstance(array, llvm.GlobalOp) else None
        return None

    def _use(self, user: Operation, position: int) -> list[SSAValue] | None:
        """The members that a use leads to."""
        if isinstance(user, ext.GlobalFixOp):
            return [user.result]
        if isinstance(user, llvm.CallOp) and user.callee is not None:
            callee = self.program.symbols.get(user.callee.root_reference.data)
            if isinstance(callee, llvm.FuncOp) and self.program.is_closed(callee):
                return [callee.body.blocks[0].args[position]]
        elif isinstance(user, llvm.GEPOp):
            subscripts = self._subscripts(user)
            if subscripts and all(self._touches_element(*use) for use in _uses(user.result)):
                self.accesses.append((user, subscripts))
                return []
        return [] if self._touches_element(user, position) else None

    def _touches_element(self, user: Operation, position: int) -> bool:
        if isinstance(user, llvm.LoadOp):
            return user.results[0].type == self.element
        return isinstance(user, llvm.StoreOp) and position == 1 and user.value.type == self.element

    def _subscripts(self, op: llvm.GEPOp) -> list[Index] | None:
        indices, (shape, element) = layout.gep_indices(op), layout.array_shape(op.elem_type)
        if shape == self.shape and indices[:1] == [0]:
            indices = indices[1:]
        elif shape != self.shape[1:]:
            return None
        if element != self.element or len(indices) != len(self.shape):
            return None
        known = [index if isinstance(index, int) else integer_of(index) for index in indices]
        if None in known and not has_subscripts_in_range(op):
            return None
        is_inside = all(0 <= (at or 0) < size for at, size in zip(known, self.shape, strict=True))
        return indices if is_inside else None

    def most_walked(self) -> int:
        """An access votes for the one subscript that changes in a deeper loop than the others."""
        votes = Counter({len(self.shape) - 1: 0})
        for op, subscripts in self.accesses:
            function = _function_of(op)
            variation = self.program.variation(function)
            depths = [_depth(variation.around(index, op.parent)) for index in subscripts]
            if depths.count(deepest := max(depths)) == 1:
                weight = _TRIPS ** (deepest + self.program.entry_depth(function))
                votes[depths.index(deepest)] += weight
        return max(votes, key=votes.__getitem__)


def _uses(value: SSAValue) -> list[tuple[Operation, int]]:
    return [(use.operation, use.index) for use in value.uses]


@dataclass(eq=False, repr=False)
class SwapDimensions(PlannedRewrite):
    """Makes one dimension the last, in all of a family's arrays and accesses at once."""

    family: _Family
    dimension: int

    @property
    def root(self) -> Operation:
        return self.family.globals[0]

    def carry_out(self, rewriter: Rewriter) -> None:
        family, dimension = self.family, self.dimension
        type_ = layout.array_type(_swapped(family.shape, dimension), family.element)
        for op in family.globals:
            if isinstance(op.value, ext.PlainTensorAttr):
                op.value = self._transposed(op.value)
            op.global_type = type_
            rewriter.notify_op_modified(op)
        for view in family.views:
            view.elem_type = type_
            rewriter.notify_op_modified(view)
        for op, subscripts in family.accesses:
            indices = [0, *_swapped(subscripts, dimension)]
            rewriter.replace(op, build.gep(op.ptr, type_, indices, op.inbounds is not None))

    def _transposed(self, tensor: ext.PlainTensorAttr) -> ext.PlainTensorAttr:
        family, dimension = self.family, self.dimension
        shape = _swapped(family.shape, dimension)
        strides = _swapped([prod(shape[at + 1 :]) for at in range(len(shape))], dimension)
        values: list[tuple[int, int | float]] = []
        for piece in tensor.image.pieces:
            assert isinstance(piece.content, bytes)
            start = piece.offset // layout.size_of(family.element)
            for position, value in enumerate(decode(family.element, piece.content), start):
                moved = 0
                for size, stride in zip(reversed(family.shape), reversed(strides), strict=True):
                    position, subscript = divmod(position, size)
                    moved += subscript * stride
                values.append((moved, value))
        return ext.PlainTensorAttr.of(family.element, prod(shape), sorted(values), tensor.gate.data)


class GlobalArrayReverse(PatternPass):
    """Swap the last dimension of an internal global with the one that its accesses, weighted by
    loop depth, mostly walk along.

    It follows the array through parameters. A row that escapes, or a use with another shape,
    stops it. So does a variable subscript in a function that is not marked
    `ext.subscripts_in_range`, since it may leave its row.
    """

    name = "ext-global-array-reverse"
    patterns = (SwapDimensions,)

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        arrays = [each for each in op.ops if type(each) is llvm.GlobalOp and _is_matrix(each)]
        if not arrays or not all(map(is_plain_cfg, functions_in(op))):
            return
        program = _Program(op)
        seen: set[Operation] = set()
        for array in arrays:
            if array in seen:
                continue
            family = _Family(program, *layout.array_shape(array.global_type))
            is_closed = family.gather(array)
            seen.update(family.globals)
            if is_closed and (dimension := family.most_walked()) != len(family.shape) - 1:
                SwapDimensions(family, dimension).apply()
