"""The description of an instruction, from which its op class is derived.

The names of its fields follow from its signature, in the same way on every machine:

| Name | Field |
|---|---|
| `rd`, `rd2`, ... | The registers that it defines |
| `rs1`, `rs2`, ... | Its source registers, in order. One that writes memory counts the base first |
| `immediate`, `immediate2` | Its numbers, or the symbols that stand for them |
| `base`, `index`, `scale`, `offset` | The parts of an address |
| `condition`, `rounding`, `lane`, `symbol`, `callee`, `table`, `slot` | The field of that kind |

So a field may have several names: the last of `rv.lw` is `immediate` and `offset`, and the last of
`a64.add_x`, which takes a register or a number, is `rs2` and `immediate`.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import TypeVar

from xdsl.utils.exceptions import VerifyException

from ...diagnostics import Error
from .fields import Entry, Reg
from .form import Form

T = TypeVar("T")


class Flow(Enum):
    """Where control goes after an instruction. All but `NEXT` and `CALL` end a block."""

    NEXT = auto()
    CALL = auto()
    JUMP = auto()
    """To its one successor."""
    BRANCH = auto()
    """To the first successor if a condition holds, else to the second."""
    SWITCH = auto()
    """To any of its successors, as through a jump table."""
    INVOKE = auto()
    """To the first successor, or by an exception to the second. Results reach only the first."""
    EXIT = auto()
    """Out of the function, or nowhere."""
    UNKNOWN = auto()
    """To any of its successors, by means that we do not model: the edges cannot be changed."""

    __hash__ = object.__hash__  # pyright: ignore[reportAssignmentType] (Enum's runs Python code)


SUCCESSOR_COUNTS = {Flow.JUMP: 1, Flow.BRANCH: 2, Flow.INVOKE: 2, Flow.EXIT: 0}


class Effect(Enum):
    """What an instruction does besides defining its registers."""

    NONE = auto()
    READ = auto()
    WRITE = auto()
    UNKNOWN = auto()

    __hash__ = object.__hash__  # pyright: ignore[reportAssignmentType] (Enum's runs Python code)


_OWN_NAMES = "index", "scale", "condition", "rounding", "lane", "symbol", "callee", "table", "slot"
_BY_KIND = {"displacement": "offset", "routine": "callee"} | {kind: kind for kind in _OWN_NAMES}


@dataclass(frozen=True, eq=False)
class Opcode:
    """One row of a machine dialect's table. A dialect subclasses it to add its own columns."""

    name: str
    """The op's full name, such as `rv.addi`."""
    signature: str
    """The explicit fields, as `gpr = gpr, simm12`; a last `...` allows any more."""
    summary: str = ""
    flow: Flow = Flow.NEXT
    effect: Effect = Effect.NONE
    ties: Mapping[int, int] = field(default_factory=dict[int, int])
    """From the position of a use to that of the definition which must share its register."""
    mir_name: str | None = None
    """LLVM's name for the opcode."""
    base_position: int | None = None
    """Of the register that holds an address, where its kind is not `base`."""
    defaults: Mapping[int, int] = field(default_factory=dict[int, int])
    """By position, the value of each field that may be left out."""

    @cached_property
    def kinds(self) -> tuple[str, ...]:
        """The kind of each explicit field, definitions first."""
        words = self.signature.replace("=", " ").replace(",", " ").split()
        return tuple(word for word in words if word != "...")

    @cached_property
    def def_count(self) -> int:
        defs, equals, _ = self.signature.partition("=")
        return len(defs.replace(",", " ").split()) if equals else 0

    @cached_property
    def is_variadic(self) -> bool:
        return self.signature.endswith("...")

    @cached_property
    def is_terminator(self) -> bool:
        return self.flow not in (Flow.NEXT, Flow.CALL)

    @cached_property
    def is_call(self) -> bool:
        return self.flow in (Flow.CALL, Flow.INVOKE)

    @cached_property
    def writes_memory(self) -> bool:
        return self.effect in (Effect.WRITE, Effect.UNKNOWN)

    @cached_property
    def positions(self) -> Mapping[str, int]:
        """Of each field, by each of its names."""
        sources: list[int] = []
        immediates: list[int] = []
        others: dict[str, int] = {}
        for position, kind in enumerate(self.kinds[self.def_count :], self.def_count):
            if kind in _BY_KIND:
                others[_BY_KIND[kind]] = position
                continue
            if self.accepts(kind, Reg(0)):
                sources.append(position)
            if self.accepts(kind, 0) or self.accepts(kind, 1):
                immediates.append(position)

        base = self.kinds.index("base") if "base" in self.kinds else self.base_position
        if base is not None:
            others["base"] = base
            if base + 1 in immediates:
                others["offset"] = base + 1
            if self.writes_memory:
                sources.sort(key=lambda position: position != base)
        return {
            **dict(_numbered("rd", range(self.def_count))),
            **{f"rs{number}": position for number, position in enumerate(sources, 1)},
            **dict(_numbered("immediate", immediates)),
            **others,
        }

    def accepts(self, kind: str, entry: Entry) -> bool:
        """Whether `entry` may stand where the signature says `kind`."""
        return True

    def wanted(self, kind: str) -> str:
        """What an error says that such a field must be."""
        return f"a {kind}"

    def arranged(self, given: Sequence[T], named: Mapping[str, T], first: int = 0) -> list[T | int]:
        """The explicit fields from `first` on, of which some are named and the rest in order.

        Those in order have either all that have defaults among them, or none.
        """
        placed: dict[int, T | int] = {}
        for name, each in named.items():
            if self.positions.get(name, -1) < first:
                raise Error(f"{self.name} has no field `{name}`: it takes `{self.signature}`")
            placed[self.positions[name]] = each
        wanted = range(first, len(self.kinds))
        free = [position for position in wanted if position not in placed]
        if len(given) < len(free):
            free = [position for position in free if position not in self.defaults]
        if len(given) < len(free) or (len(given) > len(free) and not self.is_variadic):
            count = len(given) + len(named)
            raise Error(f"{self.name} takes `{self.signature}`, not {count} fields")
        placed = {**self.defaults, **placed, **dict(zip(free, given, strict=False))}
        return [*(placed[position] for position in wanted), *given[len(free) :]]

    def check(self, form: Form) -> None:
        """Raise a `VerifyException` unless the fields fit the signature."""
        if self in form.fits:
            return
        kinds, count = self.kinds, form.explicit_count
        if count < len(kinds) or (count > len(kinds) and not self.is_variadic):
            raise VerifyException(f"{self.name} takes `{self.signature}`, not {count} fields")
        if kinds and form.explicit_defs != self.def_count:
            raise VerifyException(
                f"{self.name} defines {self.def_count} registers, not {form.explicit_defs}"
            )
        for position, kind in enumerate(kinds):
            if not self.accepts(kind, form.data[position]):
                raise VerifyException(
                    f"field {position} of {self.name} must be {self.wanted(kind)}"
                )
        form.fits.add(self)


def _numbered(name: str, positions: Sequence[int]) -> Iterator[tuple[str, int]]:
    for number, position in enumerate(positions, 1):
        yield name if number == 1 else f"{name}{number}", position


ZERO_REGISTERS: dict[str, str] = {}
"""By a function's `target`, the register that always reads as zero. Reading it is no effect."""
