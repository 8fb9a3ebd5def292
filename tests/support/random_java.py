"""Seeded random Java methods, with loops, arrays, calls and handlers.

Each method folds what it computes, and each exception that it meets, into one number. Loops are
bounded and calls go only to earlier methods, so every program ends.
"""

import random

_CONSTANTS = {
    "int": ("0", "1", "-1", "2", "3", "7", "31", "32", "255", "65536", "0x7fffffff", "0x80000000"),
    "long": (
        "0L",
        "1L",
        "-1L",
        "63L",
        "1000003L",
        "0xffffffffL",
        "Long.MAX_VALUE",
        "Long.MIN_VALUE",
    ),
    "float": ("0f", "-0f", "1.5f", "3e9f", "1e-40f", "Float.NaN"),
    "double": ("0.0", "-0.0", "0.1", "-2.5", "1e19", "Double.NaN", "Double.POSITIVE_INFINITY"),
}
_VARIABLES = {
    "int": ("i", "j", "k", "count", "box.number"),
    "long": ("p", "q", "total", "box.wide"),
    "float": ("f",),
    "double": ("d", "e", "box.real"),
}
_ARRAYS = {"int": ("ints", "bytes", "chars", "shorts"), "long": ("longs",), "double": ("doubles",)}
_CAUGHT = ("ArithmeticException", "IndexOutOfBoundsException", "NullPointerException", "Exception")

_PRELUDE = """
static int count; static long total; static long digest;
static class Box { int number; long wide; double real; Box next;
    int mix(int x) { return number += x; } }
static class Odd extends Box { int mix(int x) { return 100 / x + number; } }
static void note(long x) { digest = digest * 1000003 + x; }
static void note(double x) { note(Double.doubleToLongBits(x)); }
static void note(Throwable t) {
    note(t.getClass().getName().hashCode() + t.getStackTrace()[0].getLineNumber()); }
"""
_HEAD = """
static long m{number}(int i, int j, long p, double d, int[] ints, Box box) {{
int k = 5; long q = 9; float f = 2; double e = 3; Object any = box;
byte[] bytes = {{1, -2, 3, 4}}; char[] chars = new char[4]; short[] shorts = new short[5];
long[] longs = new long[4]; double[] doubles = new double[6];
"""
_TAIL = """
note(f); note(d); note(e); note(doubles[1]); note(longs[1] + bytes[1] + chars[1] + shorts[1]);
return i + 3L * j + 5L * k + p * 7 + q; }
"""
_CALL = """
for (int x : new int[] {{0, 3, -7, Integer.MAX_VALUE}}) {{
    Box box = x > 0 ? new Odd() : new Box(); box.next = new Box();
    int[] ints = {{x, 1, 2, 3, 4, 5}};
    try {{ note(m{number}(x, 2 - x, x * 77L, x / 2.0, ints, box)); }}
    catch (RuntimeException t) {{ note(t); }}
    note(box.number + box.wide + count + total + ints[0] + ints[3]); note(box.real); }}
System.out.println("m{number} " + digest); digest = count = 0; total = 0;
"""


class _Method:
    def __init__(self, rng, number):
        self.rng, self.number = rng, number
        self.counters, self.names = [], 0

    def pick(self, *choices):
        return self.rng.choice(choices)

    def index(self, depth):
        if self.counters and self.rng.random() < 0.5:
            return self.pick(*self.counters) + self.pick("", "", " + 1", " - 1")
        return f"{self.value('int', depth - 1)} & {self.pick(3, 3, 3, 3, 7)}"

    def place(self, kind, depth):
        if kind in _ARRAYS and depth > 0 and self.rng.random() < 0.35:
            return f"{self.pick(*_ARRAYS[kind])}[{self.index(depth)}]"
        return self.pick(*_VARIABLES[kind])

    def operator(self, kind):
        bitwise = ("&", "|", "^", "<<", ">>", ">>>") if kind in ("int", "long") else ()
        return self.pick("+", "+", "-", "-", "*", "*", "/", "%", *bitwise)

    def value(self, kind, depth):
        roll, below = self.rng.random(), depth - 1
        if depth <= 0 or roll < 0.2:
            counters = self.counters if kind == "int" else ()
            return self.pick(
                self.pick(*_CONSTANTS[kind]), *[self.place(kind, depth)] * 2, *counters
            )
        if roll < 0.6:
            return f"({self.value(kind, below)} {self.operator(kind)} {self.value(kind, below)})"
        if roll < 0.72:
            narrow = self.pick("", "(byte) ", "(char) ", "(short) ") if kind == "int" else ""
            return f"({kind}) {narrow}({self.value(self.pick(*_CONSTANTS), below)})"
        if roll < 0.8:
            return f"({self.test(below)} ? {self.value(kind, below)} : {self.value(kind, below)})"
        if roll < 0.87:
            return f"({self.place(kind, below)} {self.operator(kind)}= {self.value(kind, below)})"
        if roll < 0.91:
            return f"({self.place(kind, below)}{self.pick('++', '--')})"
        if roll < 0.95 or kind != "int":
            one, two = self.value(kind, below), self.value(kind, below)
            return self.pick(f"(- {one})", f"Math.abs({one})", f"Math.max({one}, {two})")
        return self.pick(f"box.mix({self.value(kind, below)})", "ints.length", "((Box) any).number")

    def test(self, depth):
        roll, kind = self.rng.random(), self.pick("int", *_CONSTANTS)
        if roll < 0.15 and depth > 0:
            return f"({self.test(depth - 1)} {self.pick('&&', '||')} !{self.test(depth - 1)})"
        if roll < 0.25:
            return self.pick("(any instanceof Odd)", "(box == null)", "(any != box)")
        comparison = self.pick("<", "<=", ">", ">=", "==", "!=")
        return f"({self.value(kind, depth)} {comparison} {self.value(kind, depth)})"

    def block(self, depth):
        return (
            "{\n" + "".join(self.statement(depth) + "\n" for _ in range(self.pick(1, 2, 3))) + "}"
        )

    def name(self):
        self.names += 1
        return f"n{self.names}"

    def loop(self, depth):
        n = self.name()
        header = self.pick(
            f"int {n} = 0; {n} < {self.pick(3, 4, 6, 'ints.length', '(j & 7)')}; {n}++",
            f"int {n} = {self.pick(3, 5)}; {n} >= 0; {n} -= {self.pick(1, 2)}",
            f"int {n} = Integer.MAX_VALUE - 4; {n} > 0; {n} += {self.pick(1, 3)}",
        )
        self.counters.append(n)
        body = self.block(depth - 1)
        self.counters.pop()
        return f"for ({header}) {body}"

    def attempt(self, depth):
        body, n = self.block(depth - 1), self.name()
        handler = f"catch ({self.pick(*_CAUGHT)} {n}) {{ note({n}); {self.block(depth - 2)} }}"
        cleanup = f" finally {self.block(0)}" if self.rng.random() < 0.3 else ""
        return f"try {body} {handler}{cleanup}"

    def statement(self, depth):
        roll, kind = self.rng.random(), self.pick("int", *_CONSTANTS)
        if depth <= 0 or roll < 0.3:
            return f"{self.place(kind, 2)} {self.operator(kind)}= {self.value(kind, 2)};"
        if roll < 0.42:
            return f"if {self.test(2)} {self.block(depth - 1)} else {self.block(depth - 2)}"
        if roll < 0.58:
            return self.loop(depth)
        if roll < 0.76:
            return self.attempt(depth)
        if roll < 0.81:
            keys = self.rng.sample(self.pick(range(8), range(-40, 40, 5)), self.pick(2, 6))
            cases = (f"case {key}: {self.statement(0)} {self.pick('break;', '')}" for key in keys)
            return f"switch ({self.value('int', 1)} % 16) {{ {' '.join(cases)} default: k++; }}"
        if roll < 0.88:
            exits = ("break;", "continue;") if self.counters else ()
            leave = self.pick("return q;", "throw new IllegalStateException();", *exits * 2)
            return f"if {self.test(1)} {leave}"
        if roll < 0.9:
            return f"synchronized (box) {self.block(depth - 1)}"
        if roll < 0.93 and self.number and not self.counters:
            return f"q += m{self.rng.randrange(min(self.number, 4))}(j, k, q, e, ints, box);"
        return self.pick(
            "box = box.next;",
            "any = ints;",
            "{ Box made = new Odd(); made.next = box; made.number = k; any = box = made; }",
            f"ints = new int[{self.value('int', 1)} % 9];",
        )

    def text(self):
        body = "\n".join(self.attempt(3) if n % 2 else self.statement(3) for n in range(4))
        return _HEAD.format(number=self.number) + body + _TAIL


def random_program(name, seed, methods):
    """The source of a class that prints one line for each of its methods."""
    rng = random.Random(seed)
    bodies = "".join(_Method(rng, number).text() for number in range(methods))
    tests = "".join(f"static void t{n}() {{ {_CALL.format(number=n)} }}\n" for n in range(methods))
    calls = " ".join(f"t{number}();" for number in range(methods))
    main = f"public static void main(String[] arguments) {{ {calls} }}"
    return f"public class {name} {{{_PRELUDE}{bodies}{tests}{main}}}\n"
