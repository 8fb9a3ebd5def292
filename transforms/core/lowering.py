"""The base of the patterns that lower one op each, and what they build with.

An op that needs blocks is lowered once it stands directly in a function. So an op with regions goes
before the ops inside it: it moves them, as they are, into blocks of the function. Any other op can
also be lowered where it stands in a loop or a branch.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute, Block, Operation, SSAValue

from ...analysis.cfg import edges_into
from ...diagnostics.ir import placed_at
from ...dialects.ext import build
from ...dialects.interfaces import Inexpressible
from ...ir import links, ops_of
from ...rewriting import Pattern, Rewriter
from ..ext.emitter import PatternEmitter
from ..ext.library import Library
from ..ssa.edit.edges import redirect
from .addresses import needing_descriptors
from .buffers import Buffer
from .casts import lower_arguments, lowered, pack, stand_in, unpack
from .extents import Extent, as_value
from .types import lower_type

Values = Sequence[SSAValue]
_PLAIN_REGIONS = frozenset(
    {"scf.for", "scf.if", "scf.while", "scf.index_switch", "scf.parallel", "scf.forall"}
    | {"scf.execute_region", "affine.for", "affine.if", "affine.parallel", "memref.alloca_scope"}
)


class Unit:
    """What the patterns for a module share. Make them all before the first one runs."""

    def __init__(self, module: ModuleOp) -> None:
        self.module = module
        self.ops = list(module.walk())
        """All that it had before lowering, at any depth."""
        self.library = Library(module)
        self.symbols = dict(self.library.symbols)
        """As they were before lowering. A function keeps its attributes, but not its body."""
        self.definitions = {op for op in module.ops if any(each.blocks for each in op.regions)}
        self.with_descriptors = needing_descriptors(self.ops, self.symbols)
        """The names of the functions that a bare pointer would not tell enough."""


@dataclass(eq=False, repr=False)
class UnitPattern(Pattern):
    is_required = True

    unit: Unit


class LowerOp(UnitPattern):
    @abstractmethod
    def lower(self, op: Any, lowering: Lowering, /) -> Values:
        """Gives the values that stand for the op's results."""

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        function = function_around(op)
        if function is None or (op.regions and function is not op.parent_op()):
            return
        if function.name == "func.func" and op.name.startswith("func."):
            return  # Calls and returns are valid only with functions of their own dialect.
        lowering = Lowering(op, self.unit, rewriter)
        with placed_at(op):
            results = self.lower(op, lowering)
            for successor in op.successors:
                lower_arguments(successor)
            lowering.finish(results)


def function_around(op: Operation) -> Operation | None:
    """None also if an op between the two, such as a `linalg.generic`, gives meaning to its ops."""
    parent = op.parent_op()
    while parent is not None and parent.name in _PLAIN_REGIONS:
        parent = parent.parent_op()
    return parent if parent is not None and parent.name in ("llvm.func", "func.func") else None


class Lowering:
    """Puts ops, and blocks if need be, in the place of one op."""

    def __init__(self, op: Operation, unit: Unit, rewriter: Rewriter) -> None:
        self.op = op
        self.unit = unit
        self.rewriter = rewriter
        self.emit = PatternEmitter.ahead_of(op)
        self._home = self.emit.block

    def __getitem__(self, value: SSAValue) -> SSAValue:
        return lowered(self.emit, value)

    def all(self, values: Values) -> list[SSAValue]:
        return [lowered(self.emit, value) for value in values]

    def bind(self, old: Values, new: Values) -> None:
        for before, after in zip(old, new, strict=True):
            self.rewriter.replace_all_uses_with(before, stand_in(self.emit, before, after))

    def index(self, extent: Extent) -> SSAValue:
        return as_value(self.emit, extent)

    def buffer(self, array: SSAValue) -> Buffer:
        """The scalars of a ranked `memref`."""
        return unpack(self.emit, array)

    def memref(self, buffer: Buffer) -> SSAValue:
        """What `lower` gives for a result that is a ranked `memref`."""
        return pack(self.emit, buffer)

    def call(self, name: str, arguments: Values, result: Attribute | None = None) -> Values:
        return self.emit.insert(self.unit.library.call(name, arguments, result)).results

    def new_block(self, like: Values = ()) -> Block:
        return Block(arg_types=[lower_type(value.type) for value in like])

    def jump(self, target: Block, arguments: Values = ()) -> None:
        self.emit.insert(build.br(target, arguments))

    def enter(self, block: Block) -> Values:
        """Go on in another block, once the current one has its terminator."""
        if self.emit.block is self._home:
            if self.op.parent_op() is not function_around(self.op):
                raise Inexpressible("blocks inside a structured op")
            # The ops before are the ones to move. Those after would move again for the next op.
            head = self._add_block(Block())
            _hand_over_entry(self._home, head)
            while (first := self._home.first_op) is not None and first is not self.op:
                links.unlink(first)
                links.link_last(first, head)
        self.emit.block, self.emit.before = self._add_block(block), None
        return block.args

    def inline(self, block: Block, arguments: Values = ()) -> list[SSAValue]:
        """Move a block's ops here, and give the operands of its terminator."""
        self.bind(block.args, arguments)
        *ops, terminator = ops_of(block)
        keeping_locations = PatternEmitter(self.emit.block, self.emit.before)
        for op in ops:
            links.unlink(op)
            keeping_locations.insert(op)
        return self.all(terminator.operands)

    def finish(self, results: Values) -> None:
        """Replace the op. The last block that was entered runs on into the ops after it."""
        pairs = zip(self.op.results, results, strict=True)
        stand_ins = [stand_in(self.emit, old, new) for old, new in pairs]
        if (last := self.emit.block) is not self._home:
            _hand_over_entry(last, self._home)
            for op in ops_of(last):
                links.unlink(op)
                links.link_before(op, self.op)
            assert last.parent is not None
            last.parent.detach_block(last)
        self.rewriter.replace(self.op, (), stand_ins)

    def _add_block(self, block: Block) -> Block:
        assert self._home.parent is not None
        self._home.parent.insert_block_before(block, self._home)
        self.rewriter.handle_block_creation(block)
        return block


def _hand_over_entry(source: Block, target: Block) -> None:
    """Give `target` the name and the arguments of `source`, and the edges into it."""
    target.name_hint, source.name_hint = source.name_hint, None
    for edge in edges_into(source):
        redirect(edge, target)
    arguments = source.args
    links.set_block_arguments(source, ())
    links.set_block_arguments(target, arguments)
    for argument in arguments:
        argument.block = target
