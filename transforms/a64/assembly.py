"""GCC's constraints and modifiers for AArch64."""

from xdsl.ir import Attribute

from ...dialects.a64.immediates import is_arithmetic, is_bitmask, move_steps
from ..codegen.assembly.syntax import AssemblySyntax, unknown_modifier

_GENERAL = tuple(f"x{n}" for n in (*range(16), 17, *range(19, 29), 30, 18, 29))
_FLOATS = tuple(f"v{n}" for n in (*range(8), *range(16, 32), *range(8, 16)))
_NAMES = {
    **{view + name[1:]: name for view in "xwr" for name in _GENERAL},
    **{view + name[1:]: name for view in "vbhsdqz" for name in _FLOATS},
    **{"fp": "x29", "lr": "x30"},
}


def _fits_word(value: int) -> bool:
    return -(1 << 31) <= value < 1 << 32


class A64Syntax(AssemblySyntax):
    registers = {
        "r": _GENERAL,
        "w": _FLOATS,
        "x": tuple(f"v{n}" for n in range(16)),
        "y": _FLOATS[:8],
    }
    immediates = {
        "I": lambda value: value >= 0 and is_arithmetic(value),
        "J": lambda value: value <= 0 and is_arithmetic(-value),
        "K": lambda value: _fits_word(value) and is_bitmask(value % (1 << 32), 32),
        "L": lambda value: is_bitmask(value % (1 << 64), 64),
        "M": lambda value: _fits_word(value) and not move_steps(value, 32)[1],
        "N": lambda value: not move_steps(value, 64)[1],
        "Z": lambda value: value == 0,
        "z": lambda value: value == 0,
    }
    memory_letters = "moQ"
    floats = _FLOATS
    stack_pointers = ("sp",)
    comment = "//"

    def named(self, name: str) -> str | None:
        return _NAMES.get(name.lower())

    def register(self, name: str, kind: Attribute, modifier: str) -> str:
        if not modifier:
            return name
        if modifier not in tuple("bhsdqz" if name in _FLOATS else "wx"):
            raise unknown_modifier(modifier)
        return {"x": "sp", "w": "wsp"}[modifier] if name == "sp" else modifier + name[1:]

    def memory(self, base: str, offset: int, modifier: str) -> str:
        if modifier:
            raise unknown_modifier(modifier)
        return f"[{base}]"

    def constant(self, value: int | None, modifier: str) -> str:
        if modifier not in ("", "a", "c", "w", "x"):
            raise unknown_modifier(modifier)
        return f"{modifier}zr" if value == 0 and modifier in ("w", "x") else "{}"

    def set_number(self, register: str, number: int) -> str:
        return f"mov {register}, #{number}"

    def jump(self, label: str) -> str:
        return f"b {label}"

    def set_if(self, register: str, condition: str) -> str:
        return f"cset {register}, {condition}"
