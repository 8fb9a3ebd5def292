"""Writing a vector op's instructions once, for registers of either width."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from importlib import import_module
from typing import TypeVar

from xdsl.dialects.builtin import f32, f64, i8, i16, i32, i64
from xdsl.ir import Attribute, Operation, SSAValue

from .....dialects import mach
from .....dialects.ext.lanes import (
    bits_of,
    lane_bits,
    lane_count,
    lane_type,
    total_bits,
    vector_type,
)
from .....dialects.lir import GPR, OPS, VECTOR, WIDE, XMM, ZERO_XMM, X86Instr
from .....dialects.mach import Field, RegClass
from .....ir import operands_of
from ....codegen.selection import wrap
from ....codegen.selector import Selector
from ....ext.vectors.unit import VectorUnit, vector_types

INTEGERS, FLOATS = (i8, i16, i32, i64), (f32, f64)
LANES = (*INTEGERS, *FLOATS)
LETTERS = {8: "b", 16: "w", 32: "d", 64: "q"}
_SHAPES = {(1, 0): "rr", (2, 0): "rr", (3, 0): "rrr", (1, 1): "ri", (2, 1): "rri"}
"""By the counts of source registers and of immediates."""


@cache
def row(name: str) -> type[X86Instr]:
    """The SSE form, if there is one: `lir-use-vex` sees to the rest."""
    import_module(".....dialects.lir.packed", __package__)
    return OPS.get(name) or OPS[f"v{name}"]


@dataclass(frozen=True)
class Code:
    """Emits the instructions for `op`, on whole registers of `size` bytes.

    An instruction on 128 bits may read the lower half of a wide register, and the reverse.
    """

    selector: Selector
    op: Operation
    size: int

    @staticmethod
    def of(selector: Selector, op: Operation) -> Code:
        is_wide = any(total_bits(each) > 128 for each in vector_types(op))
        return Code(selector, op, 32 if is_wide else 16)

    @property
    def is_wide(self) -> bool:
        return self.size == 32

    @property
    def narrow(self) -> Code:
        return Code(self.selector, self.op, 16)

    @property
    def bank(self) -> RegClass:
        return WIDE if self.is_wide else VECTOR

    @property
    def bits(self) -> int:
        """Of the lanes of the op's first vector."""
        return lane_bits(vector_types(self.op)[0])

    @property
    def letter(self) -> str:
        return LETTERS[self.bits]

    @property
    def kind(self) -> str:
        return "ps" if self.bits == 32 else "pd"

    def has(self, feature: str) -> bool:
        return feature in self.selector.march.features

    def row(self, mnemonic: str, shape: str) -> type[X86Instr]:
        return row(f"{mnemonic}y{shape}" if self.is_wide else f"{mnemonic}{shape}")

    def __call__(self, mnemonic: str, *fields: SSAValue | int, shares: bool = False) -> SSAValue:
        """The result of an instruction, which is named without its `v`."""
        immediates = [wrap(each, 8) for each in fields if isinstance(each, int)]
        registers: list[Field] = [each for each in fields if not isinstance(each, int)]
        kind = self.row(mnemonic, _SHAPES[len(registers), len(immediates)])
        bank = {"r": GPR, "x": VECTOR, "y": WIDE}[kind.opcode.operands[0].kind]
        make = self.selector.shared if shares else self.selector.emit
        return make(kind, bank, *registers, *immediates)

    def constant(self, data: bytes) -> SSAValue:
        """`data` is repeated to fill the register."""
        if not any(data):
            return self.selector.shared(ZERO_XMM, self.bank)
        bits = int.from_bytes(data * (self.size // len(data)), "little")
        return self.selector.shared(self.row("movups", "rk"), self.bank, bits)

    def each(self, number: int | float, lane: Attribute) -> SSAValue:
        """A constant with this number in every lane."""
        return self.constant(bits_of(number, lane).to_bytes(lane_bits(lane) // 8, "little"))

    def word(self, number: int) -> SSAValue:
        """`each`, for integers as wide as the op's lanes."""
        return self.constant((number % (1 << self.bits)).to_bytes(self.bits // 8, "little"))

    def half(self, vector: SSAValue, number: int) -> SSAValue:
        if not number:
            return vector
        return self.selector.shared(row("extractf128yri"), VECTOR, vector, 1)

    def from_integer(self, scalar: SSAValue, bits: int) -> SSAValue:
        """A register with `scalar` at its bottom, and zeros above 32 or 64 bits."""
        return self.selector.shared(OPS["movqxr" if bits == 64 else "movdxr"], XMM, scalar)

    def blend(self, mask: SSAValue, if_set: SSAValue, if_clear: SSAValue) -> SSAValue:
        """Each lane of `mask` is all ones or all zeros."""
        if self.has("avx"):
            mnemonic = f"blendv{self.kind}" if self.bits >= 32 else "pblendvb"
            return self(mnemonic, if_clear, if_set, mask)
        return self("orps", self("andps", if_set, mask), self("andnps", mask, if_clear))


def viewed(selector: Selector, value: SSAValue, type_: Attribute) -> SSAValue:
    """The low bits of a register, in the class that `type_` is spilled and passed in."""
    register, bank = selector.reg(value), selector.class_of(type_)
    return register if register.type == bank else selector.emit(mach.COPY, bank, register)


Recipe = Callable[..., SSAValue | None]
"""Takes a `Code` and the op's operands."""
_Recipe = TypeVar("_Recipe", bound=Recipe)
Shape = tuple[Attribute, Attribute | None]
"""A form's `type` and `other`."""
Shapes = Callable[[VectorUnit], Iterable[Shape]]


def one(mnemonic: str, *immediates: int, swapped: bool = False) -> Recipe:
    """One instruction. `{letter}` and `{kind}` in its name stand for the width of the lanes."""

    def recipe(v: Code, *operands: SSAValue) -> SSAValue:
        name = mnemonic.format(letter=v.letter, kind=v.kind)
        return v(name, *operands[:: -1 if swapped else 1], *immediates)

    return recipe


def of_lanes(*lanes: Attribute, to: Attribute | None = None, least: int = 0) -> Shapes:
    """Every register of these lanes that has at least so many bits."""

    def shapes(unit: VectorUnit) -> Iterable[Shape]:
        for each in unit.registers:
            if lane_type(each) in lanes and total_bits(each) >= least:
                yield each, None if to is None else vector_type(to, lane_count(each))

    return shapes


def select(recipe: Recipe, selector: Selector, op: Operation) -> SSAValue | None:
    result = recipe(Code.of(selector, op), *operands_of(op))
    return None if result is None else viewed(selector, result, op.results[0].type)


@dataclass(frozen=True)
class _Entry:
    name: str
    recipe: Recipe
    shapes: Shapes
    needs: str
    cost: int


class Forms:
    """A table of forms. Of two entries for one form, the later one that the CPU allows is taken."""

    def __init__(self) -> None:
        self._entries: list[_Entry] = []

    def add(
        self,
        name: str,
        recipe: Recipe,
        on: Sequence[Attribute] | Shapes,
        needs: str = "sse2",
        cost: int = 1,
    ) -> None:
        """`on` is usually the types of lanes."""
        shapes = on if callable(on) else of_lanes(*on)
        self._entries.append(_Entry(name, recipe, shapes, needs, cost))

    def on(
        self, names: str, on: Sequence[Attribute] | Shapes, needs: str = "sse2", cost: int = 1
    ) -> Callable[[_Recipe], _Recipe]:
        """`add`, as a decorator, for names with spaces between them."""

        def register(recipe: _Recipe) -> _Recipe:
            for name in names.split():
                self.add(name, recipe, on, needs, cost)
            return recipe

        return register

    def add_to(self, unit: VectorUnit, features: Collection[str]) -> None:
        for entry in self._entries:
            for type_, other in entry.shapes(unit) if entry.needs in features else ():
                if unit.holds(type_) and (other is None or unit.holds(other)):
                    code = partial(select, entry.recipe)
                    unit.add(entry.name, code, type_, other=other, cost=entry.cost)
