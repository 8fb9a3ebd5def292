"""GCC's constraints and modifiers for x86-64."""

from xdsl.ir import Attribute

from ....diagnostics import Error
from ....dialects.ext.layout import size_of
from ....dialects.lir.registers import SSE, VIEWS
from ...codegen.assembly.syntax import AssemblySyntax, unknown_modifier

_GENERAL = (
    *("rax", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11"),
    *("rbx", "r12", "r13", "r14", "r15", "rbp"),
)
_HIGH_BYTES = {f"r{letter}x": f"{letter}h" for letter in "acdb"}
_NAMES = {
    **{view[name]: name for view in VIEWS.values() for name in _GENERAL},
    **{high: name for name, high in _HIGH_BYTES.items()},
    **{size + name[1:]: name for size in "xyz" for name in SSE},
}
_WIDTHS = {"b": 8, "w": 16, "k": 32, "q": 64}
_SUFFIXES = {1: "b", 2: "w", 4: "l", 8: "q"}
_VECTOR_SIZES = {"x": "x", "t": "y", "g": "z"}


class X86Syntax(AssemblySyntax):
    registers = {
        **dict.fromkeys("rql", _GENERAL),
        **dict.fromkeys(("x", "v", "^Yi", "^Y2"), SSE),
        **{letter: (f"r{letter}x",) for letter in "abcd"},
        "S": ("rsi",),
        "D": ("rdi",),
        "Q": tuple(_HIGH_BYTES),
        "R": (*_HIGH_BYTES, "rsi", "rdi", "rbp"),
        "^Yz": SSE[:1],
    }
    immediates = {
        "I": range(32).__contains__,
        "J": range(64).__contains__,
        "K": range(-128, 128).__contains__,
        "L": (0xFF, 0xFFFF, 0xFFFFFFFF).__contains__,
        "M": range(4).__contains__,
        "N": range(256).__contains__,
        "O": range(128).__contains__,
        "e": range(-(1 << 31), 1 << 31).__contains__,
        "Z": range(1 << 32).__contains__,
    }
    memory_letters = "moV"
    floats = SSE
    stack_pointers = ("rsp", "esp", "sp")
    displacements = range(-(1 << 30), 1 << 30)

    def __init__(self, is_intel: bool = False) -> None:
        self._is_intel = is_intel

    def named(self, name: str) -> str | None:
        return _NAMES.get(name.lower())

    def register(self, name: str, kind: Attribute, modifier: str) -> str:
        sign = "" if self._is_intel or modifier == "V" else "%"
        if name in SSE:
            size = _VECTOR_SIZES.get(modifier, "y" if size_of(kind) > 16 else "x")
            if modifier in ("", "V", *_VECTOR_SIZES, *_WIDTHS):
                return sign + size + name[1:]
        elif modifier == "z":
            return "" if self._is_intel else _SUFFIXES[size_of(kind)]
        elif modifier == "h" and name in _HIGH_BYTES:
            return sign + _HIGH_BYTES[name]
        elif modifier in ("", "V", "P", "A", *_WIDTHS):
            star = "*" if modifier == "A" else ""
            return star + sign + VIEWS[_WIDTHS.get(modifier, 8 * size_of(kind))][name]
        raise unknown_modifier(modifier)

    def memory(self, base: str, offset: int, modifier: str) -> str:
        if modifier not in ("", "H", "P", "h", *_WIDTHS):
            raise unknown_modifier(modifier)
        offset += 8 if modifier == "H" else 0
        return f"[{base}{offset:+}]" if self._is_intel else f"{offset or ''}(%{base})"

    def constant(self, value: int | None, modifier: str) -> str:
        if modifier == "a" and value is None:
            return "[rip + {}]" if self._is_intel else "{}(%rip)"
        if modifier in ("a", "c", "p", "P"):
            return "{}"
        if modifier not in ("", "h", *_WIDTHS):
            raise unknown_modifier(modifier)
        if self._is_intel:
            return "offset {}" if value is None else "{}"
        return "${}"

    def set_number(self, register: str, number: int) -> str:
        return f"movl ${number}, %{VIEWS[32][register]}"

    def jump(self, label: str) -> str:
        return f"jmp {label}"

    def set_if(self, register: str, condition: str) -> str:
        if not condition.isalpha():
            raise Error(f"'{condition}' is not a condition")
        low = VIEWS[8][register]
        return f"set{condition} %{low}\n\tmovzbl %{low}, %{VIEWS[32][register]}"

    def in_dialect(self, text: str) -> str:
        return f".intel_syntax noprefix\n\t{text}\n\t.att_syntax" if self._is_intel else text
