"""Seeded RV64 machine functions, dense in extensions, with branches and loops.

Each takes four integers and a buffer, and returns an integer.
"""

import random

BINARY = """ADD SUB MUL AND OR XOR AND OR ADDW SUBW MULW SLL SRL SRA SLLW SRLW SRAW SLT SLTU DIV
DIVU REM REMU DIVW REMUW MULHU MULH ANDN ORN XNOR MIN MINU MAX MAXU ADD_UW SH1ADD SH2ADD_UW ROL RORW
BSET BCLR BEXT""".split()  # noqa: SIM905
UNARY = ("COPY", "SEXT_B", "SEXT_H", "ZEXT_H_RV64", "CLZ", "CPOPW", "ORC_B", "REV8_RV64")
SMALL = (-2048, -256, -1, 0, 1, 3, 15, 255, 2047)
SHIFTS = (0, 1, 4, 16, 24, 30, 31, 32, 33, 48, 63)
WITH_IMMEDIATE = {
    **dict.fromkeys(("ADDI", "ADDIW", "ANDI", "ANDI", "ORI", "XORI", "SLTIU"), SMALL),
    **dict.fromkeys(("SLLI", "SRLI", "SRAI", "SLLI_UW", "BSETI", "BCLRI", "BEXTI"), SHIFTS),
    **dict.fromkeys(("SLLIW", "SRLIW", "SRAIW"), SHIFTS[:7]),
}
BRANCHES = ("BEQ", "BNE", "BLT", "BGE", "BLTU", "BGEU")
FEATURES = "-mattr=+m,+d,+zba,+zbb,+zbs"


class _Function:
    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.lines = ["bb.0:", "liveins: $x10, $x11, $x12, $x13, $x14"]
        self.block = self.blocks = self.count = 0
        self.buffer = self.define("COPY $x14")
        self.live = [self.define(f"COPY $x{n}") for n in range(10, 14)]

    def fresh(self):
        self.count += 1
        return f"%{self.count}"

    def define(self, text):
        self.lines.append(f"{(name := self.fresh())}:gpr = {text}")
        return name

    def pick(self):
        return self.rng.choice(self.live)

    def new_block(self):
        self.blocks += 1
        return self.blocks

    def start(self, block):
        self.block = block
        self.lines.append(f"bb.{block}:")

    def instruction(self):
        rng, a, b = self.rng, self.pick(), self.pick()
        match rng.randrange(16):
            case 0 | 1 | 2 | 3:
                return self.define(f"ADDIW {a}, 0")
            case 4 | 5 | 6:
                return self.define(f"{rng.choice(BINARY)} {a}, {b}")
            case 7 | 8 | 9:
                opcode = rng.choice(list(WITH_IMMEDIATE))
                return self.define(f"{opcode} {a}, {rng.choice(WITH_IMMEDIATE[opcode])}")
            case 10:
                return self.define(rng.choice([f"{rng.choice(UNARY)} {a}", f"ADD_UW {a}, $x0"]))
            case 11:
                left = rng.choice((32, 32, 48, 56))
                shifted = self.define(f"SLLI {a}, {left}")
                right = left - rng.choice((0, 0, 2))
                return self.define(f"{rng.choice(('SRLI', 'SRAI'))} {shifted}, {right}")
            case 12:
                return self.constant()
            case 13:
                self.store(a, rng.choice(("SB", "SH", "SW", "SW", "SD")))
                return b
            case _:
                load = rng.choice(("LD", "LW", "LWU", "LBU", "LH"))
                return self.define(f"{load} {self.buffer}, {8 * rng.randrange(8)}")

    def constant(self):
        rng = self.rng
        upper = (
            "$x0" if rng.random() < 0.7 else self.define(f"LUI {rng.choice((16, 524287, 524288))}")
        )
        return self.define(f"ADDI {upper}, {rng.choice(SMALL)}")

    def store(self, value, opcode):
        self.lines.append(f"{opcode} {value}, {self.buffer}, {8 * self.rng.randrange(8)}")

    def region(self, depth):
        for _ in range(self.rng.randrange(2, 7)):
            if depth and self.rng.random() < 0.3:
                self.rng.choice((self.choice, self.loop))(depth - 1)
            else:
                self.live[self.rng.randrange(4)] = self.instruction()

    def choice(self, depth):
        rng, before = self.rng, self.live
        arms, join, ends = (self.new_block(), self.new_block()), self.new_block(), []
        other = rng.choice([self.pick, self.constant, lambda: "$x0"])()
        self.lines.append(f"{rng.choice(BRANCHES)} {self.pick()}, {other}, %bb.{arms[1]}")
        for arm in arms:
            self.start(arm)
            self.live = [*before]
            self.region(depth)
            self.lines.append(f"PseudoBR %bb.{join}")
            ends.append([f"{value}, %bb.{self.block}" for value in self.live])
        self.start(join)
        self.live = [self.define(f"PHI {a}, {b}") for a, b in zip(*ends, strict=True)]

    def loop(self, depth):
        limit = self.define(f"ADDI $x0, {self.rng.choice((1, 3, 9, 40))}")
        initial, entry = [self.define("COPY $x0"), *self.live], self.block
        self.start(header := self.new_block())
        place = len(self.lines)
        phis = [self.fresh() for _ in initial]
        self.live = phis[1:]
        if self.rng.random() < 0.3:
            self.live[0] = phis[0]
        self.region(depth)
        counter = self.define(f"ADDI {phis[0]}, 1")
        test = self.rng.choice(("BNE", "BLT", "BLTU"))
        self.lines.append(f"{test} {counter}, {limit}, %bb.{header}")
        self.lines[place:place] = [
            f"{phi}:gpr = PHI {first}, %bb.{entry}, {later}, %bb.{self.block}"
            for phi, first, later in zip(phis, initial, [counter, *self.live], strict=True)
        ]
        self.start(self.new_block())


def random_function(seed):
    """The YAML document of the function `f<seed>`."""
    function = _Function(seed)
    function.region(2)
    function.store(
        function.define(f"ADDIW {function.pick()}, 0"), function.rng.choice(("SW", "SD"))
    )
    result = function.define(f"ADDIW {function.pick()}, 0")
    lines = [*function.lines, f"$x10 = COPY {result}", "PseudoRET implicit $x10"]
    body = "".join(f"  {'' if line.startswith('bb.') else '  '}{line}\n" for line in lines)
    return f"---\nname: f{seed}\ntracksRegLiveness: true\nbody: |\n{body}...\n"
