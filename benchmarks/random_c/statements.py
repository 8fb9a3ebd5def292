"""Expressions and statements over whatever places a function has to offer."""

from dataclasses import dataclass, field
from random import Random

INTEGERS = [f"{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64)]
NUMBERS = [*INTEGERS, "float", "double"]
_CONSTANTS = [0, 1, 2, 3, 5, 7, 8, 10, 31, 32, 48, 100, 127, 128, 255, 256, 4095, 65535, 2**31 - 1]
_COMPARISONS = ["<", "<=", "==", "!=", ">", ">="]


@dataclass(frozen=True)
class Place:
    """An lvalue. One of a floating type only ever holds a small whole number."""

    text: str
    type: str

    def read(self) -> str:
        return self.text if self.type in INTEGERS else f"(int){self.text}"

    def write(self, value: str) -> str:
        return f"{self.text} = {'' if self.type in INTEGERS else '(int16_t)'}({value});"


@dataclass(frozen=True)
class Scope:
    random: Random
    places: list[Place]
    values: list[str] = field(default_factory=list)
    """What can be read but not written."""
    exits: list[str] = field(default_factory=list)
    """Statements that leave early."""

    def leaf(self) -> str:
        if self.random.random() < 0.2:
            return str(self.random.choice(_CONSTANTS))
        return self.random.choice([*(place.read() for place in self.places), *self.values])

    def expression(self, depth: int = 2) -> str:
        pick = self.random.choice
        if depth == 0 or self.random.random() < 0.15:
            return self.leaf()
        bits = pick([32, 64])
        left, right = (self.expression(depth - 1) for _ in range(2))
        word, count = f"(uint{bits}_t)", self.random.randrange(bits)
        forms = [
            *(f"{word}{left} {operator} {word}{right}" for operator in "++--*&|^"),
            f"{word}{left} << {count}",
            f"({pick(['', 'u'])}int{bits}_t){left} >> {pick([count, f'({right} & 31)'])}",
            f"({pick(INTEGERS)}){left} {pick('/%')} {pick(_CONSTANTS[1:])}",
            f"(int16_t){left} * (int8_t){right} + {pick(_CONSTANTS[:-1])}",
            f"({pick(INTEGERS)}){left}",
            f"{self.condition(0)} ? {left} : {right}",
        ]
        return f"({pick(forms)})"

    def condition(self, depth: int = 1) -> str:
        pick = self.random.choice
        tested = f"({pick(INTEGERS)}){self.leaf()}" if self.random.random() < 0.7 else self.leaf()
        low, high = sorted(self.random.sample(range(-20, 140), 2))
        forms = [
            f"{tested} {pick(_COMPARISONS)} {self.expression(depth)}",
            f"{tested} & {1 << self.random.randrange(8)}",
            f"{tested} >= {low} && {tested} <= {high}",
            f"{tested} < {low} || {tested} > {high}",
            " || ".join(f"({tested} & 15) == {n}" for n in self.random.sample(range(16), 3)),
            " && ".join(f"{tested} != {n}" for n in self.random.sample(range(-3, 9), 3)),
            f"({tested} > {low}) & ({tested} < {high})",
        ]
        if depth:
            forms += [f"{self.condition(0)} {joint} {self.condition(0)}" for joint in ("&&", "||")]
            forms.append(f"__builtin_expect(!!{self.condition(0)}, {pick('01')})")
        return f"({pick(forms)})"

    def statements(self, most: int, depth: int = 1) -> str:
        return "\n".join(self._statement(depth) for _ in range(self.random.randint(1, most)))

    def _statement(self, depth: int) -> str:
        chance, place = self.random.random(), self.random.choice(self.places)
        if depth and chance < 0.2:
            first, second = (self.statements(2, depth - 1) for _ in range(2))
            shared = self._statement(0) if chance < 0.06 else ""
            otherwise = f" else {{\n{second}\n{shared}\n}}" if chance < 0.12 else ""
            return f"if {self.condition()} {{\n{first}\n{shared}\n}}{otherwise}"
        if depth and chance < 0.26:
            return self._switch()
        if self.exits and 0.26 <= chance < 0.32:
            return f"if {self.condition()} {self.random.choice(self.exits)}"
        if chance < 0.6:
            operator = self.random.choice("++-^|")
            return place.write(f"(uint64_t){place.read()} {operator} {self.expression(1)}")
        return place.write(self.expression())

    def _switch(self) -> str:
        span, lowest = self.random.choice([8, 16, 40, 256]), self.random.choice([0, 0, -3, 48])
        labels = self.random.sample(range(lowest, lowest + span), self.random.randint(2, 8))
        result, is_table = self.random.choice(self.places), self.random.random() < 0.4
        lines = [f"switch ((int)((uint32_t){self.leaf()} % {span}) + {lowest}) {{"]
        for label in [*(f"case {number}" for number in labels), "default"]:
            body = result.write(str(self.random.randrange(300))) if is_table else self._statement(0)
            lines.append(f"{label}: {self.random.choice([f'{body} break;'] * 4 + [body, ';'])}")
        return "\n".join([*lines, "}"])
