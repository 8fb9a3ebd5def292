"""Seeded random Java methods that put the optimiser's checks, objects and inlining to the test.

Every method ends, and most throw for some input. `main` prints each result, or else the exception
with the frames of its trace, and then a digest of all that the method could have changed.
"""

import random
from pathlib import Path

PRELUDE = Path(__file__).with_name("Generated.java")
PARAMETERS = "int x, int y, int[] a, int[] b, Box p, Box q, Object[] things"
EDGES = (0, 1, -1, 2, 3, 5, 7, 8, 31, 32, 33, 255, 1000, 2**31 - 1, -(2**31))
EXCEPTIONS = (
    *("ArithmeticException", "NullPointerException", "ArrayIndexOutOfBoundsException"),
    *("ClassCastException", "Oops", "RuntimeException", "RuntimeException"),
)

# Each hole names the kind of text that fills it. The first rows of a kind have no deeper hole.
FORMS = {
    "array": ["a", "a", "b", "c"],
    "box": ["p", "p", "q", "r"],
    "variable": ["x", "y", "z"],
    "arithmetic": ["+", "+", "-", "*", "&", "|", "^", "<<", ">>", ">>>"],
    "order": ["<", "<=", ">", ">=", "==", "!="],
    "index": [
        *["{counter}"] * 5,
        *("{counter} + 1", "{counter} - 1", "{small}", "{variable} & 3", "{variable}"),
        *("{array}.length - 1 - {counter}", "({int} >>> 1) % {array}.length", "{counter} >> 1"),
    ],
    "int": [
        *("{variable}", "{variable}", "{counter}", "{edge}", "{small}", "{array}[{index}]"),
        *["({int} {arithmetic} {int})"] * 5,
        *("{array}[{index}]", "{array}[{index}]", "{array}.length", "{box}.i", "{box}.b", "total"),
        *("({int} / {int})", "({int} % {int})", "({int} / {divisor})", "({int} % {divisor})"),
        *(
            "({test} ? {int} : {int})",
            "(byte) {int}",
            "(char) {int}",
            "(int) {long}",
            "(int) {real}",
        ),
        *("{box}.get({int})", "at({array}, {index})", "risky({int})", "guarded({box}, {int})"),
        *("Math.min({int}, {int})", "Math.abs({int})", "Integer.rotateLeft({int}, {int})"),
        *(
            "Integer.bitCount({int})",
            "Long.numberOfLeadingZeros({long})",
            "Long.compare({long}, {long})",
        ),
        *("twice(v -> v * k + 1, {int})", "twice({box}::get, {int})", "new Wide({int}).get({int})"),
        *("{box}.next.i", "{box}.cells[{index}]", "((Box) things[{small} & 3]).i", "Late.value"),
        *("(new int[] {{{int}, {int}}})[{small} & 1]", "shared"),
    ],
    "long": [
        *(
            "w",
            "w",
            "(long) {variable}",
            "Long.MIN_VALUE",
            "{box}.l",
            "({long} {arithmetic} {long})",
        ),
        *("({long} / {int})", "({long} % {divisor})", "(long) {real}", "({int} * 1000000007L)"),
    ],
    "real": [
        *("d", "0.5", "(double) {variable}", "({real} * {real})", "({real} / {int})"),
        *("(float) ({real} - {long})", "({real} % 3)", "Math.sqrt({real})"),
    ],
    "test": [
        *("{variable} {order} {small}", "{box} == null", "{box} != {box}", "{box} instanceof Wide"),
        *(
            "{int} {order} {int}",
            "{int} {order} {int}",
            "{long} {order} {long}",
            "{real} {order} {real}",
        ),
        *("({test} && {test})", "({test} || !({test}))", "things[{small} & 3] instanceof Box"),
    ],
    "statement": [
        *("{variable} = {int};", "{variable} += {int};", "z ^= {int};", "z += {array}[{index}];"),
        *("{array}[{index}] = {int};", "{array}[{index}] += {int};", "w += {long};", "d = {real};"),
        *("{box}.i = {int};", "{box}.b += {int};", "{box}.l = {long};", "total += {int};"),
        *("r = {test} ? new Box({int}) : {box};", "r = new Deep({int});", "r.next = {box};"),
        *(
            "c = {array};",
            "c = new int[{int} % 9];",
            "things[{small} & 3] = {box};",
            "shared = {int};",
        ),
        *(
            "if ({test}) throw new Oops({int});",
            "if ({test}) return {int};",
            "if ({test}) {leave};",
        ),
        *["if ({test}) {{\n{block}}} else {{\n{block}}}", "{loop}", "{loop}", "{attempt}"] * 2,
        "try {{\n{block}}} finally {{\n{variable} += {int};\n}}",
        "synchronized ({box}) {{\n{block}}}",
        "switch ({int} & 7) {{\ncase 0: {block}case 1: case 2: {block}break;\ncase 5: {block}}}",
    ],
}
LEAVES = {"index": 10, "int": 6, "long": 4, "real": 3, "test": 4, "statement": 19}
LOOPS = (
    "for (int {i} = 0; {i} < {array}.length; {i}++)",
    "for (int {i} = 0; {i} < {array}.length; {i}++)",
    "for (int {i} = {array}.length - 1; {i} >= 0; {i}--)",
    "for (int {i} = 1; {i} <= {array}.length; {i} += 2)",
    "for (int {i} = 0, n{i} = {variable} % 17; {i} < n{i}; {i}++)",
    "for (int {i} = {variable} % 5, n{i} = {variable} % 11; {i} <= n{i}; {i}++)",
    "for (int {i} = {variable} % 13; {i} > {small} - 4; {i} -= 2)",
    "for (int {i} = Integer.MAX_VALUE - 2; {i} > 0; {i}++)",
)


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.counters = []
        self.depth = 0
        self.statements = 0
        self.names = 0

    def __getitem__(self, kind):
        if kind not in FORMS:
            return getattr(self, kind)()
        is_spent = self.depth > 4 or (kind == "statement" and self.statements <= 0)
        forms = FORMS[kind][: LEAVES.get(kind)] if is_spent else FORMS[kind]
        outer = self.depth
        self.depth = 1 if kind == "statement" else outer + 1
        text = self.random.choice(forms).format_map(self)
        self.depth = outer
        return text

    def edge(self):
        return f"({self.random.choice(EDGES)})"

    def divisor(self):
        return f"({self.random.choice(EDGES[1:])})"

    def small(self):
        return self.random.randrange(6)

    def counter(self):
        return self.random.choice(self.counters[-2:] or ["1"])

    def leave(self):
        return self.random.choice(["break", "continue"]) if self.counters else "z++"

    def block(self):
        count = self.random.randint(1, 3)
        self.statements -= count
        return "".join(f"{self['statement']}\n" for _ in range(count))

    def loop(self):
        self.names += 1
        name = f"i{self.names}"
        head = self.random.choice(LOOPS).replace("{i}", name).format_map(self)
        self.counters.append(name)
        body = self.block()
        self.counters.pop()
        return f"{head} {{\n{body}}}"

    def attempt(self):
        self.names += 1
        head = f"catch ({self.random.choice(EXCEPTIONS)} e{self.names})"
        return f"try {{\n{self.block()}}} {head} {{\n{self.block()}}}"

    def method(self, name):
        self.statements = 9
        body = "\n".join(
            self.random.choice([self.loop, self.attempt, self.block])() for _ in range(2)
        )
        return (
            f"static long {name}({PARAMETERS}) {{\n"
            "final int k = y; int z = 0; long w = x; double d = y;\n"
            "int[] c = b; Box r = new Box(x);\n"
            f"{body}\nreturn x + 3 * y + 5 * z + w + (long) d + r.i;\n}}\n"
        )


def program(seed, count):
    """The source of the class `Generated`, with `count` random methods."""
    methods = [Generator(f"{seed}/{number}").method(f"m{number}") for number in range(count)]
    cases = "".join(f"case {n}: return m{n}(x, y, a, b, p, q, things);\n" for n in range(count))
    return (
        f"{PRELUDE.read_text().rstrip().removesuffix('}')}static final int METHODS = {count};\n"
        f"static long call(int method, {PARAMETERS}) {{\n"
        f"switch (method) {{\n{cases}}}\nreturn 0;\n}}\n{''.join(methods)}}}\n"
    )
