"""A machine function's blocks and edges as a `Program`'s."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping

from xdsl.ir import Block as IRBlock
from xdsl.ir import SSAValue

from ....dialects import mach, rv
from ....dialects.mach import BlockRef, Flow, FuncOp, Instr, Value
from ....dialects.mach.mir import GUESSED
from ..nodes import Function, Node
from ..program import Block, Branch, Edge, Event, Output, Statement, Switch, Unmodelled
from .calls import call_event, return_event, translate_call
from .instruction import Instruction
from .pseudos import translate_pseudo
from .version import Version

_TABLE_ENTRY = 8
"""The bytes of each entry of `rv.jump_table`."""


def numbered_blocks(function: FuncOp) -> dict[IRBlock, int]:
    """By their numbers in MIR, or else their positions."""
    labels = ((block, mach.label_of(block)) for block in function.body.blocks)
    return {block: label.info.number if label else n for n, (block, label) in enumerate(labels)}


def _title(block: IRBlock) -> str:
    label = mach.label_of(block)
    return label.info.title if label else ""


class Body:
    def __init__(self, version: Version, facts: Callable[[Instr], Iterable[Statement]]) -> None:
        """`facts` gives what is known of an instruction's result."""
        self._version = version
        self._graph = version.shared.graph
        self._cpu = version.shared.cpu
        self._facts = facts
        self._numbers = numbered_blocks(version.function)
        self._by_number = {n: b for b, n in self._numbers.items() if mach.label_of(b)}
        self._blocks = {block: Block(f"bb.{number}") for block, number in self._numbers.items()}

    def translate(self) -> Block:
        """Its entry, to which no edge leads."""
        if (first := self._version.function.body.first_block) is None:
            raise Unmodelled("it has no body")
        for block in self._blocks:
            self._translate_block(block)
        return Block("entry", exit=Edge(self._blocks[first]), is_continuation=True)

    def _translate_block(self, block: IRBlock) -> None:
        version, last = self._version, block.last_op
        if not isinstance(last, Instr):
            raise Unmodelled("a block does not end with a machine instruction")
        version.block = self._blocks[block]
        self._terminator, self._unreached = last, {*last.successors}
        ops = [op for op in block.ops if type(op) is not mach.LabelOp]
        pads = [each for each in last.successors if "landing-pad" in _title(each)]
        throwing = [op for op in ops if isinstance(op, Instr) and _is_call(op)][-1:] if pads else ()
        for op in ops:
            if not isinstance(op, Instr):
                raise Unmodelled(f"{op.name} is no machine instruction")
            if not op.name.startswith(("mach.", "rv.")):
                raise Unmodelled(f"{op.name} has effects that only its own dialect knows")
            if self._translate(Instruction(version, op), pads if op in throwing else []):
                break
        if self._unreached and GUESSED not in last.flags:
            raise Unmodelled(f"{self._blocks[block].name} has an edge that no branch explains")

    def _edge(self, target: IRBlock | None, position: int | None = None) -> Edge:
        last, registers = self._terminator, self._version.registers
        if target is None or target not in last.successors:
            raise Unmodelled("a branch leads to a block that is not a successor")
        self._unreached.discard(target)
        passed = last.arguments[[*last.successors].index(target) if position is None else position]
        label = mach.label_of(target)
        is_inexact = label is not None and label.block.has_inexact_inputs
        moves: list[tuple[Node, Node]] = []
        for index, (phi, value) in enumerate(zip(target.args, passed, strict=True)):
            variable, place = registers.variable(phi), Value()
            if label is not None and is_inexact and index < len(label.info.phis):
                number = last.parent and self._numbers[last.parent]
                places = (e.place for e in label.info.phis[index].inputs if e.predecessor == number)
                place = next(places, place)
            moves.append((variable, registers.fitted(self._read(value, place), variable.width)))
        return Edge(self._blocks[target], moves)

    def _read(self, value: SSAValue, place: Value) -> Node:
        return self._version.registers.read(value, place)

    def _translate(self, instruction: Instruction, pads: list[IRBlock]) -> bool:
        """True if control cannot pass it."""
        op, row, version = instruction.op, instruction.row, self._version
        if type(op) is mach.UNREACHABLE:
            return True
        if op.opcode.flow is Flow.EXIT or (row and row.is_return):
            if row and not row.is_barrier:
                raise Unmodelled(f"{instruction.name} returns on a condition")
            is_call = type(op) is mach.TAIL_CALL or (row is not None and row.is_call)
            version.block.exit = (
                call_event(instruction, True) if is_call else return_event(instruction)
            )
            return True
        if type(op) is mach.INVOKE:
            self._leave_on_output(translate_call(instruction), [self._edge(op.successors[1], 1)])
            version.block.exit = self._edge(op.successors[0], 0)
            return True
        targets = [
            self._by_number.get(e.number) for e in instruction.entries if type(e) is BlockRef
        ]
        if op.opcode.is_terminator or (row and row.is_branch):
            return self._branch(instruction, targets)
        if _is_call(op):
            self._leave_on_output(translate_call(instruction), [*map(self._edge, pads)])
            return False
        if targets and instruction.name != "INLINEASM_BR":
            raise Unmodelled(f"{instruction.name} names a block")
        block = version.block
        if op.form.registers:
            instruction.check_constraints()
        if not (translate_pseudo(instruction) or self._cpu.translate(instruction)):
            instruction.unknown(instruction.uses())
        if targets and isinstance(block.exit, Event):
            self._leave_on_output(block.exit, [*map(self._edge, targets)])
        version.block.statements += self._facts(op)
        return False

    def _leave_on_output(self, event: Event, edges: list[Edge]) -> None:
        """Whether it takes each edge, as when a call throws, is up to the outside."""
        for number, edge in enumerate(edges):
            leaves = self._graph.variable(("leaves", number), 1)
            event.outputs = [*event.outputs, Output(leaves, f"whether edge {number} is taken")]
            self._branch_off(event.op, leaves, edge)

    def _branch_off(self, op: object, condition: Node, edge: Edge) -> None:
        assert isinstance(op, Instr)
        rest = self._version.continuation()
        self._version.block.exit = Branch(op, condition, edge, Edge(rest))
        self._version.block = rest

    def _branch(self, instruction: Instruction, targets: list[IRBlock | None]) -> bool:
        op, row, block = instruction.op, instruction.row, self._version.block
        flow = op.opcode.flow
        if op.form.explicit_defs:
            raise Unmodelled(f"{instruction.name} both branches and defines a register")
        if type(op) is mach.LEAVE:
            following = op.parent and op.parent.next_block
            if following and following in op.successors and "landing-pad" not in _title(following):
                block.exit = self._edge(following)
        elif flow is Flow.JUMP:
            block.exit = self._edge(op.successors[0], 0)
        elif flow is Flow.BRANCH:
            taken, otherwise = (self._edge(each, n) for n, each in enumerate(op.successors))
            block.exit = Branch(op, self._condition(instruction), taken, otherwise)
        elif flow is Flow.SWITCH or (row and row.is_indirect_branch):
            value = self._cpu.jump_target(instruction) or self._unknown(instruction, 64)
            block.exit = Switch(op, value, self._cases(op))
        elif len(targets) != 1 or row is None:
            raise Unmodelled(f"{instruction.name} is not modelled")
        elif row.is_barrier:
            block.exit = self._edge(targets[0])
        else:
            self._branch_off(op, self._condition(instruction), self._edge(targets[0]))
            return False
        return True

    def _condition(self, branch: Instruction) -> Node:
        return self._cpu.condition(branch) or self._unknown(branch, 1)

    def _unknown(self, branch: Instruction, width: int) -> Node:
        entries = enumerate(branch.entries[: branch.op.form.explicit_count])
        uses = [branch.read(n) for n, entry in entries if type(entry) is not BlockRef]
        operands = [*uses, *branch.implicit_uses(), self._graph.false]
        return self._graph.call(Function(branch.name), operands, width)

    def _cases(self, jump: Instr) -> Mapping[Node, Edge]:
        graph, successors = self._graph, self._terminator.successors
        if type(jump) is rv.JUMP_TABLE:
            edges = [self._edge(each, position) for position, each in enumerate(successors)]
            entries = enumerate(jump.table.data)
            return {graph.constant(_TABLE_ENTRY * index): edges[each] for index, each in entries}
        symbols, own = self._version.symbols, {self._numbers[each] for each in successors}
        # A table with fewer blocks counts too, unless it is that of some other jump.
        others = [{self._numbers[s] for s in op.successors} for op in self._indirect_jumps()]
        cases: dict[Node, int] = {}
        for table, blocks in symbols.tables.items():
            if {*blocks} == own or ({*blocks} < own and {*blocks} not in others):
                cases |= symbols.cases(table)
        for number in own - {*cases.values()}:
            name = _title(self._by_number[number]) if number in self._by_number else ""
            cases[graph.call(Function(("block", name or number)), [graph.false], 64)] = number
        by_number = {self._numbers[each]: self._edge(each) for each in successors}
        if len({*cases.values()}) < len(by_number):
            raise Unmodelled("the targets of an indirect jump cannot be told apart")
        return {case: by_number[number] for case, number in cases.items()}

    def _indirect_jumps(self) -> list[Instr]:
        lasts = (block.last_op for block in self._blocks)
        flows = (Flow.SWITCH, Flow.UNKNOWN)
        return [op for op in lasts if isinstance(op, Instr) and op.opcode.flow in flows]


def _is_call(op: Instr) -> bool:
    return op.opcode.is_call or ((row := op.description) is not None and row.is_call)
