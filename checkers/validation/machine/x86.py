"""x86-64: its registers, branches, moves and addresses, and which instructions fold an access."""

from __future__ import annotations

import re

from ....dialects.interfaces import Operator as Op
from ....dialects.mach import Reg, Slot
from ..nodes import Function, Node
from ..program import Promise
from .architecture import Architecture, Instruction, Location, Rest, flag_test

_ADDRESS_FIELDS = 5
_PLAIN_CONDITIONS = 16


def _locations() -> dict[str, Location]:
    names = {f"r{c}x": (f"e{c}x", f"{c}x", f"{c}l") for c in "abcd"}
    names |= {f"r{c}": (f"e{c}", c, f"{c}l") for c in ("si", "di", "bp", "sp")}
    names |= {f"r{n}": (f"r{n}d", f"r{n}w", f"r{n}b") for n in range(8, 32)}
    found = {f"{c}h": Location(f"r{c}x", 64, 8, low=8) for c in "abcd"}
    for root, (word, half, byte) in names.items():
        found[root], found[word] = Location(root, 64, 64), Location(root, 64, 32, Rest.ZEROS)
        found[half], found[byte] = Location(root, 64, 16), Location(root, 64, 8)
    for n in range(32):
        for letter, width in (("x", 128), ("y", 256), ("z", 512)):
            found[f"{letter}mm{n}"] = Location(f"zmm{n}", 512, width, Rest.UNDEFINED)
    return found | {name: Location(name, 64, 64) for name in ("ssp", "mxcsr", "fpcw")}


_LOCATIONS = _locations()
_MOVE = re.compile(
    r"MOV(?P<width>8|16|32|64)(?P<form>rm|mr|mi|ri|rr)(?:32|64|_NOREX)?"
    r"|MOV(?P<vector>SS|SD|[AU]P[SD]|DQ[AU])(?P<vector_form>rm|mr)(?P<alt>_alt)?"
)
_EXTENSION = re.compile(r"MOV([SZ])X(16|32|64)r([rm])(8|16|32)(?:_NOREX)?")
_ARITHMETIC = re.compile(r"(ADD|SUB|AND|OR|XOR|IMUL)(8|16|32|64)(?:rr|ri8?|ri32)")
_FOLDED = re.compile(
    r"(?P<stem>(?:ADD|SUB|AND|OR|XOR|CMP|TEST|IMUL|ADC|SBB|CMOV|INC|DEC|NEG|NOT|SH[LR]|SAR)"
    r"(?P<width>8|16|32|64)|(?:ADD|SUB|MUL|DIV|MIN|MAX|UCOMI)(?P<scalar>S[SD]))"
    r"(?P<form>rm|mr|m|r?mi(?:8|32)?)"
)
_COMMUTING = re.compile(r"(ADD|AND|OR|XOR|TEST|IMUL)\d+rr|(ADD|MUL)[SP][SD]rr|P(AND|OR|XOR|ADD.)rr")
_OPERATORS = {"ADD": Op.ADD, "SUB": Op.SUB, "AND": Op.AND, "OR": Op.OR, "XOR": Op.XOR}
_SCALAR_WIDTHS = {"SS": 32, "SD": 64}


class X86(Architecture):
    stack_pointer = "rsp"
    pushed_by_call = 8
    modes = frozenset(("mxcsr", "fpcw"))
    kept = modes | {"rsp", "ssp"}
    red_zone = 128
    zeros = frozenset(("rip",))
    """A symbol beside it stands for the whole address."""

    def locate(self, register: str) -> Location | None:
        return _LOCATIONS.get(register)

    def rest_of_virtual(self, width: int, part: int) -> Rest:
        return Rest.ZEROS if (width, part) == (64, 32) else Rest.UNDEFINED

    def commutes(self, name: str) -> bool:
        return _COMMUTING.fullmatch(name) is not None

    def condition(self, branch: Instruction) -> Node | None:
        codes = [each for each in branch.op.form.data if isinstance(each, int)]
        is_plain = branch.name.startswith("JCC_") and 0 <= codes[0] < _PLAIN_CONDITIONS
        return flag_test(branch, codes[0]) if is_plain else None

    def translate(self, instruction: Instruction) -> bool:
        graph, name, row = instruction.graph, instruction.name, instruction.op.description
        parts = [n for n, each in enumerate(row.operands) if each.is_address_part] if row else []
        start = 1 if name.startswith("LEA64") else parts[0] if parts else None
        address = None if start is None else _address(instruction, start)
        if name == "MOV64rm" and (symbol := instruction.relocation(4)):
            base, _, index, _, segment = instruction.op.form.data[1 : 1 + _ADDRESS_FIELDS]
            is_relative = getattr(base, "name", None) == "rip" and index is segment is None
            if symbol[0] == "x86-gotpcrel" and is_relative and not graph.split(symbol[1])[1]:
                instruction.define(symbol[1])
                return True
        if start is not None and address is None:
            return False
        if name in ("LEA64r", "LEA64_32r") and address:
            instruction.define(graph.resize(address, 64 if name == "LEA64r" else 32))
        elif name == "MOV32r0":
            instruction.compute(name, [], graph.constant(0, 32))
        elif match := _MOVE.fullmatch(name):
            return _move(instruction, match, address)
        elif match := _EXTENSION.fullmatch(name):
            width = int(match[4])
            value = instruction.load(address, width) if address else instruction.read(1, width)
            extend = graph.sign_extend if match[1] == "S" else graph.resize
            instruction.define(extend(value, int(match[2])))
        elif address and start is not None and (match := _FOLDED.fullmatch(name)):
            return self._unfold(instruction, match, address, start)
        elif _ARITHMETIC.fullmatch(name):
            uses = instruction.uses()
            instruction.compute(name, uses, _arithmetic(instruction, name, uses))
        else:
            return False
        return True

    def _unfold(
        self, instruction: Instruction, match: re.Match[str], address: Node, start: int
    ) -> bool:
        """As a load, the same instruction on registers, and perhaps a store."""
        op, graph = instruction.op, instruction.graph
        row = op.description
        if row is None or op.behaviour.is_pinned:
            return False
        width = int(match["width"] or _SCALAR_WIDTHS[match["scalar"]])
        name = match["stem"] + match["form"].replace("m", "r")
        uses = [instruction.read(n) for n in range(row.def_count, start)]
        uses.append(instruction.load(address, width))
        uses += map(instruction.read, range(start + _ADDRESS_FIELDS, len(row.operands)))
        result = _arithmetic(instruction, name, uses)
        if row.may_store:
            function = Function((name, 0), commutes=self.commutes(name))
            stored = result or graph.call(function, [*uses, *instruction.implicit_uses()], width)
            instruction.store(address, stored)
        instruction.compute(name, uses, None if row.may_store else result)
        return True


def _arithmetic(instruction: Instruction, name: str, uses: list[Node]) -> Node | None:
    if (match := _ARITHMETIC.fullmatch(name)) is None:
        return None
    operands = (instruction.graph.resize(each, int(match[2])) for each in uses)
    return instruction.graph.apply(_OPERATORS.get(match[1], Op.MUL), *operands)


def _address(instruction: Instruction, start: int) -> Node | None:
    """None if it has a segment, or is of an entry that the linker makes."""
    fields = instruction.op.form.data[start : start + _ADDRESS_FIELDS]
    if len(fields) < _ADDRESS_FIELDS:
        return None
    base, scale, index, _, segment = fields
    symbol = instruction.relocation(start + 3)
    if segment is not None or not isinstance(scale, int) or (symbol and symbol[0]):
        return None
    if isinstance(base, Reg) and base.name == "rip" and symbol is None:
        return None
    factors = {0: int(base is not None), 2: scale if index is not None else 0, 3: 1}
    parts = [(instruction.read(start + n, 64), factor) for n, factor in factors.items() if factor]
    return instruction.graph.sum(64, parts)


def _move(instruction: Instruction, match: re.Match[str], address: Node | None) -> bool:
    graph, fields, vector = instruction.graph, instruction.op.form.data, match["vector"]
    form = match["form"] or match["vector_form"]
    width = _SCALAR_WIDTHS.get(vector, 128) if vector else int(match["width"])
    if vector and "A" in vector and address:
        if not isinstance(fields[0 if form == "mr" else 1], Slot):
            is_aligned = graph.equal(graph.extract(address, 0, 4), graph.constant(0, 4))
            instruction.promise(Promise("a need for alignment", is_aligned), address)
    if address is None:
        if instruction.name == "MOV32ri64":
            instruction.define(graph.resize(instruction.read(1, 32), 64))
        else:
            instruction.define(instruction.read(1, width))
    elif form == "rm":
        value = instruction.load(address, width)
        instruction.define(graph.resize(value, 128) if vector and not match["alt"] else value)
    else:
        instruction.store(address, instruction.read(_ADDRESS_FIELDS, width))
    return True
