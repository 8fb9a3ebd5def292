"""Writes lowered code: branches, raw memory, and calls with their landing pads."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import reduce

from xdsl.dialects import llvm
from xdsl.dialects.builtin import i8, i32, i64
from xdsl.ir import Attribute, Block, Operation, SSAValue

from ....analysis.cfg import Edge
from ....analysis.frequency import WEIGHTS
from ....dialects import hir
from ....dialects.ext import build
from ....frontends.java.classes import MemberRef
from ....frontends.java.program import Program
from ....frontends.java.translator.builder import LIKELY, TYPES
from ....ir import links, successors_of
from ....runtime.java import abi
from .skeleton import Interior, Skeleton, lowered_type, without_tokens

_UNKNOWN_POSITION = hir.Position(0)


def leaves_method(block: Block) -> bool:
    """Whether an exception that goes to this dispatch node needs nothing more of this frame."""
    return type(block.first_op) is hir.UnwindOp


@dataclass
class RecentWrites:
    """What has happened in straight-line code since the last safepoint."""

    newest: SSAValue | None = None
    """An object that it allocated, whose stores need no card mark."""
    written: set[str] = field(default_factory=set[str])
    """The fields and kinds of element that it stored. The others are still zero in `newest`."""
    marked: set[SSAValue] = field(default_factory=set[SSAValue])
    """The objects whose cards it marked."""


class Code:
    """Appends to `block`, on behalf of the HIR op `source`.

    The new function is in no module yet, so the rewriter hears of it only as a whole.
    """

    source: Operation

    def __init__(self, program: Program, skeleton: Skeleton) -> None:
        self.program = program
        self.skeleton = skeleton
        self.block = Block()
        self.recent = RecentWrites()
        self._positions: dict[hir.Position, hir.PositionAttr] = {}
        self._shared: dict[object, SSAValue] = {}

    # Values.

    def __call__(self, op: Operation) -> SSAValue:
        links.link_last(op, self.block)
        return op.results[0]

    def add(self, op: Operation) -> Operation:
        links.link_last(op, self.block)
        return op

    def _share(self, key: object, op: Operation) -> SSAValue:
        self.skeleton.constants.append(op)
        return self._shared.setdefault(key, op.results[0])

    def constant(self, number: int, type_: Attribute) -> SSAValue:
        key = (number, type_)
        return self._shared.get(key) or self._share(key, build.constant(number, type_))

    def symbol(self, name: str, type_: Attribute = build.PTR) -> SSAValue:
        key = (name, type_)
        return self._shared.get(key) or self._share(
            key, hir.SymbolOp.of(subject=name, result=type_)
        )

    def class_symbol(self, name: str, type_: Attribute = i32) -> SSAValue:
        return self.symbol(abi.class_symbol(name), type_)

    def thread(self) -> SSAValue:
        return self._shared.get(hir.ThreadOp) or self._share(hir.ThreadOp, hir.ThreadOp.of())

    def binary(self, kind: type[Operation], left: SSAValue, right: SSAValue | int) -> SSAValue:
        right = self.constant(right, left.type) if isinstance(right, int) else right
        return self(build.binary(kind, left, right))

    def convert(self, kind: type[Operation], value: SSAValue, type_: Attribute) -> SSAValue:
        return self(build.unary(kind, value, type_))

    def compare(self, predicate: str, left: SSAValue, right: SSAValue | int) -> SSAValue:
        """Pointers compare as their bits."""
        left, *others = (
            self.convert(llvm.PtrToIntOp, each, i64)
            if type(each.type) is llvm.LLVMPointerType
            else each
            for each in (left, right)
            if not isinstance(each, int)
        )
        right = self.constant(right, left.type) if isinstance(right, int) else others[0]
        return self(build.compare(predicate, left, right))

    def offset(self, address: SSAValue, offset: SSAValue | int) -> SSAValue:
        return self(build.gep(address, i8, [offset])) if offset else address

    def load(self, type_: Attribute, address: SSAValue, offset: SSAValue | int = 0) -> SSAValue:
        return self(build.load(self.offset(address, offset), type_))

    def store(self, value: SSAValue, address: SSAValue, offset: int = 0) -> None:
        self.add(build.store(value, self.offset(address, offset)))

    def pointer(self, word: SSAValue, type_: Attribute = build.PTR) -> SSAValue:
        """The pointer for a 32-bit address."""
        return self.convert(llvm.IntToPtrOp, self.convert(llvm.ZExtOp, word, i64), type_)

    def value(self, value: SSAValue) -> SSAValue:
        """What stands for a value of the HIR."""
        return self.skeleton.values[value]

    def passed(self, values: Sequence[SSAValue]) -> list[SSAValue]:
        """What stands for the arguments of an edge or a call."""
        lowered: list[SSAValue] = []
        for value in without_tokens(values):
            match self.skeleton.addresses.get(value):
                case Interior(holder, index):
                    lowered.append(holder or self.constant(0, hir.MANAGED))
                    lowered.append(self.constant(index, i64) if isinstance(index, int) else index)
                case None:
                    lowered.append(self.value(value))
        return lowered

    # Control.

    def enter(self, block: Block, out_of_line: bool = False) -> None:
        (self.skeleton.out_of_line if out_of_line else self.skeleton.main_line).append(block)
        self.block = block

    def jump(self, target: Block, *arguments: SSAValue) -> None:
        self.add(build.br(target, arguments))

    def follow(self, edge: Edge) -> None:
        """Jump along an edge of the HIR."""
        self.jump(self.skeleton.blocks[edge.target], *self.passed(edge.arguments))

    def branch(self, condition: SSAValue, then: Block, otherwise: Block) -> None:
        self.add(build.cond_br(condition, then, otherwise))

    def expect(self, condition: SSAValue, then: Block, otherwise: Block, *passed: SSAValue) -> None:
        """A branch that nearly always goes to `then`, with these arguments."""
        op = self.add(build.cond_br(condition, then, otherwise, passed))
        op.attributes[WEIGHTS] = LIKELY

    def leave_if(self, condition: SSAValue, target: Block) -> None:
        rest = Block()
        self.branch(condition, target, rest)
        self.enter(rest)

    def slow_path_unless(self, condition: SSAValue) -> Block:
        """Go on in a block that rarely runs, and give the one that runs in its place."""
        fast, slow = Block(), Block()
        self.expect(condition, fast, slow)
        self.enter(slow, out_of_line=True)
        return fast

    # Calls.

    def position(self) -> hir.PositionAttr:
        """Where `source` is, with the method and the file of each frame."""
        at = self.source.properties.get("at")
        position = at.data if isinstance(at, hir.PositionAttr) else _UNKNOWN_POSITION
        if position not in self._positions:
            frames = [self._completed(frame) for frame in position.chain()]
            whole = reduce(lambda caller, inner: replace(inner, caller=caller), reversed(frames))
            self._positions[position] = hir.PositionAttr(whole)
        return self._positions[position]

    def _completed(self, frame: hir.Position) -> hir.Position:
        method = frame.method or self.skeleton.function.method
        cls = self.program.hierarchy.find(MemberRef.parse(method).owner)
        return hir.Position(frame.offset, frame.line, method, file=(cls and cls.source_file) or "")

    def exception_edge(self) -> Edge | None:
        """The edge on which `source` throws, unless the exception just leaves the method."""
        targets = successors_of(self.source)
        if not targets or leaves_method(targets[-1]):
            return None
        return Edge(self.source, len(targets) - 1)

    def call(
        self,
        symbol: str | None,
        operands: Sequence[SSAValue],
        result: Attribute | None,
        throws: bool = True,
    ) -> Operation:
        """A call that is a safepoint. Without a symbol, the first operand is the target."""
        self.recent = RecentWrites()
        edge, at = self.exception_edge() if throws else None, self.position()
        if edge is None:
            return self.add(hir.NativeCallOp.of(*operands, subject=symbol, result=result, at=at))
        rest, pad = Block(), Block()
        op = hir.NativeInvokeOp.of(
            *operands, subject=symbol, result=result, at=at, successors=(rest, pad)
        )
        is_out_of_line = self.skeleton.out_of_line[-1:] == [self.block]
        self.add(op)
        self.enter(pad, out_of_line=True)
        self.follow(edge)
        self.enter(rest, is_out_of_line)
        return op

    def runtime(self, entry: abi.Entry, *operands: SSAValue) -> Operation:
        result = lowered_type(TYPES[entry.result]) if entry.result in TYPES else None
        if entry.safepoint:
            op = self.call(entry.symbol, operands, result, entry.throws)
        else:
            op = self.add(hir.NativeCallOp.of(*operands, subject=entry.symbol, result=result))
        if not entry.returns:
            self.add(llvm.UnreachableOp.create())
        return op

    def throw_unless(self, condition: SSAValue, entry: abi.Entry, *operands: SSAValue) -> None:
        recent, rest = self.recent, self.slow_path_unless(condition)
        self.runtime(entry, *operands)
        self.enter(rest)
        self.recent = recent
