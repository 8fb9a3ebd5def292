"""Random C++ whose loops, stores and destructors are cut short by exceptions."""

import random

PRELUDE = """
extern "C" int printf(const char *, ...);
static unsigned long trace;
static unsigned total, cells[16];
volatile unsigned mask = 7;
struct Guard { unsigned &x; unsigned step; ~Guard() { trace = trace * 31 + x; x += step; } };
struct Two { unsigned long a, b; };
__attribute__((noinline)) static unsigned opaque(unsigned x) {
  if ((x & mask) == 3) throw x;
  if ((x & mask) == 5 && x % 3 == 0) throw (long)x;
  return x * 5 + 1;
}
__attribute__((noinline)) static unsigned pure(unsigned x) { return x * x + 3; }
static unsigned checked(unsigned x) { if (x % 11 == 0) throw x + 1; return x ^ 9; }
static Two two(unsigned x) { return {opaque(x), x}; }
"""


class _Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.callees = []

    def place(self):
        index = self.random.choice("abc")
        return self.random.choice(
            ["a", "b", "c", "a", "b", "total", "*p", f"cells[{index} % 16]", f"own[{index} % 4]"]
        )

    def value(self):
        first, second = self.place(), self.place()
        return self.random.choice(
            [
                first,
                f"{first} + {second}",
                f"{first} * 3 ^ {second}",
                f"{self.random.randrange(40)}u",
            ]
        )

    def call(self):
        calls = [f"{name}({self.value()})" for name in ("opaque", "opaque", "checked", "pure")]
        calls += [f"two({self.value()}).a"]
        calls += [f"{name}({self.value()}, &{self.place()})" for name in self.callees[-3:]]
        return self.random.choice(calls)

    def block(self, depth):
        return (
            "{ " + " ".join(self.statement(depth) for _ in range(self.random.randint(1, 3))) + " }"
        )

    def statement(self, depth):
        choose, place = self.random.choice, self.place()
        kind = self.random.randrange(9 if depth else 3)
        if kind == 0:
            return f"{place} += {self.value()};"
        if kind < 3:
            return f"{{ unsigned r = {self.call()}; {place} {choose(['=', '+='])} r; }}"
        body = self.block(depth - 1)
        if kind == 3:
            return f"if (({self.value()}) & 1) {body} else ++{place};"
        if kind < 6:
            bound = choose(["2", "4", "20", "n % 6"])
            header = f"for (unsigned i = 0; i < {bound}; i++)"
            return f"{header} {{ {place} += i; {body} cells[i % 16]++; }}"
        if kind == 6:
            return f"{{ Guard guard{{{place}, {self.random.randrange(9)}}}; {body} }}"
        ending = choose(["", "", "if (a & 1) throw;", "if (b & 2) return c;", self.block(0)])
        caught = choose(["unsigned e", "unsigned e", "long e", "..."])
        used = "1" if caught == "..." else "e"
        return f"try {body} catch ({caught}) {{ {place} += {used}; {ending} }}"

    def function(self, name):
        start = "unsigned a = n, b = 1, c = *p, own[4] = {1, 2, 3, n};"
        body = f"{start} {self.block(3)} {self.block(2)} return a + b * 3 + c * 5 + own[n % 4];"
        self.callees.append(name)
        return f"static unsigned {name}(unsigned n, unsigned *p) {{ {body} }}"


def random_program(seed, functions=6):
    writer = _Writer(seed)
    definitions = [writer.function(f"f{number}") for number in range(functions)]
    runs = " ".join(
        f"try {{ sum += {name}(n, &sum); }} catch (...) {{ sum++; }}" for name in writer.callees
    )
    report = 'printf("%u %u %lu %u\\n", sum, total, trace, cells[n % 16]);'
    loop = f"for (unsigned n = 0; n < 24; n++) {{ {runs} {report} }}"
    main = f"int main() {{ unsigned sum = 0; {loop} }}"
    return "\n".join([PRELUDE, *definitions, main])
