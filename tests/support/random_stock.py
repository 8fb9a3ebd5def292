"""Random functions in xDSL's `riscv` and `x86` dialects, each with the value that it must give.

A program is a tree of statements over numbered variables, all of which are live to the end. It is
run in Python, and separately spelled in SSA form.
"""

import random
from itertools import count
from operator import add, and_, mul, or_, sub, xor

OPERATORS = {"add": add, "sub": sub, "mul": mul, "and": and_, "or": or_, "xor": xor}
_WEIGHTS = (4, 4, 1, 0.2, 0.2, 3)


def statements(source, size, length, depth=0):
    body = []
    for _ in range(length):
        kind = source.choices(
            ["binary", "constant", "rotate", "special", "pin", "loop", "if"],
            [12, 1, 1, 2, 1.5, *([1.5, 1.5] if depth < 2 else [0, 0])],
        )[0]
        a, b, c = source.sample(range(size), 3)
        match kind:
            case "binary":
                operator = source.choices([*OPERATORS], _WEIGHTS)[0]
                body.append((kind, a, source.choice([a, b]), source.choice([b, c, c]), operator))
            case "loop":
                body.append((kind, source.randint(1, 4), statements(source, size, 8, depth + 1)))
            case "if":
                body.append((kind, a, b, statements(source, size, 5, depth + 1)))
            case _:
                body.append((kind, a, b, c, source.randrange(1, 2000)))
    return body


def evaluate(body, values, bits, special):
    mask = (1 << bits) - 1
    for statement in body:
        match statement:
            case "binary", a, b, c, operator:
                values[a] = OPERATORS[operator](values[b], values[c]) & mask
            case "constant", a, _, _, number:
                values[a] = number
            case "rotate", a, b, c, _:
                values[a], values[b], values[c] = values[b], values[c], values[a]
            case "special", a, b, c, number:
                values[a] = special(values[b], values[c], number) & mask
            case "loop", times, inner:
                for _ in range(times):
                    evaluate(inner, values, bits, special)
            case "if", a, b, inner if values[a] >= values[b]:
                evaluate(inner, values, bits, special)


def changed_by(body):
    found = set()
    for kind, *rest in body:
        if kind in ("loop", "if"):
            found |= changed_by(rest[-1])
        else:
            found.update(rest[:3] if kind == "rotate" else rest[:1])
    return found


class Speller:
    """A value is its name and its type. Some of the types name a register."""

    def __init__(self, name, bits=64):
        self.name, self.bits, self.lines, self.numbers = name, bits, [], count()

    def new(self, text, kind=None):
        """`text` has `{}` where the result's type goes."""
        value = f"%v{next(self.numbers)}", kind or self.free
        self.lines.append(f"{value[0]} = {text.replace('{}', value[1])}")
        return value

    def retyped(self, value, kind):
        return value if value[1] == kind else self.move(value, kind)

    def passing(self, label, values):
        return f"^{label}({', '.join(f'{name} : {kind}' for name, kind in values)})"

    def block(self, label, like):
        values = [(f"%v{next(self.numbers)}", kind) for _, kind in like]
        self.lines.append(f"{self.passing(label, values) if like else '^' + label}:")
        self.lines.append(f'{self.dialect}.label "{label}"')
        return values

    def label(self):
        return f"{self.name}_{next(self.numbers)}"

    def spell(self, body, values):
        for statement in body:
            match statement:
                case "binary", a, b, c, operator:
                    values[a] = self.binary(operator, values[b], values[c])
                case "constant", a, _, _, number:
                    values[a] = self.constant(number)
                case "rotate", a, b, c, _:
                    values[a], values[b], values[c] = self.parallel([values[n] for n in (b, c, a)])
                case "special", a, b, c, number:
                    values[a] = self.special(values[b], values[c], number)
                case "pin", a, _, _, number:
                    values[a] = self.move(values[a], self.pins[number % len(self.pins)])
                case "loop", times, inner:
                    self.loop(times, inner, values)
                case "if", a, b, inner:
                    self.conditional(values[a], values[b], inner, values)

    def carried(self, changed, values, like):
        return [self.retyped(values[n], kind) for n, (_, kind) in zip(changed, like, strict=False)]

    def loop(self, times, inner, values):
        changed, head, after = sorted(changed_by(inner)), self.label(), self.label()
        first = [*(values[n] for n in changed), self.constant(0)]
        self.fall(self.passing(head, first))
        *entering, counter = self.block(head, first)
        for n, value in zip(changed, entering, strict=True):
            values[n] = value
        self.spell(inner, values)
        counter = self.binary("add", counter, self.constant(1))
        again = [*self.carried(changed, values, first), counter]
        self.branch_if_below(counter, self.constant(times), self.passing(head, again), after)
        self.block(after, [])

    def conditional(self, left, right, inner, values):
        changed, then, after = sorted(changed_by(inner)), self.label(), self.label()
        first = [values[n] for n in changed]
        self.branch_if_below(left, right, self.passing(after, first), then)
        self.block(then, [])
        self.spell(inner, values)
        self.fall(self.passing(after, self.carried(changed, values, first)))
        for n, value in zip(changed, self.block(after, first), strict=True):
            values[n] = value

    def parallel(self, sources, widths=""):
        results = [(f"%v{next(self.numbers)}", self.free) for _ in sources]
        (names, kinds), (read, read_kinds) = (
            map(", ".join, zip(*each, strict=True)) for each in (results, sources)
        )
        self.lines.append(
            f"{names} = {self.dialect}.parallel_mov {read}{widths} : ({read_kinds}) -> ({kinds})"
        )
        return results

    def function(self, seed, size, length):
        """The text of a function of two numbers, and what it gives for 12345 and 678."""
        source = random.Random(seed)
        body, mask = statements(source, size, length), (1 << self.bits) - 1
        numbers, values = [12345, 678], [*self.parameters]
        while len(values) < size:
            addend = source.randrange(1000)
            numbers.append((numbers[-1] * numbers[0] + addend) & mask)
            product = self.binary("mul", values[-1], values[0])
            values.append(self.binary("add", product, self.constant(addend)))
        evaluate(body, numbers, self.bits, self.meaning_of_special)
        self.spell(body, values)
        expected, total = 0, self.constant(0)
        for number, value in zip(numbers, values, strict=True):
            expected = (expected * 31 + number) & mask
            total = self.binary("add", self.binary("mul", total, self.constant(31)), value)
        result = self.pins[0]
        self.leave(self.move(total, result))
        parameters = ", ".join(f"{name}: {kind}" for name, kind in self.parameters)
        head = f"{self.dialect}_func.func public @{self.name}({parameters}) -> {result} {{"
        return "\n".join([head, *self.lines, "}\n"]), expected


class RISCVSpeller(Speller):
    """Its special statement calls `mix`, or goes through float registers."""

    dialect, free = "riscv", "!riscv.reg"
    pins = tuple(f"!riscv.reg<{name}>" for name in ("a0", "a1", "t0", "s1", "s5", "a5"))
    parameters = (("%a", pins[0]), ("%b", pins[1]))

    def unary(self, name, value, kind):
        return self.new(f"riscv.{name} {value[0]} : ({value[1]}) -> {{}}", kind)

    def move(self, value, kind):
        return self.unary("mv", value, kind)

    def constant(self, number):
        return self.new(f"rv{self.bits}.li {number} : {{}}")

    def binary(self, name, a, b):
        return self.new(f"riscv.{name} {a[0]}, {b[0]} : ({a[1]}, {b[1]}) -> {{}}")

    def parallel(self, sources):
        return super().parallel(sources, f" [{self.bits}, {self.bits}, {self.bits}]")

    def meaning_of_special(self, a, b, number):
        return a - b - b + (a & 255)

    def special(self, a, b, number):
        byte = self.binary("and", a, self.constant(255))
        kept = self.unary("fcvt.s.w", byte, "!riscv.freg")
        kinds = self.pins[:2] if number % 2 else (self.free, self.free)
        a, b = self.move(a, kinds[0]), self.move(b, kinds[1])
        call = f"riscv_func.call @mix({a[0]}, {b[0]}) : ({a[1]}, {b[1]}) -> {{}}"
        return self.binary("add", self.new(call, kinds[0]), self.unary("fcvt.w.s", kept, None))

    def fall(self, target):
        self.lines.append(f"riscv_cf.branch {target}")

    def branch_if_below(self, a, b, target, otherwise):
        self.lines.append(
            f"riscv_cf.bltu {a[0]} : {a[1]}, {b[0]} : {b[1]}, {target}, ^{otherwise}()"
        )

    def leave(self, value):
        self.lines.append(f"riscv_func.return {value[0]} : {value[1]}")


class X86Speller(Speller):
    """Its special statement multiplies in `rdx:rax`, with a value pushed meanwhile."""

    dialect, free = "x86", "!x86.reg64"
    pins = tuple(f"!x86.reg64<{name}>" for name in ("rax", "rdi", "rsi", "rdx", "rbx", "r13"))
    parameters = (("%a", pins[1]), ("%b", pins[2]))

    def move(self, value, kind):
        return self.new(f"x86.ds.mov {value[0]} : ({value[1]}) -> {{}}", kind)

    def constant(self, number):
        return self.new(f"x86.di.mov {number} : () -> {{}}")

    def binary(self, name, a, b):
        name = "imul" if name == "mul" else name
        return self.new(f"x86.rs.{name} {a[0]}, {b[0]} : ({a[1]}, {b[1]}) -> {{}}", a[1])

    def meaning_of_special(self, a, b, number):
        product = (a - (a >> 63 << 64)) * (b - (b >> 63 << 64))
        return (product >> 64) + product - a

    def special(self, a, b, number):
        n, rax, rdx, rsp = next(self.numbers), self.pins[0], self.pins[3], "!x86.reg64<rsp>"
        top = self.new("x86.get_register : {}", rsp)
        top = self.new(f"x86.s.push {top[0]}, {a[0]} : ({rsp}, {a[1]}) -> {{}}", rsp)
        a = self.move(a, rax)
        self.lines.append(
            f"%h{n}, %l{n} = x86.s.imul {b[0]}, {a[0]} : ({b[1]}, {rax}) -> ({rdx}, {rax})"
        )
        total = self.binary("add", (f"%h{n}", rdx), (f"%l{n}", rax))
        self.lines.append(f"%s{n}, %p{n} = x86.d.pop {top[0]} : ({rsp}) -> ({rsp}, {self.free})")
        return self.binary("sub", total, (f"%p{n}", self.free))

    def fall(self, target):
        self.lines.append(f"x86.fallthrough {target}")

    def branch_if_below(self, a, b, target, otherwise):
        text = f"x86.ss.cmp {a[0]}, {b[0]} : ({a[1]}, {b[1]}) -> {{}}"
        flags = self.new(text, "!x86.rflags<rflags>")
        self.lines.append(f"x86.c.jb {flags[0]} : {flags[1]}, {target}, ^{otherwise}()")

    def leave(self, value):
        self.lines.append("x86_func.ret")
