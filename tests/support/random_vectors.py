"""Seeded functions of LLVM IR on vectors, free of undefined behaviour.

Each reads random bytes through its first pointer, and writes every value that it makes through
its second. `driver` prints a hash of those for each function.
"""

import random
from typing import NamedTuple

INTEGERS = ["i8", "i16", "i32", "i32", "i32", "i64"]
ODD_INTEGERS = ["i3", "i24", "i128"]
FLOATS = ["float", "float", "double"]
BITS = {"float": 32, "double": 64}
BYTES = 1 << 16
LENGTHS = (1, 2, 3, 4, 4, 4, 5, 7, 8, 8, 12)

_INTEGER_CALLS = "smin smax umin umax sadd.sat ssub.sat uadd.sat usub.sat".split()  # noqa: SIM905
_PREDICATES = {
    "icmp": "eq ne slt sle sgt sge ult ule ugt uge".split(),  # noqa: SIM905
    "fcmp": "oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno".split(),  # noqa: SIM905
}


class Vector(NamedTuple):
    count: int
    lane: str

    def __str__(self):
        return f"<{self.count} x {self.lane}>"

    @property
    def bits(self):
        return BITS.get(self.lane) or int(self.lane[1:])

    @property
    def suffix(self):
        return f"v{self.count}{'f' if self.lane in BITS else 'i'}{self.bits}"

    def of(self, lane):
        return Vector(self.count, lane)


class Function:
    def __init__(self, rng, lengths, declarations):
        self.rng, self.lengths, self.declarations = rng, lengths, declarations
        self.integers = INTEGERS + (ODD_INTEGERS if rng.random() < 0.2 else [])
        self.lines, self.made, self.written, self.label = [], {}, 0, "entry"

    def add(self, text):
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def call(self, name, result, *arguments):
        types = ", ".join(str(type_) for type_, _ in arguments)
        self.declarations.add(f"declare {result} @llvm.{name}({types})")
        text = f"call {result} @llvm.{name}({', '.join(f'{t} {v}' for t, v in arguments)})"
        return self.lines.append(text) if result == "void" else self.add(text)

    def source(self):
        return self.add(f"getelementptr i8, ptr %in, i64 {self.rng.randrange(1024)}")

    def target(self, type_):
        self.written += type_.count * 16 + 1
        assert self.written < BYTES
        return self.add(f"getelementptr i8, ptr %out, i64 {self.written - type_.count * 16}")

    def scalar(self, lane):
        if lane in BITS:
            return self.add(f"sitofp i8 {self.scalar('i8')} to {lane}")
        wide = self.add(f"load i256, ptr {self.source()}, align 1")
        return self.add(f"trunc i256 {wide} to {lane}")

    def index(self, count):
        if self.rng.random() < 0.5:
            return f"i32 {self.rng.randrange(count)}"
        number = self.add(f"urem i32 {self.scalar('i32')}, {count}")
        return f"i32 {number}"

    def number(self, lane):
        if lane in BITS:
            return self.rng.choice(["0.0", "-0.0", "1.5", "-3.0", "0x7FF8000000000000", "64.0"])
        return str(self.rng.choice([0, 1, -1, 2, 3] if lane != "i1" else [0, 1]))

    def leaf(self, type_):
        choice, lane = self.rng.random(), type_.lane
        if type_ in self.made and choice < 0.4:
            return self.rng.choice(self.made[type_])
        if choice < 0.1:
            return f"splat ({lane} {self.number(lane)})"
        if choice < 0.2:
            return f"<{', '.join(f'{lane} {self.number(lane)}' for _ in range(type_.count))}>"
        if choice < 0.3:
            one = self.add(f"insertelement {type_} poison, {lane} {self.scalar(lane)}, i32 0")
            zeros = f"{type_.of('i32')} zeroinitializer"
            return self.add(f"shufflevector {type_} {one}, {type_} poison, {zeros}")
        if type_.count * type_.bits % 8:
            return self.add(f"trunc {type_.of('i32')} {self.leaf(type_.of('i32'))} to {type_}")
        return self.add(f"load {type_}, ptr {self.source()}, align 1")

    def value(self, type_, depth):
        if depth <= 0:
            return self.leaf(type_)
        rules = [self.blend, self.shuffle, self.insertion, self.reduction, self.loop, self.masked]
        if type_.lane in BITS:
            rules += [self.float_arithmetic] * 4 + [self.to_float]
        elif type_.lane == "i1":
            rules += [self.comparison] * 6 + [self.logic] * 2 + [self.resized, self.bitcast]
        else:
            rules += [self.logic, self.arithmetic, self.arithmetic, self.shift, self.intrinsic] * 2
            rules += [self.resized, self.resized, self.bitcast, self.to_integer, self.division]
        result = self.rng.choice(rules)(type_, lambda of=type_: self.value(of, depth - 1))
        self.made.setdefault(type_, []).append(result)
        return result

    def settled(self, type_, value):
        """With one kind of NaN, and no negative zero."""
        value = self.add(f"fadd {type_} {value}, zeroinitializer")
        is_nan = self.add(f"fcmp uno {type_} {value}, {value}")
        nan = f"splat ({type_.lane} 0x7FF8000000000000)"
        return self.add(f"select {type_.of('i1')} {is_nan}, {type_} {nan}, {type_} {value}")

    def write(self, type_, value):
        if type_.lane in BITS:
            value = self.settled(type_, value)
        elif type_.count * type_.bits % 8:
            value, type_ = self.add(f"sext {type_} {value} to {type_.of('i8')}"), type_.of("i8")
        self.lines.append(f"store {type_} {value}, ptr {self.target(type_)}, align 1")

    # Rules

    def logic(self, type_, operand):
        return self.add(f"{self.rng.choice(['and', 'or', 'xor'])} {type_} {operand()}, {operand()}")

    def arithmetic(self, type_, operand):
        opcode = self.rng.choice(["add", "sub", "mul"])
        return self.add(f"{opcode} {type_} {operand()}, {operand()}")

    def division(self, type_, operand):
        small = self.add(f"and {type_} {operand()}, splat ({type_.lane} 2)")
        divisor = self.add(f"or {type_} {small}, splat ({type_.lane} 1)")
        opcode = self.rng.choice(["sdiv", "udiv", "srem", "urem"])
        return self.add(f"{opcode} {type_} {operand()}, {divisor}")

    def shift(self, type_, operand):
        count = f"splat ({type_.lane} {self.rng.randrange(type_.bits)})"
        if self.rng.random() < 0.4:
            count = self.add(f"and {type_} {operand()}, {count}")
        return self.add(f"{self.rng.choice(['shl', 'lshr', 'ashr'])} {type_} {operand()}, {count}")

    def intrinsic(self, type_, operand):
        name = self.rng.choice([*_INTEGER_CALLS, "abs", "ctlz", "ctpop", "fshl", "bitreverse"])
        arity = 2 if name in _INTEGER_CALLS else 3 if name == "fshl" else 1
        flag = [("i1", "false")] if name in ("abs", "ctlz") else []
        operands = [(type_, operand()) for _ in range(arity)]
        return self.call(f"{name}.{type_.suffix}", type_, *operands, *flag)

    def float_arithmetic(self, type_, operand):
        name = self.rng.choice(["fadd", "fsub", "fmul", "fdiv", "fneg", "fabs", "floor", "two"])
        if name == "fneg":
            return self.add(f"fneg {type_} {operand()}")
        if name in ("fabs", "floor"):
            return self.call(f"{name}.{type_.suffix}", type_, (type_, operand()))
        if name == "two":
            name = self.rng.choice(["copysign", "minnum", "maximum", "minimum"])
            operands = [(type_, self.settled(type_, operand())) for _ in range(2)]
            return self.call(f"{name}.{type_.suffix}", type_, *operands)
        return self.add(f"{name} {type_} {operand()}, {operand()}")

    def comparison(self, type_, operand):
        of = type_.of(self.rng.choice([*self.integers, *FLOATS]))
        opcode = "fcmp" if of.lane in BITS else "icmp"
        predicate = self.rng.choice(_PREDICATES[opcode])
        return self.add(f"{opcode} {predicate} {of} {operand(of)}, {operand(of)}")

    def blend(self, type_, operand):
        mask = type_.of("i1")
        flag = f"i1 {self.scalar('i1')}" if self.rng.random() < 0.2 else f"{mask} {operand(mask)}"
        return self.add(f"select {flag}, {type_} {operand()}, {type_} {operand()}")

    def resized(self, type_, operand):
        of = type_.of(self.rng.choice([*self.integers, "i1", "i1"]))
        if of == type_:
            return self.add(f"freeze {type_} {operand()}")
        opcode = "trunc" if of.bits > type_.bits else self.rng.choice(["sext", "zext"])
        return self.add(f"{opcode} {of} {operand(of)} to {type_}")

    def to_float(self, type_, operand):
        of = type_.of(self.rng.choice([*INTEGERS, *FLOATS, "i1"]))
        if of.lane not in BITS:
            opcode = self.rng.choice(["sitofp", "uitofp"])
        else:
            opcode = {-32: "fptrunc", 0: "bitcast", 32: "fpext"}[type_.bits - of.bits]
        return self.add(f"{opcode} {of} {operand(of)} to {type_}")

    def to_integer(self, type_, operand):
        of = type_.of(self.rng.choice(FLOATS))
        value = operand(of)
        size = self.call(f"fabs.{of.suffix}", of, (of, value))
        fits = self.add(f"fcmp olt {of} {size}, splat ({of.lane} 3.5)")
        value = self.add(f"select {of.of('i1')} {fits}, {of} {value}, {of} zeroinitializer")
        return self.add(f"fptosi {of} {value} to {type_}")

    def bitcast(self, type_, operand):
        total = type_.count * type_.bits
        lanes = [each for each in [*self.integers, "i1"] if total % int(each[1:]) == 0]
        lane = self.rng.choice([each for each in lanes if each != "i1" or total <= 32] or [None])
        of = Vector(total // int(lane[1:]), lane) if lane else type_
        value = operand(of)
        if total <= 256 and self.rng.random() < 0.4:
            whole = self.add(f"bitcast {of} {value} to i{total}")
            value, of = self.add(f"xor i{total} {whole}, 1"), f"i{total}"
        return self.add(f"bitcast {of} {value} to {type_}")

    def shuffle(self, type_, operand):
        of = Vector(self.rng.choice([type_.count, *self.lengths]), type_.lane)
        limit, start = of.count * self.rng.choice([1, 2]), self.rng.randrange(of.count)
        picks = [self.rng.randrange(limit) for _ in range(type_.count)]
        if self.rng.random() < 0.4:
            picks = [(start + at) % limit for at in range(type_.count)]
        mask = f"{type_.of('i32')} <{', '.join(f'i32 {each}' for each in picks)}>"
        return self.add(f"shufflevector {of} {operand(of)}, {of} {operand(of)}, {mask}")

    def inserted(self, type_, vector, scalar):
        index = self.index(type_.count)
        return self.add(f"insertelement {type_} {vector}, {type_.lane} {scalar}, {index}")

    def insertion(self, type_, operand):
        scalar = self.add(f"extractelement {type_} {operand()}, {self.index(type_.count)}")
        return self.inserted(type_, operand(), scalar)

    def reduction(self, type_, operand):
        of, lane = Vector(self.rng.choice(self.lengths), type_.lane), type_.lane
        if lane in BITS:
            name = self.rng.choice(["fadd", "fmul", "fmax", "fminimum"])
            start = [(lane, self.scalar(lane))] if name in ("fadd", "fmul") else []
            operands = [*start, (of, self.settled(of, operand(of)))]
        else:
            name = self.rng.choice(["add", "mul", "and", "or", "xor", "smin", "umax"])
            operands = [(of, operand(of))]
        scalar = self.call(f"vector.reduce.{name}.{of.suffix}", lane, *operands)
        return self.inserted(type_, operand(), scalar)

    def loop(self, type_, operand):
        """Two vectors change places on each trip."""
        first, second, mask = operand(), operand(), operand(type_.of("i1"))
        trips = self.add(f"and i32 {self.scalar('i32')}, 3")
        before, loop = self.label, f"loop{len(self.lines)}"
        self.label = f"{loop}.end"
        self.lines += [
            f"br label %{loop}\n{loop}:",
            f"%{loop}.i = phi i32 [0, %{before}], [%{loop}.next, %{loop}]",
            f"%{loop}.a = phi {type_} [{first}, %{before}], [%{loop}.b, %{loop}]",
            f"%{loop}.b = phi {type_} [{second}, %{before}], [%{loop}.c, %{loop}]",
            f"%{loop}.c = select {type_.of('i1')} {mask}, {type_} %{loop}.a, {type_} {second}",
            f"%{loop}.next = add i32 %{loop}.i, 1",
            f"%{loop}.again = icmp ult i32 %{loop}.i, {trips}",
            f"br i1 %{loop}.again, label %{loop}, label %{self.label}\n{self.label}:",
        ]
        return f"%{loop}.b"

    def masked(self, type_, operand):
        if type_.lane not in (*INTEGERS, *FLOATS):
            return operand()
        data = operand()
        data = (type_, self.settled(type_, data) if type_.lane in BITS else data)
        mask, one = (type_.of("i1"), operand(type_.of("i1"))), ("i32", 1)
        load, store = self.rng.choice(
            [("load", "store"), ("expandload", "compressstore"), ("gather", "scatter")]
        )
        addresses = [("ptr", self.source()), ("ptr", self.target(type_))]
        suffix = f"{type_.suffix}.p0" if load == "load" else type_.suffix
        if load == "gather":
            of, suffix = type_.of("i32"), f"{suffix}.v{type_.count}p0"
            steps = self.add(f"and {of} {operand(of)}, splat (i32 1)")
            addresses = [
                (type_.of("ptr"), self.add(f"getelementptr {type_.lane}, ptr {at}, {of} {steps}"))
                for _, at in addresses
            ]
        aligned = [] if load == "expandload" else [one]
        self.call(f"masked.{store}.{suffix}", "void", data, addresses[1], *aligned, mask)
        return self.call(f"masked.{load}.{suffix}", type_, addresses[0], *aligned, mask, data)


def random_module(seed, count, lengths=LENGTHS, depth=2):
    declarations, functions = set(), []
    for number in range(count):
        rng = random.Random(f"{seed}.{number}")
        function = Function(rng, lengths, declarations)
        type_ = Vector(rng.choice(lengths), rng.choice([*function.integers, *FLOATS, "i1"]))
        function.write(type_, function.value(type_, depth))
        body = "\n  ".join(["entry:", *function.lines, "ret void"])
        functions.append(f"define void @f{number}(ptr %in, ptr %out) {{\n{body}\n}}")
    return "\n".join([*functions, *sorted(declarations), ""])


def driver(count):
    names = [f"f{number}" for number in range(count)]
    return f"""
    #include <stdio.h>
    #include <string.h>
    typedef void function(unsigned char *, unsigned char *);
    function {", ".join(names)}, *functions[] = {{{", ".join(names)}}};
    static unsigned char in[{BYTES}], out[{BYTES}];
    int main(void) {{
      for (unsigned i = 0, x = 1; i < sizeof in; i++) in[i] = (x = x * 1103515245 + 12345) >> 23;
      for (int f = 0; f < {count}; f++) {{
        unsigned long hash = 0;
        for (int round = 0; round < 3; round++) {{
          memset(out, 7, sizeof out);
          functions[f](in + 100 * round, out);
          for (unsigned i = 0; i < sizeof out; i += 8)
            hash = hash * 31 + *(long *)(out + i) % 1000003;
        }}
        printf("f%d %lx\\n", f, hash);
      }}
    }}
    """
