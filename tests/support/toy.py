"""A small machine with any number of registers, random functions for it, and an interpreter.

The interpreter runs every form from SSA to finished code, and knows nothing of the passes.
"""

import random
from dataclasses import dataclass

from lowerdeck.dialects import mach
from lowerdeck.dialects.mach import Effect, Flow, Reg, Slot, implicit, implicit_def
from xdsl.dialects.builtin import ModuleOp, UnitAttr
from xdsl.ir import Block, Dialect, Region, SSAValue

OPS = []


def _op(name, signature, **columns):
    OPS.append(mach.define(mach.Opcode(f"toy.{name}", signature, **columns)))
    return OPS[-1]


LI = _op("li", "r = i")
MIX = _op("mix", "r = r, r")
MIX3 = _op("mix3", "r = r, r, r")
ADD = _op("add", "r = r, r", ties={1: 0})
EARLY = _op("early", "r = r, r")
FIXED = _op("fixed", "r = r")
MOVE = _op("move", "r = r")
ADDI = _op("addi", "r = r, i")
XCHG = _op("xchg", "r, r = r, r")
OUT = _op("out", "r", effect=Effect.WRITE)
LOAD = _op("load", "r = a, i", effect=Effect.READ)
STORE = _op("store", "r, a, i", effect=Effect.WRITE)
IF = _op("if", "r, i", flow=Flow.BRANCH, effect=Effect.WRITE)
STEP = _op("step", "r = r", flow=Flow.BRANCH)
TABLE = _op("table", "r", flow=Flow.SWITCH)
Toy = Dialect("toy", OPS)

R, LOW, F = (mach.reg_class(name) for name in ("r", "low", "f"))
SP = Reg("sp")


class ToyMachine(mach.Machine):
    """Two banks of `count` registers. The upper half of `r` is callee-saved."""

    stack_pointer, frame_pointer, return_address = "sp", "fp", "lr"

    def __init__(self, count, swaps):
        names = tuple(f"r{n}" for n in range(count))
        floats = tuple(f"f{n}" for n in range(count))
        self.classes = (
            mach.RegisterClass("r", names),
            mach.RegisterClass("low", names[:3]),
            mach.RegisterClass("f", floats),
        )
        self.conventions = {"c": mach.Convention((*names[count // 2 :], floats[-1]))}
        self.swaps = swaps

    def rematerialization_cost(self, op):
        return 1 + op.fields[1] % 2 if type(op) is LI else None

    def commutable(self, op):
        return 1, 2

    def copy(self, destination, source):
        return [MOVE(Reg(destination), Reg(source))]

    def swap(self, first, second):
        return [XCHG(Reg(first), Reg(second), Reg(second), Reg(first))] if self.swaps else None

    def spill(self, register, slot, size):
        return [STORE(Reg(register), slot, 0)]

    def reload(self, register, slot, size):
        return [LOAD(Reg(register), slot, 0)]

    def inverted(self, branch):
        return IF(branch.fields[0], 1 - branch.fields[1]) if type(branch) is IF else None

    def address_slot(self, op, position, base, offset):
        op.set_fields([op.fields[0], Reg(base), offset])
        return ()

    def adjust_stack(self, amount):
        return [ADDI(SP, SP, amount)]

    def save(self, registers, offset):
        return [STORE(Reg(name), SP, offset + 8 * n) for n, name in enumerate(registers)]

    def restore(self, registers, offset):
        return [LOAD(Reg(name), SP, offset + 8 * n) for n, name in enumerate(registers)]


for _count in (4, 5, 8, 16):
    mach.MACHINES[f"toy{_count}"] = ToyMachine(_count, swaps=_count == 5)


def random_module(seed, registers, blocks=8, variables=10, length=6):
    """One function over a random graph, so with irreducible loops, and with exception edges."""
    return ModuleOp([_Generator(seed, blocks, variables, length).function(f"toy{registers}")])


class _Generator:
    """Each block takes a random set of the variables as arguments; the rest come from the entry."""

    def __init__(self, seed, blocks, variables, length):
        self.random = rng = random.Random(seed)
        self.length = length
        self.call_rate = rng.choice([0, 0.05, 0.2])
        self.types = [rng.choice([R, R, R, R, F]) for _ in range(variables)]
        self.types[:2] = [R, F]
        self.takes = [[v for v in range(variables) if rng.random() < 0.6] for _ in range(blocks)]
        self.blocks = [Block(arg_types=[self.types[v] for v in each]) for each in self.takes]
        self.extra = []

    def function(self, target):
        entry = self.block = Block()
        first, second = self.emit(mach.COPY(R, Reg("r0"))), self.emit(mach.COPY(R, Reg("r1")))
        self.has_local = self.random.random() < 0.5
        if self.has_local:
            self.emit(STORE(first, Slot(0), 0))
        self.shared = self.values = [
            self.emit(LI(kind, n) if self.random.random() < 0.3 else MIX(kind, first, second))
            for n, kind in enumerate(self.types)
        ]
        self.end(IF(first, 0), [0, len(self.blocks) - 1])
        for index, block in enumerate(self.blocks):
            self.block, self.values = block, list(self.shared)
            for variable, argument in zip(self.takes[index], block.args, strict=True):
                self.values[variable] = argument
            for _ in range(self.random.randrange(self.length)):
                self.statement()
            self.terminator(index)
        slots = [mach.FrameSlot(8, 8), mach.FrameSlot(4096, 16)]
        dynamic = {mach.DYNAMIC_FRAME: UnitAttr()} if self.random.random() < 0.1 else {}
        return mach.FuncOp("f", target, Region([entry, *self.blocks, *self.extra]), slots, dynamic)

    def emit(self, op):
        self.block.add_op(op)
        return op.results[0] if op.results else None

    def pick(self, kind=None):
        return self.random.choice([v for v in self.values if kind in (None, v.type)])

    def assign(self, value):
        fitting = [n for n, kind in enumerate(self.types) if kind == value.type]
        self.values[self.random.choice(fitting)] = value

    def statement(self):
        rng, pick = self.random, self.pick
        kind = rng.choice([R, R, R, F])
        if rng.random() < self.call_rate:
            self.emit(mach.CALL(*self.call_fields()))
            return self.assign(self.emit(mach.COPY(R, Reg("r0"))))
        match rng.randrange(11):
            case 0:
                value = self.emit(LI(kind, rng.randrange(9)))
            case 1:
                value = self.emit(MIX3(kind, pick(), pick(), pick()))
            case 2 | 3:
                value = self.emit(ADD(kind, pick(kind), pick(kind)))
            case 4:
                early = mach.Flagged(kind, mach.Value(mach.EARLY_CLOBBER))
                value = self.emit(EARLY(early, pick(), pick()))
            case 5:
                self.emit(mach.COPY(Reg("r1"), pick(R)))
                value = self.emit(FIXED(kind, pick(), implicit("r1"), implicit_def("r0")))
            case 6:
                value = pick()
            case 7:
                value = self.emit(mach.COPY(kind, self.emit(MIX(LOW, pick(), pick()))))
            case 8 if self.has_local:
                value = self.emit(LOAD(kind, Slot(0), 0))
                self.emit(STORE(pick(), Slot(rng.randrange(2)), 0))
            case 9:
                return self.emit(OUT(pick()))
            case _:
                value = self.emit(MIX(kind, pick(), pick()))
        return self.assign(value)

    def call_fields(self):
        self.emit(mach.COPY(Reg("r0"), self.pick(R)))
        self.emit(mach.COPY(Reg("r1"), self.pick(R)))
        callee = self.random.choice([mach.Symbol("g"), self.pick(R)])
        return callee, mach.Clobbers("c"), implicit("r0"), implicit("r1"), implicit_def("r0")

    def end(self, op, targets):
        arguments = [[self.values[v] for v in self.takes[target]] for target in targets]
        op.set_edges([self.blocks[target] for target in targets], arguments)
        self.emit(op)

    def terminator(self, index):
        rng, last = self.random, len(self.blocks) - 1
        near = range(max(index - 3, 0), min(index + 4, last) + 1)
        targets = [min(index + 1, last), rng.choice(near), rng.choice(near)]
        choice = rng.random()
        if index == last or choice < 0.05:
            for value in rng.sample(self.values, len(self.values) // 2):
                self.emit(OUT(value))
            self.emit(mach.COPY(Reg("r0"), self.pick(R)))
            if rng.random() < 0.2:
                return self.emit(mach.TAIL_CALL(self.pick(R), implicit("r0")))
            return self.emit(mach.RETURN(implicit("r0")))
        if choice < 0.2:
            return self.end(mach.JUMP(), targets[:1])
        if choice < 0.3:
            return self.end(TABLE(self.pick(R)), targets)
        if choice < 0.4:
            return self.defining_terminator(STEP(R, self.pick(R)), targets)
        if choice < 0.4 + 1.5 * self.call_rate:
            return self.defining_terminator(mach.INVOKE(*self.call_fields()), targets)
        return self.end(IF(self.pick(R), rng.randrange(2)), rng.sample(targets[:2], 2))

    def defining_terminator(self, op, targets):
        """Its first edge leads to a block of its own, in which its result exists."""
        self.extra.append(following := Block())
        arguments = [self.values[v] for v in self.takes[targets[1]]]
        op.set_edges([following, self.blocks[targets[1]]], [[], arguments])
        result = self.emit(op)
        self.block = following
        self.assign(result or self.emit(mach.COPY(R, Reg("r0"))))
        self.end(mach.JUMP(), targets[:1])


@dataclass
class Outcome:
    events: list
    instructions: int


def _hash(*values):
    assert all(type(value) is int for value in values), f"a lost value is used: {values}"
    return hash((1, *values)) % (1 << 30)


def execute(function, first, second, most_branches=120):
    """What a function prints, calls and returns, until it has made that many decisions."""
    machine = mach.machine_of(function)
    every = [name for each in machine.classes for name in each.registers]
    kept = machine.conventions["c"].callee_saved
    start = {**{name: f"caller's {name}" for name in (*kept, "lr", "fp")}, "sp": 1 << 20}
    state = {**start, "r0": first, "r1": second}
    is_finished = mach.FRAME_SIZE in function.attributes
    events, executed = [], 0

    def key(field):
        return field.name if isinstance(field, Reg) else field

    def read(field):
        return state.get(key(field), "lost") if isinstance(field, Reg | SSAValue | Slot) else field

    def address(base, offset):
        if isinstance(base, Slot):
            return base
        assert state["sp"] <= read(base) + offset < start["sp"], "an access outside the frame"
        return "memory", read(base) + offset

    def lose(names):
        for name in names:
            state.pop(name, None)

    op = function.body.first_block.first_op
    while most_branches:
        kind, fields, edge = type(op), op.fields, 0
        inputs = [read(field) for field in fields[op.opcode.def_count : op.form.explicit_count]]
        results = []
        executed += 1
        if kind in (mach.COPY, MOVE, LI, XCHG, mach.RELOAD):
            results = inputs
        elif kind is mach.SWAP:
            results = inputs[::-1]
        elif kind is mach.SPILL:
            state[fields[0]] = inputs[1]
        elif kind is mach.PARALLEL_COPY:
            state.update(zip(map(key, fields[::2]), inputs[1::2], strict=True))
        elif kind in (ADD, ADDI):
            results = [inputs[0] + inputs[1]]
        elif kind is EARLY:
            lose([key(fields[0])])
            results = [_hash(read(fields[1]), read(fields[2]))]
        elif kind is FIXED:
            results = [_hash(*inputs, read(Reg("r1")))]
        elif kind in (MIX, MIX3):
            results = [_hash(*inputs)]
        elif kind is OUT:
            events.append(_hash(*inputs))
        elif kind is LOAD:
            results = [state.get(address(*fields[1:]), "lost")]
        elif kind is STORE:
            state[address(*fields[1:])] = inputs[0]
        elif kind in (IF, TABLE, STEP):
            # The count of events takes part, so that a loop does not go one way for ever.
            choice = _hash(inputs[0], len(events)) >> 4
            events.append(choice)
            most_branches -= 1
            edge = (choice + inputs[1]) % 2 if kind is IF else choice % len(op.successors)
            results = [choice] if kind is STEP else []
        elif kind in (mach.CALL, mach.INVOKE):
            callee = 0 if isinstance(inputs[0], mach.Symbol) else inputs[0]
            events.append(result := _hash(callee, state["r0"], state["r1"], len(events)))
            assert state["sp"] % 16 == 0
            if kind is mach.INVOKE:
                edge = result >> 4 & 1
                most_branches -= 1
            lose(["lr", *(name for name in every if edge or name not in kept)])
            state["r0"] = result
        elif op.opcode.flow is Flow.EXIT:
            events.append(_hash(*inputs, state["r0"]))
            assert not is_finished or {name: state.get(name) for name in start} == start
            break
        for field, value in zip(fields, results, strict=False):
            state[key(field)] = value
        if kind is FIXED:
            assert key(fields[0]) != "r0"
            lose(["r0"])
        if op.successors:
            block = op.successors[edge]
            state.update(zip(block.args, [state[v] for v in op.arguments[edge]], strict=True))
            executed -= kind is mach.JUMP and block is op.parent.next_block
            op = block.first_op
        else:
            op = op.next_op
    return Outcome(events, executed)
