"""Seeded random loops in C, and a driver that compares two compilers' code for them.

Each loop has no undefined behaviour, and is run at every trip count up to three of the longest
vectors and at some beyond. Its arrays lie apart, overlap, are misaligned, and touch unmapped pages.
"""

import random
from dataclasses import dataclass

INTEGERS = ("int8_t", "uint8_t", "int16_t", "uint16_t", "int32_t", "uint32_t", "int64_t")
FLOATS = ("float", "double")
ARRAYS = "abc"

PRELUDE = """
#include <stdint.h>
#define JOIN(x, y) x##y
#define PICK(x, y, relation, n) \\
  ({ __auto_type JOIN(p, n) = (x); __auto_type JOIN(q, n) = (y); \\
     JOIN(p, n) relation JOIN(q, n) ? JOIN(p, n) : JOIN(q, n); })
#define MIN(x, y) PICK(x, y, <, __COUNTER__)
#define MAX(x, y) PICK(x, y, >, __COUNTER__)
"""
_HEADERS = (
    "for (int i = 0; i < n; i++)",
    "for (int i = 0; i < n; i++)",
    "for (long i = 0; i < n; i++)",
    "for (unsigned i = 0; i < n; i++)",
    "for (unsigned long i = 0; i != n; i++)",
    "for (int i = n - 1; i >= 0; i--)",
    "for (long i = n; i-- > 0;)",
    "for (int i = 0; i <= n - 1; i++)",
)


@dataclass
class Array:
    name: str
    type: str
    stride: int
    reach: int = 0
    """The most elements that it is reached beyond `stride * i`."""


class Loop:
    """`long NAME(void *, void *, void *, int n, int k)`

    With `is_straight` it has a few iterations, which are unrolled, and mostly `restrict` pointers.
    """

    def __init__(self, seed, is_straight=False):
        self.random = rng = random.Random(seed)
        self.is_straight = is_straight
        self.name = f"loop{seed}"
        self.on_floats = rng.random() < 0.3
        # Overlapping arrays of different types could make NaNs, whose bits are nobody's promise.
        common = rng.choice(FLOATS if self.on_floats else INTEGERS)
        self.is_mixed = rng.random() < 0.4
        types = (*FLOATS, "int32_t", "uint8_t", "int16_t") if self.on_floats else INTEGERS
        self.arrays = [
            Array(name, rng.choice(types) if self.is_mixed else common, self._stride())
            for name in ARRAYS
        ]
        self.scalar = common if self.on_floats else rng.choice((common, "uint32_t", "uint64_t"))
        self.by_pointer = rng.random() < 0.2 and not is_straight
        self.trips = rng.choice((2, 4, 4, 6, 8, 8, 16)) if is_straight else None
        self.is_restricted = rng.random() < (0.8 if is_straight else 0.2)
        counts = (1, 1, 1, 2) if is_straight else (1, 1, 2, 2, 3)
        self.statements = [self._statement() for _ in range(rng.choice(counts))]

    def _stride(self):
        return self.random.choice((1,) * (60 if self.is_straight else 12) + (2, 2, 3, 4, 5))

    def _element(self, array, offset=None):
        if offset is None:
            offset = self.random.choice((0, 0, 0, 0, 0, 1, 2, 4, 9))
            offset = offset % array.stride if array.stride > 1 else offset
        array.reach = max(array.reach, offset)
        return f"{array.name}[{offset if self.by_pointer else f'{array.stride} * i + {offset}'}]"

    def _leaf(self):
        rng, array = self.random, self.random.choice(self.arrays)
        other = rng.choice(
            ("k", "k", "(int)i", "previous", f"first_{array.name}[0]", "7", "-3", "200")
        )
        leaf = self._element(array) if rng.random() < 0.75 else other
        return f"({self.scalar}){leaf}" if self.on_floats and self.is_mixed else leaf

    def _condition(self):
        relation = self.random.choice(("<", "<=", ">", ">=", "==", "!="))
        return f"{self._value(1)} {relation} {self._value(0)}"

    def _value(self, depth=2):
        rng = self.random
        if depth == 0 or rng.random() < 0.15:
            return self._leaf()
        x, y = self._value(depth - 1), self._value(depth - 1)
        forms = [f"MIN({x}, {y})", f"MAX({x}, {y})", f"({x} > {y})"]
        if self.on_floats:
            forms += [f"({x} {each} {y})" for each in "++--"]
            forms += [f"(({self.scalar}){x} * 0.25f)", f"({x} / 3.0f)", f"-{x}".replace("--", "")]
        else:
            word = "uint64_t" if "int64_t" in (each.type for each in self.arrays) else "uint32_t"
            forms += [f"(({word}){x} {each} {y})" for each in "++-*"]
            forms += [f"({x} {each} {y})" for each in "&|^"]
            forms += [f"({x} >> {rng.randrange(1, 12)})", f"(({word}){x} << {rng.randrange(9)})"]
            forms += [f"({rng.choice(INTEGERS)}){x}", f"((int16_t){x} + (uint8_t){y} + 1 >> 1)"]
            forms += [f"({x} {rng.choice('/%')} {rng.choice((3, 7, 16))})"]
            forms += [f"((int8_t){x} * (int8_t){y})", f"__builtin_abs((int16_t){x} - (uint8_t){y})"]
        return rng.choice(forms) if rng.random() < 0.9 else f"({self._condition()} ? {x} : {y})"

    def _store(self):
        array = self.random.choice(self.arrays)
        offsets = range(array.stride) if array.stride > 1 and self.random.random() < 0.7 else [None]
        stores = []
        for offset in offsets:
            value = self._value(2 if len(offsets) == 1 else 1)
            if self.on_floats:  # So that nothing grows without bound, or out of an integer's range.
                value = f"MIN(({self.scalar}){value}, 99)"
                value = f"MAX({value}, {0 if array.type in INTEGERS else -99})"
            stores.append(f"{self._element(array, offset)} = {value};")
        return " ".join(stores)

    def _reduction(self):
        rng, value = self.random, self._value(1)
        forms = [f"total = {each}(total, ({self.scalar}){value});" for each in ("MIN", "MAX")]
        if self.on_floats:
            return rng.choice([*forms, *[f"total += ({self.scalar}){self._value()} / 7;"] * 4])
        word = "uint64_t" if "64" in self.scalar else "uint32_t"
        forms += [f"total = ({word})total {each} ({word}){value};" for each in "+++-*^|&"]
        cell = f"first_{rng.choice(ARRAYS)}[0]"
        forms += ["total = 5;", f"total = {value};", f"{cell} = (uint64_t){cell} + {value};"]
        return rng.choice(forms)

    def _statement(self):
        rng = self.random
        simple = self._store if rng.random() < 0.7 else self._reduction
        if self.is_straight and rng.random() < 0.9:
            return simple()
        if (dice := rng.random()) < 0.15:
            return f"if ({self._condition()}) {{ {simple()} }}"
        if dice < 0.22:
            return f"if ({self._condition()}) {{ {simple()} }} else {{ {simple()} }}"
        if dice < 0.3:
            kept = self._element(rng.choice(self.arrays))
            return f"{{ {self.scalar} next = {kept}; {simple()} previous = next; }}"
        return simple()

    def source(self):
        pointer = "void *restrict" if self.is_restricted else "void *"
        parameters = ", ".join(f"{pointer} p{name}" for name in ARRAYS)
        lines = [f"long NAME({self.name})({parameters}, int n, int k) {{"]
        lines += [
            f"{e.type} *{e.name} = p{e.name}, *first_{e.name} = {e.name};" for e in self.arrays
        ]
        lines.append(f"{self.scalar} total = k, previous = 1;")
        header, body = random.Random(self.name).choice(_HEADERS), " ".join(self.statements)
        if self.by_pointer:
            steps = ", ".join(f"{each.name} += {each.stride}" for each in self.arrays)
            end, relation = f"first_a + {self.arrays[0].stride} * n", ("<", "!=")[len(body) % 2]
            header = f"for (int i = 0; a {relation} {end}; i++, {steps})"
        if self.trips:
            header = f"if (n >= {self.trips}) for (int i = 0; i < {self.trips}; i++)"
        result = "(long)(total * 64)" if self.on_floats else "total"
        return "\n".join([*lines, f"{header} {{ {body} }}", f"return {result}; }}"])

    def row(self):
        """Its entry in the driver's table."""
        arrays = ", ".join(
            f"{{sizeof({e.type}), {int(e.type in FLOATS)}, {e.stride}, {e.reach}}}"
            for e in self.arrays
        )
        is_alike = not self.on_floats or len({each.type for each in self.arrays}) == 1
        may_overlap = is_alike and not self.is_restricted
        functions = f"ours_{self.name}, theirs_{self.name}"
        return f'{{"{self.name}", {functions}, {may_overlap:d}, {{{arrays}}}}}'


def source_of(loops, prefix):
    return "\n".join([PRELUDE, f"#define NAME(x) {prefix}_##x", *(each.source() for each in loops)])


def table_of(loops):
    """What `Inputs/compare_loops.c` includes."""
    declared = "".join(f"Function ours_{each.name}, theirs_{each.name};\n" for each in loops)
    return declared + "Loop loops[] = {\n" + ",\n".join(each.row() for each in loops) + "};\n"
