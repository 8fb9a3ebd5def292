"""AArch64: its registers, branches, plain loads and stores, and what builds addresses."""

from __future__ import annotations

import re

from ....dialects.interfaces import Operator as Op
from ....dialects.mach import Reg
from ..nodes import Node
from .architecture import Architecture, Instruction, Location, Rest, flag_test

_REGISTER = re.compile(r"([wxbhsdq])(\d+)")
_WIDTHS = {"b": 8, "h": 16, "s": 32, "w": 32, "d": 64, "x": 64, "q": 128}
_NAMED = {"fp": "x29", "lr": "x30"}
_ACCESS = re.compile(r"(LD|ST)(?:R(?P<scaled>[BHSWDXQ]|BB|HH)ui|UR(?P<plain>[BHSWDXQ]|BB|HH)i)")
_SUM = re.compile(r"(ADD|SUB)[WX]r([ri])")
_TUPLE_PART = re.compile(r"(?P<kind>[dq])sub(?P<number>[0-3])|sub(?P<half>[eo])(?P<width>32|64)")
_COMMUTING = re.compile(r"(ADDS|ANDS?|ORR|EOR)[WX]rr|M(ADD|SUB)[WX]rrr|F(ADD|MUL)[HSD]rr")
_ALWAYS = 14
_GOT = "aarch64-got"


class AArch64(Architecture):
    stack_pointer = "sp"
    link_register = "lr"
    modes = frozenset(("fpcr",))
    kept = modes | {"sp"}
    zeros = frozenset(("wzr", "xzr"))

    def locate(self, register: str) -> Location | None:
        if register in ("sp", "wsp", "fpcr"):
            return Location(register.lstrip("w"), 64, 32 if register == "wsp" else 64, Rest.ZEROS)
        if (match := _REGISTER.fullmatch(_NAMED.get(register, register))) is None:
            return None
        kind, number = match.groups()
        root, width = ("x", 64) if kind in "wx" else ("q", 128)
        return Location(root + number, width, _WIDTHS[kind], Rest.ZEROS)

    def part(self, index: str) -> tuple[int, int] | None:
        if (match := _TUPLE_PART.fullmatch(index)) is None:
            return None
        width = _WIDTHS[match["kind"]] if match["kind"] else int(match["width"])
        return width * (int(match["number"]) if match["kind"] else match["half"] == "o"), width

    def rest_of_virtual(self, width: int, part: int) -> Rest:
        return Rest.ZEROS if (width, part) == (64, 32) else Rest.UNDEFINED

    def commutes(self, name: str) -> bool:
        return _COMMUTING.fullmatch(name) is not None

    def condition(self, branch: Instruction) -> Node | None:
        graph, name, fields = branch.graph, branch.name, branch.op.form.data
        if name == "Bcc" and isinstance(code := fields[0], int) and code < _ALWAYS:
            return flag_test(branch, code)
        if not re.fullmatch(r"[CT]BN?Z[WX]", name):
            return None
        value = branch.read(0)
        if name[0] == "T":
            if not isinstance(bit := fields[1], int) or not 0 <= bit < value.width:
                return None
            value = graph.extract(value, bit, 1)
        is_zero = graph.equal(value, graph.constant(0, value.width))
        return graph.negate(is_zero) if "N" in name else is_zero

    def translate(self, instruction: Instruction) -> bool:
        graph, name, fields = instruction.graph, instruction.name, instruction.op.form.data
        if match := _ACCESS.fullmatch(name):
            width = _WIDTHS[(match["scaled"] or match["plain"])[0].lower()]
            scale = width // 8 if match["scaled"] and isinstance(fields[2], int) else 1
            address = graph.sum(64, ((instruction.read(1, 64), 1), (instruction.read(2), scale)))
            if match[1] == "ST":
                instruction.store(address, instruction.read(0, width))
            else:
                instruction.define(graph.resize(instruction.load(address, width), max(width, 32)))
        elif name == "LOADgot" and (symbol := instruction.relocation(1)) and symbol[0] == _GOT:
            if graph.split(symbol[1])[1]:
                return False
            instruction.define(symbol[1])
        elif name in ("MOVi32imm", "MOVi64imm"):
            instruction.define(instruction.read(1, int(name[4:6])))
        elif (match := _SUM.fullmatch(name)) and (match[2] == "r" or fields[3] in (0, 12)):
            left = instruction.read(1)
            shift = 12 if match[2] == "i" and fields[3] else 0
            right = graph.sum(left.width, ((instruction.read(2, left.width), 1 << shift),))
            instruction.define(graph.apply(Op.ADD if match[1] == "ADD" else Op.SUB, left, right))
        elif name in ("ORRWrs", "ORRXrs") and _is_move(instruction):
            instruction.define(instruction.read(2))
        else:
            return False
        return True


def _is_move(instruction: Instruction) -> bool:
    _, first, _, shift, *_ = instruction.op.form.data
    return isinstance(first, Reg) and first.name in AArch64.zeros and shift == 0
