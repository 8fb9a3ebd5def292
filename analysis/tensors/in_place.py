"""Decides which updates of tensors are made in place.

The walk goes in the order of the program, and gives each tensor a *buffer*: some storage, or a view
of it. An op may write to an operand's buffer if the storage is writable and no tensor in it is read
again. Otherwise the operand gets storage of its own first. One later read does not count: that of
an `insert_slice` which replaces all that the op would change. So tiled loops copy nothing.

A value that control flow carries is *tied* if it is in one buffer on every path, and then need not
be carried at all. Any other is *handed over*: whoever receives it owns it, and `ownership` decides
whether that takes a copy.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from xdsl.ir import Attribute, Block, BlockArgument, Operation, Region, SSAValue

from ...diagnostics import Error
from ...diagnostics.ir import placed_at
from ...dialects.dispatch import DispatchTable
from ...dialects.linalg.generic import STRUCTURED, Generic, generic_of, is_structured
from ...ir import block_of, ops_of, terminator_of
from ..cfg import CFG
from . import is_tensor
from .lifetimes import CHOICES, Lifetime, Positions
from .signatures import Signature
from .slices import canonical_slice_of

LOOPS = ("scf.for", "affine.for", "scf.while")
VECTOR_READS = ("vector.transfer_read", "vector.gather")
VECTOR_WRITES = ("vector.transfer_write", "vector.scatter")
_CONTENTS_UNUSED = ("tensor.dim", "tensor.rank", "bufferization.dealloc_tensor")


class Fresh(Enum):
    """What an operand's new storage holds."""

    COPY = auto()
    NOTHING = auto()


@dataclass
class InPlacePlan:
    order: list[Operation] = field(default_factory=list)
    """The ops with tensors: each after its operands, a loop before its body and a choice after."""
    fresh: dict[Operation, dict[int, Fresh]] = field(default_factory=lambda: defaultdict(dict))
    """The operands that get storage of their own, by position."""
    reused: dict[Operation, dict[int, int]] = field(default_factory=lambda: defaultdict(dict))
    """The outputs that take the buffer of an input."""
    unneeded: set[Operation] = field(default_factory=set)
    """The `tensor.empty` ops that were to hold those outputs."""
    tied: dict[SSAValue, int] = field(default_factory=dict)
    """For a result or a block's argument, the position of the operand whose buffer it is: an
    operand of the loop or the call, or else of the choice's terminators."""
    dropped: dict[Operation, set[int]] = field(default_factory=lambda: defaultdict(set))
    """The operands of loops and terminators that are tied."""
    handed_over: dict[Operation, dict[int, Attribute]] = field(
        default_factory=lambda: defaultdict(dict)
    )
    """The others, with their types."""
    received: list[BlockArgument] = field(default_factory=list)


@dataclass(eq=False)
class _Storage:
    is_writable: bool = True
    is_reusable: bool = True
    """No one outside would notice if it came to hold an unrelated tensor."""
    was_written: bool = False
    tensors: dict[SSAValue, None] = field(default_factory=dict)


@dataclass(eq=False)
class _Buffer:
    """Tensors that share this object will be one memref."""

    storage: _Storage = field(default_factory=_Storage)
    path: tuple[Hashable, ...] = ()
    """The slices and changes of shape that lead to it from the whole storage."""


_Operands = dict[int, _Buffer]
"""The buffers of an op's tensor operands, by position."""


def plan_in_place(signature: Signature, signatures: dict[str, Signature]) -> InPlacePlan:
    """For a function without unreachable blocks, in which only `cf.br` passes arguments to a block.
    It also completes the signature of an internal function."""
    return _Planner(signatures).plan_function(signature)


class _Planner:
    def __init__(self, signatures: dict[str, Signature]) -> None:
        self.signatures = signatures
        self.plan = InPlacePlan()
        self.buffers: dict[SSAValue, _Buffer] = {}
        self.lifetimes: dict[SSAValue, Lifetime] = {}

    def plan_function(self, signature: Signature) -> InPlacePlan:
        body = signature.function.body
        self._find_reads(body)
        parameters = {
            each.index: self.place(each, _Buffer(_Storage(signature.may_write(each.index), False)))
            for each in filter(is_tensor, body.blocks[0].args)
        }
        returns = self.visit(body)
        if signature.is_internal:
            signature.written = {at for at, each in parameters.items() if each.storage.was_written}
            positions = {buffer: at for at, buffer in parameters.items()}
            for result, buffer in self.agreed(returns).items():
                if buffer in positions:
                    signature.handed_back[result] = positions[buffer]
        for each in returns:
            self.pass_on(each, signature.handed_back)
        return self.plan

    def _find_reads(self, body: Region) -> None:
        positions = Positions()
        for op in body.walk():
            for position, value in enumerate(op.operands):
                if not is_tensor(value) or not _reads(op, position):
                    continue
                if value not in self.lifetimes:
                    home = block_of(value)
                    assert home is not None
                    self.lifetimes[value] = Lifetime(home, positions)
                has_hole = op.name == "tensor.insert_slice" and position == 1
                self.lifetimes[value].add(op, canonical_slice_of(op) if has_hole else None)

    def place(self, value: SSAValue, buffer: _Buffer) -> _Buffer:
        self.buffers[value] = buffer
        if value in self.lifetimes:
            buffer.storage.tensors[value] = None
        return buffer

    def operands(self, op: Operation) -> _Operands:
        return {at: self.buffers[each] for at, each in enumerate(op.operands) if is_tensor(each)}

    def visit(self, region: Region) -> list[Operation]:
        """Gives the terminators that leave the region, which are the caller's to plan."""
        exits: list[Operation] = []
        for block in CFG(region).blocks if region.first_block else ():
            if block is not region.first_block:
                for argument in filter(is_tensor, block.args):
                    self.place(argument, _Buffer())
                    self.plan.received.append(argument)
            for op in ops_of(block):
                if op.successors:
                    self.pass_on(op)
                elif op.next_op is None and op.name in EXITS:
                    exits.append(op)
                    self._note(op)
                else:
                    with placed_at(op):
                        self._visit_op(op)
        return exits

    def _note(self, op: Operation) -> None:
        if any(map(is_tensor, op.operands)):
            self.plan.order.append(op)

    def _visit_op(self, op: Operation) -> None:
        has_tensors = any(map(is_tensor, (*op.operands, *op.results)))
        if has_tensors and op.name not in _RULES:
            raise Error(f"'{op.name}' is not supported on tensors")
        if not has_tensors or op.name not in (*LOOPS, *CHOICES):
            for region in op.regions:
                for exit_ in self.visit(region):
                    if self.operands(exit_):
                        raise Error(f"'{op.name}' is not supported on tensors")
        if has_tensors:
            if op.name in LOOPS:
                self.plan.order.append(op)
            _RULES[op.name](self, op, self.operands(op))
            if op.name not in LOOPS:
                self.plan.order.append(op)

    def pass_on(self, op: Operation, tied: Collection[int] = ()) -> None:
        """Plan the operands of a terminator or a loop."""
        if op.successors:
            self._note(op)
        for position in self.operands(op):
            if position in tied:
                self.plan.dropped[op].add(position)
            else:
                self.plan.handed_over[op][position] = op.operands[position].type

    def agreed(self, terminators: Sequence[Operation]) -> _Operands:
        """The operands for which all have one buffer."""
        first, *others = [self.operands(each) for each in terminators] or [{}]
        return {at: one for at, one in first.items() if all(o.get(at) is one for o in others)}

    def is_free(self, op: Operation, buffer: _Buffer, part: Hashable | None = None) -> bool:
        """Whether later ops let `op` write to a buffer, or to one slice of it."""
        if not buffer.storage.is_writable:
            return False
        written, tensors = (*buffer.path, part), buffer.storage.tensors
        over: list[SSAValue] = []
        try:
            for tensor in tensors:
                lifetime, path = self.lifetimes[tensor], self.buffers[tensor].path
                if lifetime.is_over(op):
                    over.append(tensor)
                    continue
                for hole in lifetime.holes_after(op):
                    if hole is None or written[: len(path) + 1] != (*path, hole):
                        return False
            return True
        finally:
            for tensor in over:
                del tensors[tensor]

    def write(
        self,
        op: Operation,
        operands: _Operands,
        position: int,
        part: Hashable | None = None,
        harmless: Collection[int] = (),
    ) -> _Buffer:
        """Give the buffer that `op` writes to. `harmless` operands may be in the same storage."""
        buffer, is_read = operands[position], _reads(op, position)
        sharers = _sharers(operands, position, harmless)
        are_smaller = all(len(operands[at].path) > len(buffer.path) for at in sharers)
        if self.is_free(op, buffer, part) and (not sharers or (is_read and are_smaller)):
            renewed = dict.fromkeys(sharers, Fresh.COPY)
        else:
            renewed = {position: Fresh.COPY if is_read else Fresh.NOTHING}
        for at, contents in renewed.items():
            self.plan.fresh[op][at] = contents
            operands[at] = _Buffer()
        operands[position].storage.was_written = True
        return operands[position]


def _reads(op: Operation, position: int) -> bool:
    if is_structured(op):
        with placed_at(op):
            generic = generic_of(op)
            generic.loop_sources()
            return position < len(generic.inputs) or not generic.overwrites(position)
    if op.name == "bufferization.materialize_in_destination":
        return position == 0
    return op.name not in _CONTENTS_UNUSED


def _sharers(operands: _Operands, position: int, harmless: Collection[int]) -> list[int]:
    storage = operands[position].storage
    others = (at for at in operands if at != position and at not in harmless)
    return [at for at in others if operands[at].storage is storage]


EXITS = frozenset(
    {"func.return", "scf.yield", "scf.condition", "affine.yield"}
    | {"memref.alloca_scope.return", "vector.yield"}
)
_RULES = DispatchTable[str, Callable[[_Planner, Operation, _Operands], None]]()


@_RULES.on("tensor.extract", *_CONTENTS_UNUSED, *VECTOR_READS)
def _only_reads(planner: _Planner, op: Operation, operands: _Operands) -> None:
    """No tensor comes of it."""


@_RULES.on("tensor.empty", "bufferization.alloc_tensor")
def _allocates(planner: _Planner, op: Operation, operands: _Operands) -> None:
    planner.place(op.results[0], _Buffer())


@_RULES.on("arith.constant", "bufferization.to_tensor")
def _borrows(planner: _Planner, op: Operation, operands: _Operands) -> None:
    """Without `restrict` the memref may change, so the tensor is a copy."""
    is_copy = op.name == "bufferization.to_tensor" and "restrict" not in op.properties
    storage = _Storage() if is_copy else _Storage("writable" in op.properties, is_reusable=False)
    planner.place(op.results[0], _Buffer(storage))


@_RULES.on("bufferization.to_buffer")
def _lends(planner: _Planner, op: Operation, operands: _Operands) -> None:
    """The memref must not see later updates of the tensor."""
    buffer = operands[0] if "read_only" in op.properties else planner.write(op, operands, 0)
    buffer.storage.is_writable = False


@_RULES.on("tensor.cast", "tensor.extract_slice")
@_RULES.on("tensor.collapse_shape", "tensor.expand_shape", "tensor.reshape")
def _views(planner: _Planner, op: Operation, operands: _Operands) -> None:
    path = operands[0].path
    if op.name != "tensor.cast":
        path = (*path, canonical_slice_of(op) if op.name == "tensor.extract_slice" else op)
    planner.place(op.results[0], _Buffer(operands[0].storage, path))


@_RULES.on("tensor.insert", "bufferization.materialize_in_destination", *VECTOR_WRITES)
def _updates(planner: _Planner, op: Operation, operands: _Operands) -> None:
    if op.results:
        position = max(operands)
        same = [at for at, each in operands.items() if each is operands[position]]
        planner.place(op.results[0], planner.write(op, operands, position, harmless=same))


@_RULES.on("tensor.insert_slice")
def _inserts_slice(planner: _Planner, op: Operation, operands: _Operands) -> None:
    source, dest, part = operands[0], operands[1], canonical_slice_of(op)
    if source.storage is dest.storage and source.path == (*dest.path, part):
        planner.plan.tied[op.results[0]] = 1
        planner.place(op.results[0], dest)
    else:
        planner.place(op.results[0], planner.write(op, operands, 1, part))


def _in_step(generic: Generic, operands: _Operands, output: int, buffer: _Buffer) -> list[int]:
    """The inputs in `buffer` of which each element is read only as that of the output is made."""
    if not generic.visits_once(output):
        return []
    inputs = range(len(generic.inputs))
    alike = (at for at in inputs if generic.maps[at] == generic.maps[output])
    return [at for at in alike if operands.get(at) is buffer]


def _spent_input(
    planner: _Planner, generic: Generic, operands: _Operands, output: int
) -> int | None:
    """An input that nothing needs any more, and that can hold the output."""
    op = generic.op
    for at, buffer in operands.items():
        if buffer.path or not buffer.storage.is_reusable:
            continue
        in_step = _in_step(generic, operands, output, buffer)
        if at in in_step and op.operands[at].type == op.operands[output].type:
            if not _sharers(operands, at, in_step) and planner.is_free(op, buffer):
                return at
    return None


@_RULES.on(*STRUCTURED)
def _computes(planner: _Planner, op: Operation, operands: _Operands) -> None:
    generic = generic_of(op)
    outputs = [at for at in operands if at >= len(generic.inputs)]
    if [op.operands[at].type for at in outputs] != [*op.result_types]:
        raise Error(f"'{op.name}' needs a result for each output that is a tensor")
    for position, result in zip(outputs, op.results, strict=True):
        output = op.operands[position]
        maker = output.owner
        is_empty = isinstance(maker, Operation) and maker.name == "tensor.empty"
        if is_empty and output.has_one_use() and generic.overwrites(position):
            if (spent := _spent_input(planner, generic, operands, position)) is not None:
                planner.plan.reused[op][position] = spent
                planner.plan.unneeded.add(maker)  # pyright: ignore[reportArgumentType]
                operands[position] = operands[spent]
        in_step = _in_step(generic, operands, position, operands[position])
        planner.place(result, planner.write(op, operands, position, harmless=in_step))


@_RULES.on("func.call", "func.call_indirect")
def _calls(planner: _Planner, op: Operation, operands: _Operands) -> None:
    """A function whose address is taken is not internal, but may have writable parameters."""
    written, handed_back = set(operands), dict[int, int]()
    if op.name == "func.call":
        name = op.properties["callee"].string_value()  # pyright: ignore[reportAttributeAccessIssue]
        callee = planner.signatures.get(name)
        if callee is None or len(callee.function.function_type.inputs) != len(op.operands):
            raise Error(f"there is no function '{name}' of this type")
        written, handed_back = written & callee.written, callee.handed_back
    for position in sorted(written):
        planner.write(op, operands, position)
    for result in filter(is_tensor, op.results):
        if result.index in handed_back:
            planner.plan.tied[result] = handed_back[result.index]
            planner.place(result, operands[handed_back[result.index]])
        else:
            planner.place(result, _Buffer())


@_RULES.on(*CHOICES)
def _chooses(planner: _Planner, op: Operation, operands: _Operands) -> None:
    """A buffer that two regions share is from outside. So is one that is written under a mask."""
    exits = [each for region in op.regions for each in planner.visit(region)]
    agreed = planner.agreed(exits) if len(op.regions) > 1 or op.name == "vector.mask" else {}
    for each in exits:
        planner.pass_on(each, agreed)
    for result in filter(is_tensor, op.results):
        planner.place(result, agreed.get(result.index) or _Buffer())
        if result.index in agreed:
            planner.plan.tied[result] = result.index


def _receive(planner: _Planner, arguments: Sequence[SSAValue], like: _Operands) -> _Operands:
    """Give each of a block's tensors storage that stands for whatever it is passed."""
    received: _Operands = {}
    for at, argument in enumerate(arguments):
        if is_tensor(argument):
            is_reusable = like[at].storage.is_reusable and not like[at].path
            received[at] = planner.place(argument, _Buffer(_Storage(True, is_reusable)))
    return received


def _passed(planner: _Planner, block: Block, skipped: int = 0) -> _Operands:
    return {at - skipped: each for at, each in planner.operands(terminator_of(block)).items()}


@_RULES.on(*LOOPS)
def _loops(planner: _Planner, op: Operation, operands: _Operands) -> None:
    """The body is planned as if it had its tensors to itself, which is so whether they turn out to
    be tied or not. An `scf.while` has a second block, to which the first passes the results."""
    plan, is_while = planner.plan, op.name == "scf.while"
    head, tail = op.regions[0].block, op.regions[-1].block
    arguments = head.args if is_while else head.args[1:]
    first = len(op.operands) - len(arguments)
    was_written = {each.storage: each.storage.was_written for each in operands.values()}
    for position in operands:
        planner.write(op, operands, position)
    initial = {position - first: each for position, each in operands.items()}
    for each in initial.values():
        each.storage.is_writable = False
    carried = _receive(planner, arguments, initial)
    planner.visit(op.regions[0])
    result_of = {at: at for at in carried}
    if is_while:
        forwarded = _passed(planner, head, skipped=1)
        result_of = {at: to for at in carried for to in forwarded if forwarded[to] is carried[at]}
        received = _receive(planner, tail.args, forwarded)
        planner.visit(op.regions[1])
        carried = {at: received[to] for at, to in result_of.items()}
    yielded = _passed(planner, tail)
    ties = {at: to for at, to in result_of.items() if yielded.get(at) is carried[at]}

    for at, buffer in initial.items():
        # What a loop takes over whole is gone. A write to it would force a copy here.
        buffer.storage.is_writable = at in ties or bool(buffer.path)
        if at in ties:
            values = (arguments[at], op.results[ties[at]], *([tail.args[ties[at]]] * is_while))
            plan.tied |= dict.fromkeys(values, first + at)
        else:
            plan.fresh[op].pop(first + at, None)
            buffer.storage.was_written = was_written.get(buffer.storage, False)
    for result in filter(is_tensor, op.results):
        planner.place(result, operands[plan.tied[result]] if result in plan.tied else _Buffer())
    for block in (head, tail) if is_while else (head,):
        plan.received += (each for each in filter(is_tensor, block.args) if each not in plan.tied)
    planner.pass_on(op, [first + at for at in ties])
    planner.pass_on(terminator_of(tail), ties)
    if is_while:
        planner.pass_on(terminator_of(head), [1 + to for to in ties.values()])
