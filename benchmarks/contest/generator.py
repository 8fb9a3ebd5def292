"""Random SysY programs, the same for the same seed, that are free of undefined behaviour.

- Every variable is initialised, and integer arithmetic wraps, as SysY says.
- A subscript is affine in loop counters whose ranges are known, or is reduced into its row.
- A divisor is neither 0 nor -1. Floats stay within 1,000, so they convert to integers.
- A call with effects is a statement of its own, so no order of evaluation matters.
- Only its own loop changes a counter, and each statement has a budget of steps.

The shapes are those that optimisers get wrong: loops that count either way, by strides, to
bounds that are unknown or next to the limits of `int`; early exits; arrays that alias.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from random import Random

INT_MAX = 2**31 - 1
ROW = 24
"""The length of every dimension."""

_CONSTANTS = (0, 1, 1, 2, 2, 3, 4, 5, 7, 8, 10, 16, 31, 60, 255, 256, 1000, 4096, 65535, 998244353)
_COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
_LIBRARY = f"""\
int row(int x) {{ x = x % {ROW}; if (x < 0) return x + {ROW}; return x; }}
float clamp(float x) {{ if (x > 1000.0) return 1000.0; if (x < -1000.0) return -1000.0; return x; }}
"""


@dataclass(frozen=True)
class Counter:
    """A read-only integer with a known range."""

    name: str
    low: int
    high: int


@dataclass(frozen=True)
class Array:
    name: str
    rank: int


@dataclass(frozen=True)
class Function:
    name: str
    integers: int
    arrays: tuple[int, ...]
    is_pure: bool
    steps: int
    is_recursive: bool


@dataclass(frozen=True)
class Scope:
    variables: tuple[str, ...] = ()
    inputs: tuple[str, ...] = ()
    """Integers that may be read but not written."""
    floats: tuple[str, ...] = ()
    counters: tuple[Counter, ...] = ()
    arrays: tuple[Array, ...] = ()
    is_pure: bool = False
    steps: int = 0
    """How many times the statements here may still be repeated."""
    depth: int = 0
    next_iteration: str | None = None
    """What must precede a `continue`; None outside loops."""


@dataclass
class _Generator:
    random: Random
    lines: list[str] = field(default_factory=list)
    functions: list[Function] = field(default_factory=list)
    indent: int = 0
    names: int = 0

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def fresh(self, prefix: str) -> str:
        self.names += 1
        return f"{prefix}{self.names}"

    def say(self, line: str) -> None:
        self.lines.append("  " * self.indent + line)

    @contextmanager
    def braces(self, heading: str) -> Iterator[None]:
        self.say(f"{heading} {{")
        self.indent += 1
        yield
        self.indent -= 1
        self.say("}")

    # Expressions

    def constant(self) -> str:
        value = INT_MAX if self.chance(0.03) else self.random.choice(_CONSTANTS)
        return f"(-{value})" if self.chance(0.2) else str(value)

    def subscript(self, scope: Scope) -> str:
        small = [c for c in scope.counters if c.high - c.low < ROW]
        if small and self.chance(0.8):
            terms, low, high = [], 0, 0
            for counter in self.random.choices(small[-3:], k=self.random.choice((1, 1, 1, 2))):
                factor = self.random.choice((1, 1, 1, 1, 1, -1, 2, 3))
                least, most = sorted((factor * counter.low, factor * counter.high))
                if high + most - low - least < ROW and abs(most) < INT_MAX - 4 * ROW:
                    terms.append(counter.name if factor == 1 else f"{counter.name} * {factor}")
                    low, high = low + least, high + most
            if terms and abs(high) < INT_MAX - ROW:
                fits = low >= 0 and high < ROW and self.chance(0.6)
                offset = 0 if fits else self.random.randint(-low, ROW - 1 - high)
                return " + ".join([*terms, str(offset)] if offset else terms)
        if self.chance(0.5):
            return str(self.random.randrange(4 if self.chance(0.7) else ROW))
        return f"row({self.scalar(scope)})"

    def element(self, scope: Scope) -> str:
        array = self.random.choice(scope.arrays)
        return array.name + "".join(f"[{self.subscript(scope)}]" for _ in range(array.rank))

    def scalar(self, scope: Scope) -> str:
        counters = [counter.name for counter in scope.counters]
        return self.random.choice([*scope.variables, *scope.inputs, *counters, *counters])

    def integer(self, scope: Scope, depth: int = 2) -> str:
        if depth == 0 or self.chance(0.2):
            leaves = (self.scalar, self.element, lambda _: self.constant())
            return self.random.choices(leaves, (5, 3, 2))[0](scope)
        left, right = self.integer(scope, depth - 1), self.integer(scope, depth - 1)
        match self.random.choices(range(6), (10, 3, 4, 1, 1, 1))[0]:
            case 0:
                return f"({left} {self.random.choice('++-*')} {right})"
            case 1:
                return f"({left} * {self.constant()})"
            case 2:
                divisor = self.random.choice(_CONSTANTS[3:]) * self.random.choice((1, 1, 1, -1))
                return f"({left} {self.random.choice('/%')} {divisor})"
            case 3:
                return f"({left} {self.random.choice('/%')} ({right} % 9 + 10))"
            case 4:
                return f"({self.condition(scope, 0)})"
        return self.call(scope, only_pure=True) or f"(-{left})"

    def real(self, scope: Scope, depth: int = 2) -> str:
        if depth == 0:
            literal = f"{self.random.uniform(0, 9):.3f}"
            converted = f"(1.0 * ({self.scalar(scope)} % 1000))"
            return self.random.choice([*scope.floats, literal, converted])
        left = self.real(scope, depth - 1)
        if self.chance(0.2):
            return f"({left} / {self.random.choice(('2.0', '3.0', '0.25', '7'))})"
        return f"({left} {self.random.choice('+-*')} {self.real(scope, depth - 1)})"

    def condition(self, scope: Scope, depth: int = 1) -> str:
        if depth and self.chance(0.3):
            left, right = self.condition(scope, depth - 1), self.condition(scope, depth - 1)
            return f"{left} {self.random.choice(('&&', '||'))} {right}"
        compare = self.random.choice(_COMPARISONS)
        match self.random.choices(range(6), (4, 4 if scope.counters else 0, 2, 2, 1, 1))[0]:
            case 0:
                return f"{self.integer(scope, depth)} {compare} {self.integer(scope, 0)}"
            case 1:
                counter = self.random.choice(scope.counters)
                limit = str(self.random.randint(counter.low, counter.high))
                other = self.random.choice([limit, limit, self.random.choice(scope.counters).name])
                return f"{counter.name} {compare} {other}"
            case 2:
                return f"{self.integer(scope, 0)} % 2 {compare} {self.random.randint(0, 1)}"
            case 3:
                return f"{self.random.choice(scope.inputs)} {compare} {self.constant()}"
            case 4:
                return f"{self.real(scope, 0)} {compare} {self.real(scope, 1)}"
        return f"!{self.scalar(scope)}"

    def call(self, scope: Scope, *, only_pure: bool) -> str | None:
        callees = [
            f for f in self.functions if f.steps <= scope.steps and (f.is_pure or not only_pure)
        ]
        if not callees:
            return None
        callee = self.random.choice(callees)
        arguments = [self.integer(scope, 0) for _ in range(callee.integers)]
        if callee.is_recursive:
            arguments[0] = f"{arguments[0]} % 6"
        for rank in callee.arrays:
            array = self.random.choice([a for a in scope.arrays if a.rank >= rank])
            rows = (f"[{self.subscript(scope)}]" for _ in range(array.rank - rank))
            arguments.append(array.name + "".join(rows))
        return f"{callee.name}({', '.join(arguments)})"

    # Statements

    def block(self, scope: Scope, length: int) -> Scope:
        for _ in range(length):
            if self.chance(0.1):
                name = self.fresh("v")
                self.say(f"int {name} = {self.integer(scope)};")
                scope = replace(scope, variables=(*scope.variables, name))
            self.statement(scope)
        return scope

    def statement(self, scope: Scope) -> None:
        may_nest, has_effects = scope.depth < 4, not scope.is_pure
        weights = {
            self.assignment: 7,
            self.store: 6 * has_effects,
            self.float_assignment: bool(scope.floats),
            self.call_statement: 2,
            self.branch: 3 * may_nest,
            self.loop: (8 - 1.5 * scope.depth) * (may_nest and scope.steps > 3),
            self.stream: 3 * (may_nest and has_effects and scope.steps > ROW),
            self.sweep: 1 * (may_nest and has_effects and scope.steps > ROW * ROW),
            self.jump: 1.5 * (scope.next_iteration is not None),
            self.output: 0.4 * (has_effects and scope.steps > 50),
        }
        self.random.choices(list(weights), list(weights.values()))[0](scope)

    def assignment(self, scope: Scope) -> None:
        name = self.random.choice(scope.variables)
        value = self.integer(scope, self.random.choice((0, 0, 1, 2, 3)))
        forms = (
            "{1}",
            "{0} + {1}",
            "{0} + {1}",
            "{0} - {1}",
            "({0} + {1}) % 1009",
            "{0} * 3 + {1}",
        )
        self.say(f"{name} = {self.random.choice(forms).format(name, value)};")

    def store(self, scope: Scope) -> None:
        place, value = self.element(scope), self.integer(scope, self.random.randrange(3))
        self.say(f"{place} = {place} + {value};" if self.chance(0.5) else f"{place} = {value};")

    def float_assignment(self, scope: Scope) -> None:
        name = self.random.choice(scope.floats)
        if self.chance(0.3):
            self.say(f"{self.random.choice(scope.variables)} = {name};")
        elif self.chance(0.5):
            self.say(f"{name} = {name} * 0.5 + {self.real(scope, 0)} * 0.25;")
        else:
            self.say(f"{name} = clamp({self.real(scope)});")

    def call_statement(self, scope: Scope) -> None:
        if call := self.call(scope, only_pure=scope.is_pure):
            self.say(f"{self.random.choice(scope.variables)} = {call};")

    def output(self, scope: Scope) -> None:
        self.say(f"putint({self.integer(scope, 1)}); putch(32);")

    def branch(self, scope: Scope) -> None:
        inner = replace(scope, depth=scope.depth + 1)
        if self.chance(0.1):
            divisor, name = self.scalar(scope), self.random.choice(scope.variables)
            self.say(f"if ({divisor} > 0) {name} = {name} + {self.scalar(scope)} / {divisor};")
            return
        with self.braces(f"if ({self.condition(scope)})"):
            self.block(inner, self.random.randint(1, 2))
        if self.chance(0.4):
            with self.braces("else"):
                self.block(inner, self.random.randint(1, 2))

    def jump(self, scope: Scope) -> None:
        ways = ["break;", f"{scope.next_iteration} continue;", f"return {self.scalar(scope)};"]
        way = self.random.choices(ways, (3, 3, 1))[0]
        self.say(f"if ({self.condition(scope)}) {{ {way} }}")

    def bound(self, scope: Scope) -> Counter:
        """An expression for a loop's upper bound, with its range."""
        outer = [c for c in scope.counters if c.low >= 0 and c.high < ROW]
        if outer and self.chance(0.25):
            return self.random.choice(outer)
        if self.chance(0.55):
            value = self.random.choice((1, 2, 3, 4, 5, 8, 13, 16, 20, 22, 23, 64, 101))
            return Counter(str(value), value, value)
        if self.chance(0.5):
            return Counter("size", 0, ROW - 2)
        return Counter(f"{self.scalar(scope)} % {ROW - 2}", 3 - ROW, ROW - 3)

    def loop(self, scope: Scope) -> None:
        name, bound = self.fresh("i"), self.bound(scope)
        first, stride = self.random.choice((0, 0, 0, 1, 2)), self.random.choice((1, 1, 1, 1, 2, 3))
        # Counters next to either limit of `int`, where a rewritten exit test could wrap.
        shift = self.random.choices((0, INT_MAX - stride - bound.high, ROW - INT_MAX), (16, 1, 1))[
            0
        ]
        shift = min(shift, INT_MAX - stride - first)
        start, end = str(first + shift), f"{bound.name} + {shift}" if shift else bound.name
        if "%" in end or self.chance(0.1):
            self.say(f"int {name}_end = {end};")
            end = f"{name}_end"
        counter = Counter(name, first + shift, max(bound.high, first) + shift)
        if self.chance(0.7):
            test = f"{name} {self.random.choice(('<', '<', '<='))} {end}"
            if stride == 1 and bound.low >= first and self.chance(0.3):
                test = f"{name} != {end}"
            advance = f"{name} = {name} + {stride};"
        else:
            test = f"{name} {self.random.choice(('>', '>='))} {start}"
            start, advance = end, f"{name} = {name} - {stride};"
        if self.chance(0.1):
            test += f" && ({self.condition(scope, 0)})"
        inner = replace(
            scope,
            counters=(*scope.counters, counter),
            steps=scope.steps // (counter.high - counter.low + 1),
            depth=scope.depth + 1,
            next_iteration=advance,
        )
        self.say(f"int {name} = {start};")
        with self.braces(f"while ({test})"):
            self.block(inner, self.random.choice((1, 1, 1, 2, 2, 3, 4)))
            self.say(advance)
        if self.chance(0.3):
            total = self.random.choice(scope.variables)
            self.say(f"{total} = {total} + {name};")

    def stream(self, scope: Scope) -> None:
        """A loop that a vectoriser wants, over rows that may overlap by any distance."""
        name, choice = self.fresh("i"), self.random.choice
        total = choice(scope.variables)
        rows = [
            array.name + f"[{self.subscript(replace(scope, variables=()))}]" * (array.rank - 1)
            for array in self.random.choices(scope.arrays, k=3)
        ]
        places = [f"{choice(rows)}[{name} + {choice((0, 0, 0, 1, 2, 4))}]" for _ in range(4)]

        def value(depth: int) -> str:
            if not depth:
                fixed = (choice(scope.inputs), self.constant(), f"{rows[0]}[{choice((0, 9, 23))}]")
                return choice([*places, *places, name, *fixed])
            if self.chance(0.25):
                return f"({value(depth - 1)} {choice('/%')} {choice(_CONSTANTS[3:])})"
            return f"({value(depth - 1)} {choice('++-*')} {value(self.random.randrange(depth))})"

        def test() -> str:
            return f"{value(self.random.randrange(2))} {choice(_COMPARISONS)} {value(0)}"

        real, rises = choice(scope.floats), self.chance(0.7)
        self.say(f"int {name} = {choice((0, 0, 1)) if rises else 'size - 3'};")
        limit = f"{choice(('<', '<='))} size - 3" if rises else f"{choice(('>', '>='))} 0"
        with self.braces(f"while ({name} {limit})"):
            for place in places[: choice((1, 1, 2))]:
                forms = (
                    f"{place} = {value(2)};",
                    f"{place} = {place} + {value(1)};",
                    f"{total} = {total} {choice('+-')} {value(1)};",
                    f"{real} = {real} + {place} % 100 * 0.37 / ({name} + 1.5);",
                    f"if ({test()}) {total} = {total} + {place};",
                    f"if ({place} {choice('<>')} {total}) {total} = {place};",
                    f"if ({place} < {value(0)} {choice(('&&', '||'))} {test()}) {place} = {name};",
                    f"if ({test()}) {place} = {value(0)}; else {place} = {place} - 1;",
                    f"if ({place} * 0.5 {choice(_COMPARISONS)} {name} / 3.0) {place} = 7;",
                )
                self.say(choice(forms))
            self.say(f"{name} = {name} {'+' if rises else '-'} 1;")
        self.say(f"{real} = clamp({real});")

    def sweep(self, scope: Scope) -> None:
        """A nest that walks down columns, with or without a dependence that forbids a swap."""
        row, column, choice = self.fresh("i"), self.fresh("j"), self.random.choice
        tables = [array.name for array in scope.arrays if array.rank == 2]

        def place() -> str:
            down, across = self.random.choices(("", " + 1", " - 1"), (6, 1, 1), k=2)
            return f"{choice(tables)}[{row}{down}][{column}{across}]"

        self.say(f"int {column} = 1;")
        with self.braces(f"while ({column} < {choice(('size', '20'))})"):
            self.say(f"int {row} = {choice((1, 2))};")
            with self.braces(f"while ({row} < {choice(('size', '23', column))})"):
                self.say(f"{place()} = {place()} * 3 + {place()} + {column} * 7 - {row};")
                self.say(f"{row} = {row} + {choice((1, 1, 2))};")
            self.say(f"{column} = {column} + 1;")

    # Definitions

    def initialiser(self) -> str:
        return f"{{{', '.join(self.constant() for _ in range(self.random.randrange(ROW)))}}}"

    def function(self, outer: Scope) -> None:
        integers = [self.fresh("p") for _ in range(self.random.choice((1, 2, 2, 3, 10)))]
        ranks = self.random.choices((1, 1, 2), k=self.random.randrange(3))
        arrays = [Array(self.fresh("a"), rank) for rank in ranks]
        is_pure, is_recursive = self.chance(0.3), self.chance(0.25)
        steps = self.random.choice((1, 30, 600))
        name, result = self.fresh("f"), self.fresh("v")
        scope = Scope(
            variables=(*integers[1:], result, *(() if is_pure else outer.variables)),
            inputs=(integers[0], *outer.inputs, *(outer.variables if is_pure else ())),
            floats=() if is_pure else outer.floats,
            arrays=(*arrays, *arrays, *outer.arrays),
            is_pure=is_pure,
            steps=steps,
        )
        parameters = [f"int {integer}" for integer in integers]
        parameters += [f"int {a.name}[]{f'[{ROW}]' * (a.rank - 1)}" for a in arrays]
        with self.braces(f"int {name}({', '.join(parameters)})"):
            self.say(f"int {result} = {self.constant()};")
            scope = self.block(scope, self.random.randint(1, 3))
            if is_recursive:
                arguments = [f"{integers[0]} - 1", *(self.integer(scope, 1) for _ in integers[1:])]
                again = f"{name}({', '.join([*arguments, *(a.name for a in arrays)])})"
                rest = self.random.choice(("", "", f" + {result}", " * 3"))
                self.say(f"if ({integers[0]} > 0) return {again}{rest};")
            self.say(f"return {result} + {self.integer(scope)};")
        steps *= 6 if is_recursive else 1
        self.functions.append(
            Function(name, len(integers), (*ranks,), is_pure, steps, is_recursive)
        )

    def kernel(self, outer: Scope) -> str:
        """A function without parameters, with locals of every kind, all of which it prints."""
        name, array, real = self.fresh("kernel"), Array(self.fresh("a"), 1), self.fresh("x")
        integers = [self.fresh("v") for _ in range(3)]
        scope = replace(
            outer,
            variables=(*integers, *integers, *outer.variables),
            floats=(real, *outer.floats),
            arrays=(array, *outer.arrays),
            steps=10_000,
        )
        with self.braces(f"int {name}()"):
            self.say(f"int {', '.join(f'{v} = {self.integer(outer, 0)}' for v in integers)};")
            self.say(f"int {array.name}[{ROW}] = {self.initialiser()};")
            self.say(f"float {real} = {self.real(outer, 0)};")
            self.block(scope, self.random.randint(2, 4))
            self.say(f"putarray({ROW}, {array.name}); putfloat({real}); putch(10);")
            self.say(f"return {' * 31 + '.join(integers)};")
        return name

    def program(self) -> str:
        arrays = (Array("vector", 1), Array("table", 2), Array("matrix", 2))
        scope = Scope(("g0", "g1"), ("size", "n0", "n1"), ("gx",), arrays=arrays)
        self.say(f"int g0 = {self.constant()}, g1, size, n0, n1;\nfloat gx = 1.5;")
        for array in arrays:
            self.say(f"int {array.name}{f'[{ROW}]' * array.rank} = {self.initialiser()};")
        self.say(_LIBRARY)
        for _ in range(self.random.randint(1, 3)):
            self.function(scope)
        kernels = [self.kernel(scope) for _ in range(2)]
        with self.braces("int main()"):
            self.say("int rounds = getint();")
            with self.braces("while (rounds > 0)"):
                self.say("size = getint(); n0 = getint(); n1 = getint(); rounds = rounds - 1;")
                for kernel in kernels:
                    self.say(f"putint({kernel}()); putch(10);")
            self.say("putint(g0); putch(32); putint(g1); putch(32); putfloat(gx); putch(10);")
            self.say(f"putarray({ROW}, vector);")
            with self.braces(f"while (rounds < {ROW})"):
                self.say(f"putarray({ROW}, table[rounds]); putarray({ROW}, matrix[rounds]);")
                self.say("rounds = rounds + 1;")
            self.say("return row(g0);")
        return "\n".join([*self.lines, ""])


def generate(seed: int) -> tuple[str, str]:
    """A program and its input."""
    random = Random(seed)
    source = _Generator(random).program()
    numbers = (0, 1, -1, 2, 7, -13, 100, 12345, INT_MAX, -INT_MAX - 1)
    sizes = [random.randrange(ROW - 1), 0, 1, ROW - 2]
    rounds = [f"{size} {random.choice(numbers)} {random.choice(numbers)}" for size in sizes]
    return source, "\n".join([str(len(rounds)), *rounds, ""])
