"""Seeded random modules of `llvm` ops: any CFG, irreducible ones too, with memory and calls."""

import random

WIDTHS = (8, 32, 32, 64)
BINARY = ("add", "add", "sub", "mul", "and", "or", "xor", "shl", "lshr", "ashr")
DIVISIONS = ("sdiv", "srem", "udiv", "urem")
PREDICATES = ("eq", "ne", "eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge")
VARIABLES = 3
WORDS = 4
POINTERS = "!llvm.ptr, !llvm.ptr"


def interesting(rng, width):
    half = 1 << (width - 1)
    power = 1 << rng.randrange(width)
    small = rng.randint(-4, 9)
    number = rng.choice((0, 1, -1, 2, small, small, power, power - 1, half - rng.randrange(3)))
    return (number + half) % (2 * half) - half


class _Function:
    def __init__(self, rng, width, callees):
        self.rng, self.width, self.callees = rng, width, callees
        self.type = f"i{width}"
        self.lines, self.values, self.conditions = [], ["%a", "%b"], []
        self.pointers = ["%p", "%q"]

    def define(self, text):
        self.lines.append(f"  %v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def constant(self, number, type_=None):
        return self.define(
            f"llvm.mlir.constant({number} : {type_ or self.type}) : {type_ or self.type}"
        )

    def value(self):
        return self.rng.choice(self.values[-self.rng.choice((1, 2, 4, 99)) :])

    def operand(self, odds=0.5):
        if self.rng.random() < odds:
            return self.constant(interesting(self.rng, self.width))
        return self.value()

    def condition(self):
        rng = self.rng
        if self.conditions and rng.random() < 0.2:
            return rng.choice(self.conditions)
        if len(self.conditions) > 1 and rng.random() < 0.2:
            other = rng.choice([*self.conditions, self.constant(1, "i1")])
            text = f"llvm.{rng.choice(('and', 'or', 'xor'))} {self.conditions[-1]}, {other} : i1"
        else:
            left, right = self.operand(0.1), self.operand(0.6)
            if rng.random() < 0.2:
                test, mask = rng.choice(("and", "srem")), self.constant(rng.choice((1, 2, 4)))
                left = self.define(f"llvm.{test} {left}, {mask} : {self.type}")
                right = self.constant(rng.randint(-1, 2))
            text = f'llvm.icmp "{rng.choice(PREDICATES)}" {left}, {right} : {self.type}'
        self.conditions.append(self.define(text))
        return self.conditions[-1]

    def arithmetic(self):
        rng, type_ = self.rng, self.type
        kind = rng.random()
        if kind < 0.75:
            name = rng.choice(BINARY if kind < 0.62 else DIVISIONS)
            left, right = self.operand(0.1), self.operand(0.9 if name in DIVISIONS else 0.5)
            if "sh" in name:
                right = self.constant(rng.choice((1, 2, 2, self.width - 2, self.width - 1)))
            exact = name in ("add", "sub", "mul", "shl") and rng.random() < 0.1
            text = f"llvm.{name} {left}, {right}{' overflow<nsw>' * exact} : {type_}"
        elif kind < 0.87:
            text = (
                f"llvm.select {self.condition()}, {self.operand()}, {self.operand()} : i1, {type_}"
            )
        else:
            narrow = f"i{rng.choice((1, self.width // 2))}"
            small = (
                self.condition()
                if narrow == "i1"
                else self.define(f"llvm.trunc {self.value()} : {type_} to {narrow}")
            )
            text = f"llvm.{rng.choice(('sext', 'zext'))} {small} : {narrow} to {type_}"
        self.values.append(self.define(text))

    def address(self):
        base = self.rng.choice(self.pointers)
        if self.rng.random() < 0.8:
            index, types = self.rng.randrange(WORDS), "!llvm.ptr"
        else:
            index = self.define(f"llvm.and {self.value()}, {self.constant(1)} : {self.type}")
            index = self.define(
                f"llvm.add {index}, {self.constant(self.rng.randrange(3))} : {self.type}"
            )
            types = f"!llvm.ptr, {self.type}"
        return self.define(
            f"llvm.getelementptr {base}[{index}] : ({types}) -> !llvm.ptr, {self.type}"
        )

    def memory(self):
        rng, type_ = self.rng, self.type
        kind, size = rng.random(), self.width // 8
        if kind < 0.4:
            self.values.append(self.define(f"llvm.load {self.address()} : !llvm.ptr -> {type_}"))
        elif kind < 0.75:
            self.lines.append(
                f"  llvm.store {self.operand(0.2)}, {self.address()} : {type_}, !llvm.ptr"
            )
        elif kind < 0.8:
            length = rng.randint(1, WORDS) * size
            self.lines.append(f"  ext.memclear {rng.choice(self.pointers)}, {length} align 1")
        elif kind < 0.85:
            first, second = rng.choices(self.pointers, k=2)
            self.lines.append(
                f"  ext.memcpy {first}, {second}, {rng.randint(1, WORDS) * size} align 1"
            )
        elif kind < 0.9 or not self.callees:
            self.lines.append(f"  llvm.call @print({self.value()}) : ({type_}) -> ()")
        else:
            pointers = ", ".join(rng.choices(self.pointers, k=2))
            arguments = f"{self.operand()}, {self.operand()}, {pointers}"
            call = f"llvm.call @{rng.choice(self.callees)}({arguments})"
            self.values.append(self.define(f"{call} : ({type_}, {type_}, {POINTERS}) -> {type_}"))

    def body(self, count, memory_odds):
        for _ in range(count):
            (self.memory if self.rng.random() < memory_odds else self.arithmetic)()

    def start(self):
        one, array = self.constant(1, "i32"), f"!llvm.array<{WORDS} x {self.type}>"
        slot = self.define(f"llvm.alloca {one} x {array} : (i32) -> !llvm.ptr")
        self.lines.append(f"  ext.memclear {slot}, {WORDS * self.width // 8} align 1")
        self.pointers += [
            slot,
            self.define(f"llvm.mlir.addressof @g{self.rng.randrange(2)} : !llvm.ptr"),
        ]

    def blocks(self, count, memory_odds):
        """Each block takes the variables, and a count that ends the loops."""
        rng, type_ = self.rng, self.type
        types = ", ".join([type_] * (VARIABLES + 1))
        variables, fuel = (
            [self.operand() for _ in range(VARIABLES)],
            self.constant(rng.randint(1, 6)),
        )
        shared = list(self.values), list(self.conditions)

        def edge(target):
            passed = [each if rng.random() < 0.6 else self.operand(0.4) for each in variables]
            return f"^b{target}({', '.join([*passed, fuel])} : {types})"

        self.lines.append(f"  llvm.br {edge(0)}")
        for number in range(count):
            variables, fuel = [f"%x{number}v{i}" for i in range(VARIABLES)], f"%fuel{number}"
            self.lines.append(
                f"^b{number}({', '.join(f'{v}: {type_}' for v in [*variables, fuel])}):"
            )
            self.values, self.conditions = (
                shared[0] + rng.sample(variables, VARIABLES),
                list(shared[1]),
            )
            self.body(rng.choice((0, 0, 1, 3, 6)), memory_odds)
            if number == count - 1:
                break
            forward = [min(number + rng.choice((1, 1, 2, 3)), count - 1), number + 1]
            kind = rng.random()
            if kind < 0.25:
                self.lines.append(f"  llvm.br {edge(forward[0])}")
                continue
            if kind > 0.9:
                cases = ", ".join(
                    f"{n}: {edge(rng.choice(forward))}" for n in rng.sample(range(-2, 4), 3)
                )
                self.lines.append(
                    f"  ext.switch {self.value()} : {type_}, {edge(forward[0])} [{cases}]"
                )
                continue
            if kind < 0.5:
                fuel = self.define(f"llvm.add {fuel}, {self.constant(-1)} : {type_}")
                condition = self.define(f'llvm.icmp "sgt" {fuel}, {self.constant(0)} : {type_}')
                forward[0] = rng.randint(0, number)
            else:
                condition = self.condition()
            self.lines.append(f"  llvm.cond_br {condition}, {edge(forward[0])}, {edge(forward[1])}")

    def recur(self, name):
        """Call the function itself, at most three deep, and perhaps go on with the result."""
        rng, type_ = self.rng, self.type
        depth = self.define(f"llvm.and %b, {self.constant(3)} : {type_}")
        done = self.define(f'llvm.icmp "eq" {depth}, {self.constant(0)} : {type_}')
        self.lines.append(f"  llvm.cond_br {done}, ^end({self.value()} : {type_}), ^again\n^again:")
        less = self.define(f"llvm.add {depth}, {self.constant(-1)} : {type_}")
        arguments = ", ".join([self.operand(0.2), less, *rng.choices(self.pointers, k=2)])
        result = self.define(
            f"llvm.call @{name}({arguments}) : ({type_}, {type_}, {POINTERS}) -> {type_}"
        )
        if rng.random() < 0.7:
            result = self.define(
                f"llvm.{rng.choice(BINARY[:7])} {self.operand()}, {result} : {type_}"
            )
        self.lines.append(f"  llvm.br ^end({result} : {type_})\n^end(%result: {type_}):")
        return "%result"

    def text(self, name):
        result = self.values[-1]
        for other in self.rng.sample(self.values, 2):
            result = self.define(f"llvm.xor {result}, {other} : {self.type}")
        if self.rng.random() < 0.25:
            self.values.append(result)
            result = self.recur(name)
        head = "@f" if name == "f" else f"internal @{name}"
        parameters = f"%a: {self.type}, %b: {self.type}, %p: !llvm.ptr, %q: !llvm.ptr"
        lines = "\n".join(self.lines)
        end = f"llvm.return {result} : {self.type}"
        return f"llvm.func {head}({parameters}) -> {self.type} {{\n{lines}\n  {end}\n}}\n"


def random_module(seed):
    """Its text, and the width of its integers. `@f(a, b, p, q)` needs `WORDS` at each pointer."""
    rng = random.Random(seed)
    width = rng.choice(WIDTHS)
    text = f"llvm.func @print(i{width})\n"
    for name in ("g0", "g1"):
        words = [interesting(rng, width) for _ in range(WORDS)]
        value = f"dense<{words}> : tensor<{WORDS}xi{width}>"
        text += f"llvm.mlir.global internal @{name}({value}) : !llvm.array<{WORDS} x i{width}>\n"
    callees = []
    memory_odds = rng.choice((0, 0.2, 0.6))
    for name in ["h0", "h1", "f"][-1 if not memory_odds else -rng.randint(1, 3) :]:
        function = _Function(rng, width, list(callees))
        function.start()
        function.body(rng.randint(0, 10), memory_odds)
        if count := rng.choice((0, 3, 5, 9)):
            function.blocks(count, memory_odds)
        text += function.text(name)
        callees.append(name)
    return text, width
