"""RV64, whose integer instructions have the meanings in `analysis.rv.semantics`."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Sequence
from functools import cache

from ....analysis.folding import signed
from ....analysis.rv.semantics import ACCESS_WIDTHS, MEANINGS, OUTSIDE, Meaning
from ....dialects import mach, rv
from ....dialects.interfaces import Operator as Op
from ....dialects.mach import Effect, Instr
from ....dialects.rv.opcode import DYNAMIC_ROUNDING
from ..nodes import Function, Node
from ..program import Promise
from .architecture import Architecture, Instruction, Location, Rest
from .riscv_floats import evaluator

_REGISTER = re.compile(r"([xf]\d+)(?:_([hwfd]))?")
_WIDTHS = {"h": 16, "w": 32, "f": 32, "d": 64, None: 64}
_FLOAT_WIDTHS = {"h": 16, "s": 32, "w": 32, "d": 64}
_WHOLE_ADDRESS = (None, "riscv-call", "riscv-plt", "constant")
_COMMUTING = re.compile(r"F(ADD|MUL|MIN|MAX|EQ|N?MADD|N?MSUB)_[HSD]")
_EXACTLY: dict[str, Callable[[int, int], int]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "sll": lambda a, b: a << b % 64,
}
_SIZE = 1 << 64
_IN_GOT = Function("in the GOT")
"""Stands for any use of the GOT but the load of a symbol's own entry."""


def _name_of(op: Instr) -> str:
    return op.name.partition(".")[2]


@cache
def _promise_kept(flag: str, operation: str) -> Function | None:
    """Of the two sources and the result."""

    def is_kept(a: int, b: int, result: int) -> int:
        if flag == "disjoint":
            return not a & b
        if flag == "exact":
            return (result * b if operation == "div" else result << b % 64) % _SIZE == a
        if flag == "nsw":
            a, b, result = signed(a, 64), signed(b, 64), signed(result, 64)
        return _EXACTLY[operation](a, b) == result

    is_known = flag in ("disjoint", "exact") or (flag in ("nsw", "nuw") and operation in _EXACTLY)
    return Function((flag, operation), is_kept) if is_known else None


class RiscV(Architecture):
    stack_pointer = "x2"
    link_register = "x1"
    modes = frozenset(("frm",))
    kept = modes | {"x2", "x3", "x4"}
    zeros = frozenset(("x0", "x0_w", "x0_h"))
    usual = {"frm": 0}

    def locate(self, register: str) -> Location | None:
        if register == "frm":
            return Location(register, 64, 64)
        if (match := _REGISTER.fullmatch(register)) is None:
            return None
        rest = Rest.ONES if register[0] == "f" else Rest.UNDEFINED
        return Location(match[1], 64, _WIDTHS[match[2]], rest)

    def commutes(self, name: str) -> bool:
        return _COMMUTING.fullmatch(name) is not None

    def condition(self, branch: Instruction) -> Node | None:
        meaning = MEANINGS.get(_name_of(branch.op))
        return meaning and branch.graph.term(meaning.seen[0], [branch.read(n, 64) for n in (0, 1)])

    def jump_target(self, jump: Instruction) -> Node | None:
        if type(jump.op) is rv.JR:
            return jump.graph.apply(Op.ADD, jump.read(0), jump.read(1))
        return jump.read(0) if type(jump.op) is rv.JUMP_TABLE else None

    def translate(self, instruction: Instruction) -> bool:
        op, graph = instruction.op, instruction.graph
        name, effect = _name_of(op), op.opcode.effect
        if instruction.name == "PseudoMovAddr":
            instruction.define(graph.apply(Op.ADD, *(_source(instruction, n) for n in (1, 2))))
        elif not isinstance(op.opcode, rv.RVOpcode):
            return False
        elif name == "lga" and graph.split(_source(instruction, 1))[1]:
            return False  # The GOT has no entry for a symbol with an offset.
        elif name in ("lla", "lga") or (name in ("lui", "auipc") and instruction.relocation(1)):
            instruction.define(_source(instruction, 1))
        elif effect is Effect.READ or effect is Effect.WRITE:
            _access(instruction, name)
        elif effect is Effect.NONE and (mach.VOLATILE not in op.flags or not op.opcode.raises):
            self._compute(instruction, name)
        else:
            meaning, sources = MEANINGS.get(name), _sources(instruction)
            uses = [*_seen(instruction, meaning, sources), *instruction.implicit_uses()]
            instruction.unknown(uses, lambda each: _result(instruction, meaning, sources, each))
        return True

    def _compute(self, instruction: Instruction, name: str) -> None:
        graph, op = instruction.graph, instruction.op
        meaning, sources = MEANINGS.get(name), _sources(instruction)
        if meaning and meaning.result is not None and -1 not in meaning.result.inputs:
            sources = [graph.resize(each, 64) for each in sources]
            result = graph.term(meaning.result, sources)
            instruction.define(result, _promises(instruction, name, sources, result))
        elif name.startswith(("fmv_", "fsgnj")):
            instruction.define(_moved_bits(instruction, name, sources))
        else:
            uses = _seen(instruction, meaning, sources)
            if "rounding" not in op.opcode.kinds:
                uses += instruction.implicit_uses()
            elif op.rounding == DYNAMIC_ROUNDING:
                uses[-1] = instruction.register("frm")
            takes_floats = op.opcode.kinds[1].startswith("fpr") if sources else False
            function = Function(
                name, evaluator(name), self.commutes(instruction.name), takes_floats
            )
            outside = graph.call(function, uses, _result_width(op))
            instruction.define(_result(instruction, meaning, sources, outside))


def _result_width(op: Instr) -> int:
    return {"fpr32": 32, "fpr": 16}.get(op.opcode.kinds[0], 64)


def _sources(instruction: Instruction) -> list[Node]:
    op = instruction.op
    return [_source(instruction, n) for n in range(op.opcode.def_count, op.form.explicit_count)]


def _low_12(address: int) -> int:
    return signed(address, 12)


def _source(instruction: Instruction, position: int) -> Node:
    """An address's high part is the address less its low part, so that the two add up."""
    graph = instruction.graph
    if (high := instruction.labelled(position)) is not None:
        low = _relative_low(high)
        return graph.call(_IN_GOT, [low], 64) if _got_symbol(high) else low
    if (found := instruction.relocation(position)) is None:
        return instruction.read(position)
    modifier, address = found
    if modifier in ("riscv-hi", "riscv-lo"):
        low = graph.sign_extend(graph.extract(address, 0, 12), 64)
        return low if modifier == "riscv-lo" else graph.apply(Op.SUB, address, low)
    if modifier in ("riscv-pcrel-hi", "riscv-got-hi"):
        return graph.apply(Op.SUB, address, _relative_low(instruction))
    return address if modifier in _WHOLE_ADDRESS else instruction.read(position)


def _relative_low(high: Instruction) -> Node:
    """It depends on where the `auipc` stands, and so only cancels against that one's result."""
    modifier, address = high.relocation(1) or (None, high.read(1))
    labels = [note for note in high.op.words("notes") if note.startswith("pre-instr-symbol")]
    is_known = modifier in ("riscv-pcrel-hi", "riscv-got-hi")
    function = Function((modifier, *labels), _low_12 if is_known else None)
    return high.graph.call(function, [address], 64)


def _got_symbol(high: Instruction) -> Node | None:
    modifier, address = high.relocation(1) or (None, None)
    return address if modifier == "riscv-got-hi" else None


def _access(instruction: Instruction, name: str) -> None:
    graph, width = instruction.graph, ACCESS_WIDTHS[name.lstrip("f")[1]]
    address = graph.apply(Op.ADD, instruction.read(1, 64), _source(instruction, 2))
    if instruction.op.opcode.effect is Effect.WRITE:
        instruction.store(address, instruction.read(0, width))
        return
    high = instruction.labelled(2)
    if name == "ld" and high and (symbol := _got_symbol(high)) and not graph.split(symbol)[1]:
        # The entry holds the address that the two parts are taken to add up to.
        total = graph.apply(Op.ADD, instruction.read(1, 64), _relative_low(high))
        other = graph.call(_IN_GOT, [total], 64)
        instruction.define(graph.select(graph.equal(total, symbol), symbol, other))
        return
    value = instruction.load(address, width)
    instruction.define(_result(instruction, MEANINGS.get(name), [], value))


def _seen(instruction: Instruction, meaning: Meaning | None, sources: list[Node]) -> list[Node]:
    """The parts of the sources that it hands to the outside."""
    terms = [each for each in meaning.seen if max(each.inputs) < len(sources)] if meaning else []
    covered = {index for term in terms for index in term.inputs}
    parts = [instruction.graph.term(term, sources) for term in terms]
    return parts + [source for n, source in enumerate(sources) if n not in covered]


def _result(
    instruction: Instruction, meaning: Meaning | None, sources: Sequence[Node], outside: Node
) -> Node:
    if meaning is None or meaning.result is None or meaning.result is OUTSIDE:
        return outside
    graph = instruction.graph
    return graph.term(meaning.result, [*sources, graph.resize(outside, 64)])


def _moved_bits(instruction: Instruction, name: str, sources: list[Node]) -> Node:
    graph, (operation, *kinds) = instruction.graph, name.split("_")
    width = next(_FLOAT_WIDTHS[each] for each in kinds if each != "x")
    first, *rest = (graph.resize(each, width) for each in sources)
    if operation == "fmv":
        return graph.sign_extend(first, 64) if kinds[0] == "x" else first
    own, other = (graph.extract(each, width - 1, 1) for each in (first, *rest))
    signs = {"fsgnjn": graph.negate(other), "fsgnjx": graph.apply(Op.XOR, own, other)}
    return graph.insert(first, width - 1, signs.get(operation, other))


def _promises(
    instruction: Instruction, name: str, sources: list[Node], result: Node
) -> list[Promise]:
    tests = ((flag, _promise_kept(flag, name[:3])) for flag in instruction.op.flags)
    return [
        Promise(f"the flag `{flag}`", instruction.graph.call(test, [*sources, result], 1))
        for flag, test in tests
        if test is not None and len(sources) == 2
    ]
