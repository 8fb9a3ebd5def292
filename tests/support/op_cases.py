"""Compares ops with MLIR one by one, bit for bit, on edge values.

A `Case` is one op on some types. It becomes a loop over a table of operands, which no compiler can
fold, and the bits of each result are printed. Any dialect whose ops take scalars, complex numbers
or vectors can use this: list the cases, name them in `COMPARED`, and call `compare`.
"""

import math
import random
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

from lowerdeck.dialects.ext.lanes import bits_of, number_of
from xdsl.dialects.builtin import bf16, f16, f32, f64

from . import mlir

FLOATS = {each.name: each for each in (f16, bf16, f32, f64)}
INTEGERS = ["i1", "i8", "i24", "i32", "i64", "i128", "index"]
MOST_ROWS = 150
_RUNTIME = r"""
#include <stdio.h>
void printI64(long x) { printf("%ld", x); }
void printComma(void) { printf(", "); }
void printNewline(void) { puts(""); }
"""
_DECLARATIONS = """func.func private @printI64(i64)
func.func private @printComma()
func.func private @printNewline()
"""


@dataclass(frozen=True, eq=False)
class Case:
    op: str
    """Its operands are `%0`, `%1` and so on."""
    operands: Sequence[str]
    results: Sequence[str]
    roles: Sequence[str] = ()
    """For each operand, what keeps it from poison and from results left open. See `numbers`."""
    error: float = 0
    """Allowed in a float result, in units of the last place of the largest of the row."""
    reference: str = ""
    """What MLIR runs in its place, if it cannot lower the op."""

    @property
    def name(self):
        return re.search(r"[\w.]+", self.op)[0]


def width(scalar):
    return 64 if scalar == "index" else int(scalar.lstrip("bfi"))


def scalars(type_):
    """The types of the lanes of a vector, of the parts of a complex number, or of a scalar."""
    if not type_.endswith(">"):
        return [type_]
    *shape, scalar = re.split(r"(?<=\d)x", type_.partition("<")[2][:-1])
    return [scalar] * (2 if type_.startswith("complex") else math.prod(map(int, shape)))


def numbers(scalar, role, rng):
    if scalar in FLOATS:
        return _floats(scalar, role, rng)
    half = 1 << min(width(scalar), 64) - 1
    # Just past a tie in the rounding to bf16, f32 and f64.
    near_ties = [(half >> 1) + (half >> digits + 1) + 1 for digits in (8, 24, 53)]
    return {
        "shift": list(range(width(scalar))),
        "small": list(range(-30, 30)),
        "few": list(range(-4, 5)),
        "dividend": [1 - half, half - 1, 0, 7, -7, 6, -6],
        "divisor": [1, -1, 2, -2, 3, -3, half - 1, 1 - half],
        "": [0, 1, -1, -half, half - 1, rng.randrange(-half, half), *near_ties],
    }[role]


def _floats(scalar, role, rng):
    small = [rng.uniform(0, 1) * 10**scale for scale in range(3)]
    ordinary = [0.25, -0.5, 1.5, -2.5, rng.uniform(-1, 1), rng.uniform(1, 3)]
    infinity = bits_of(math.inf, FLOATS[scalar])
    extremes = [number_of(bits, FLOATS[scalar]) for bits in (1, infinity & -infinity, infinity - 1)]
    nonzero = [*small, *ordinary[:4], *extremes, 1.0, math.inf, -math.inf, math.nan]
    if role == "extreme":  # For `f32`: their squares are out of its range.
        return [3 * 2.0**100, -(2.0**120), 5 * 2.0**-100, 2.0**-140, 2.0**59, 1.5]
    if role == "tying":  # Products that are ties, and what tips them.
        return [1.5, 1 + 2.0**-7, 1 + 2.0**-10, extremes[0], -extremes[0]]
    if role == "rounded":
        ties = [1 + odd * 2.0**-digits for odd in (1, 3) for digits in (8, 11, 24)]
        ties += [65520.0, 2.0**-25, 3 * 2.0**-25, 2.0**-14 - 2.0**-25, 2.0**-134]
        nudges = (1, -1, 1 + 2.0**-23, 1 - 2.0**-23, 1 + 2.0**-40, 1 - 2.0**-40)
        return [*nonzero, 0.0, -0.0, *(tie * nudge for tie in ties for nudge in nudges)]
    return {"small": small, "ordinary": ordinary, "nonzero": nonzero, "": [*nonzero, 0.0, -0.0]}[
        role
    ]


def rows_of(case):
    """Every combination of the operands' numbers, or if those are too many a sample."""
    rng = random.Random(case.op)
    roles = [*case.roles, *[""] * len(case.operands)]
    columns = [
        [(scalar, number) for number in numbers(scalar, role, rng)]
        for type_, role in zip(case.operands, roles, strict=False)
        for scalar in scalars(type_)
    ]
    if math.prod(map(len, columns)) <= 2 * MOST_ROWS:
        return list(product(*columns))
    return [tuple(map(rng.choice, columns)) for _ in range(MOST_ROWS)]


class _Body:
    def __init__(self):
        self.lines = []

    def __call__(self, op):
        self.lines.append(f"%v{len(self.lines)} = {op}")
        return f"%v{len(self.lines) - 1}"

    def from_word(self, word, scalar):
        if scalar == "index":
            return self(f"arith.index_cast {word} : i64 to index")
        if (bits := width(scalar)) != 64:
            word = self(f"arith.{'trunci' if bits < 64 else 'extsi'} {word} : i64 to i{bits}")
        return self(f"arith.bitcast {word} : i{bits} to {scalar}") if scalar in FLOATS else word

    def to_words(self, value, scalar):
        bits = width(scalar)
        if scalar == "index":
            return [self(f"arith.index_cast {value} : index to i64")]
        if scalar in FLOATS:
            value = self(f"arith.bitcast {value} : {scalar} to i{bits}")
        if bits <= 64:
            return [value if bits == 64 else self(f"arith.extui {value} : i{bits} to i64")]
        high = self(f"arith.shrui {value}, {self(f'arith.constant 64 : {scalar}')} : {scalar}")
        return [self(f"arith.trunci {each} : {scalar} to i64") for each in (value, high)]

    def joined(self, parts, type_):
        if not type_.endswith(">"):
            return parts[0]
        op = "complex.create" if type_.startswith("complex") else "vector.from_elements"
        return self(f"{op} {', '.join(parts)} : {type_}")

    def parts(self, value, type_):
        if type_.startswith("complex"):
            return [self(f"complex.{part} {value} : {type_}") for part in ("re", "im")]
        if not type_.startswith("vector"):
            return [value]
        places = product(*(range(int(size)) for size in re.findall(r"(\d+)x", type_)))
        lane = scalars(type_)[0]
        return [self(f"vector.extract {value}{list(at)} : {lane} from {type_}") for at in places]


def _word(scalar, number):
    bits = bits_of(number, FLOATS[scalar]) if scalar in FLOATS else number
    return (bits + (1 << 63)) % (1 << 64) - (1 << 63)


def _function(name, case, is_for_mlir):
    rows, body = rows_of(case), _Body()
    words = [[_word(*each) for each in row] or [0] for row in rows]
    array = f"memref<{len(rows)}x{len(words[0])}xi64>"
    table, column, operands = body(f"memref.get_global @{name}_rows : {array}"), 0, []
    for type_ in case.operands:
        parts = []
        for scalar in scalars(type_):
            at, column = body(f"arith.constant {column} : index"), column + 1
            parts.append(body.from_word(body(f"memref.load {table}[%row, {at}] : {array}"), scalar))
        operands.append(body.joined(parts, type_))
    results = [f"%result{at}" for at in range(len(case.results))]
    spelt = case.reference if is_for_mlir and case.reference else case.op
    op = re.sub(r"%(\d)", lambda found: operands[int(found[1])], spelt)
    body.lines.append(f"{', '.join(results)} = {op}")
    for result, type_ in zip(results, case.results, strict=True):
        for part in body.parts(result, type_):
            for word in body.to_words(part, scalars(type_)[0]):
                body.lines.append(f"func.call @printI64({word}) : (i64) -> ()")
                body.lines.append("func.call @printComma() : () -> ()")
    lines = "\n".join(body.lines)
    return f"""memref.global "private" @{name}_rows : {array} = dense<{words}>
        func.func @{name}() attributes {{no_inline}} {{
          affine.for %row = 0 to {len(rows)} {{
            {lines}
            func.call @printNewline() : () -> ()
          }}
          return
        }}
        """


def program(cases, is_for_mlir=False):
    functions = "".join(_function(f"case{at}", case, is_for_mlir) for at, case in enumerate(cases))
    calls = "".join(f"call @case{at}() : () -> ()\n" for at in range(len(cases)))
    return f"{_DECLARATIONS}{functions}func.func @main() {{\n{calls}return\n}}\n"


def _results(case, line):
    kinds = [scalar for type_ in case.results for scalar in scalars(type_)]
    kinds = [each for each in kinds for _ in range(1 + (width(each) > 64))]
    words = [int(word) % (1 << 64) for word in line.replace(",", " ").split()]
    pairs = zip(kinds, words, strict=True)
    return [_float(word, kind) if kind in FLOATS else word for kind, word in pairs]


def _float(bits, scalar):
    """On some CPUs, LLVM rounds to `bf16` with an instruction that has no subnormal numbers."""
    is_flushed = scalar == "bf16" and not bits & 0x7F80
    return number_of(bits & 0x8000 if is_flushed else bits, FLOATS[scalar])


def _agree(case, expected, found):
    """Any NaN is as good as another."""
    if not case.error:
        return repr(expected) == repr(found)
    unit = 2.0 ** {"f16": -10, "bf16": -7, "f32": -23, "f64": -52}[scalars(case.results[0])[0]]
    allowed = case.error * unit * max((abs(x) for x in expected if math.isfinite(x)), default=0)
    return all(
        repr(a) == repr(b) or abs(a - b) <= allowed for a, b in zip(expected, found, strict=True)
    )


def differences(cases, expected, found):
    """The first row on which each case differs, given the lines that two programs printed."""
    rows = [(case, row) for case in cases for row in rows_of(case)]
    wrong = {}
    for (case, row), *lines in zip(rows, expected, found, strict=True):
        theirs, ours = (_results(case, line) for line in lines)
        if not _agree(case, theirs, ours):
            operands = [number for _, number in row]
            wrong.setdefault(case.op, f"{case.op} of {operands}: expected {theirs}, found {ours}")
    return list(wrong.values())


def our_lines(text, folder, target=None):
    """Link with stand-ins for MLIR's print functions, which exist only for the host."""
    return mlir.lines_of(mlir.by_command(text, folder, target), folder, target, _RUNTIME)


def compare(cases, folder, target=None, forms=("written",), first=()):
    """`first` are the passes that MLIR needs for these ops, besides its usual ones."""
    expected = mlir.printed_by_mlir(program(cases, is_for_mlir=True), first).splitlines()
    for form in forms:
        text = program(cases, is_for_mlir="llvm" in form)
        found = our_lines(mlir.in_form(text, form, first if "llvm" in form else ()), folder, target)
        wrong = differences(cases, expected, found)
        assert not wrong, "\n".join([f"in the {form} form:", *wrong])


def one_of_each(cases, seed=0):
    """A case for each op, on types that are chosen by chance."""
    shuffled = random.Random(seed).sample(cases, len(cases))
    return list({case.name: case for case in shuffled}.values())
