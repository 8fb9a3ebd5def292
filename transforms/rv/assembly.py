"""GCC's constraints and modifiers for RV64."""

from xdsl.ir import Attribute

from ...dialects.rv.machine import fits_12
from ...dialects.rv.registers import ABI_NAMES, FLOAT_ABI_NAMES
from ..codegen.assembly.syntax import AssemblySyntax, unknown_modifier

_GENERAL = tuple(f"x{n}" for n in (*range(10, 18), 5, 6, 7, 28, 29, 30, 9, *range(18, 28), 1, 8))
_FLOATS = tuple(
    f"f{n}_d" for n in (*range(10, 18), *range(8), *range(28, 32), 8, 9, *range(18, 28))
)


def _number(register: str) -> int:
    return int(register[1:].removesuffix("_d"))


_SPELLINGS = {
    **{name: ABI_NAMES[_number(name)] for name in _GENERAL},
    **{name: FLOAT_ABI_NAMES[_number(name)] for name in _FLOATS},
}
_NAMES = {
    **{name.removesuffix("_d"): name for name in _SPELLINGS},
    **{spelling: name for name, spelling in _SPELLINGS.items()},
    "fp": "x8",
}


class RVSyntax(AssemblySyntax):
    registers = {
        "r": _GENERAL,
        "f": _FLOATS,
        "^cr": tuple(name for name in _GENERAL if 8 <= _number(name) < 16),
        "^cf": tuple(name for name in _FLOATS if 8 <= _number(name) < 16),
    }
    immediates = {"I": fits_12, "J": lambda value: value == 0, "K": range(32).__contains__}
    memory_letters = "moA"
    floats = _FLOATS
    stack_pointers = ("x2", "sp")

    def named(self, name: str) -> str | None:
        return _NAMES.get(name.lower())

    def register(self, name: str, kind: Attribute, modifier: str) -> str:
        spelling = _SPELLINGS.get(name, name)
        spellings = {"": spelling, "z": spelling, "i": "", "N": str(_number(name))}
        if modifier not in spellings:
            raise unknown_modifier(modifier)
        return spellings[modifier]

    def memory(self, base: str, offset: int, modifier: str) -> str:
        if modifier:
            raise unknown_modifier(modifier)
        return f"{offset}({_SPELLINGS.get(base, base)})"

    def constant(self, value: int | None, modifier: str) -> str:
        if modifier not in ("", "a", "c", "i", "z"):
            raise unknown_modifier(modifier)
        if modifier == "z" and value == 0:
            return "zero"
        return "i" if modifier == "i" else "{}"

    def set_number(self, register: str, number: int) -> str:
        return f"li {_SPELLINGS[register]}, {number}"

    def jump(self, label: str) -> str:
        return f"j {label}"
