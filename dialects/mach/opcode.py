"""The description of an instruction, from which its op class is derived."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property

from xdsl.utils.exceptions import VerifyException

from .fields import Entry
from .form import Form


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


SUCCESSOR_COUNTS = {Flow.JUMP: 1, Flow.BRANCH: 2, Flow.INVOKE: 2, Flow.EXIT: 0}


class Effect(Enum):
    """What an instruction does besides defining its registers."""

    NONE = auto()
    READ = auto()
    WRITE = auto()
    UNKNOWN = auto()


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

    def accepts(self, kind: str, entry: Entry) -> bool:
        """Whether `entry` may stand where the signature says `kind`."""
        return True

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
                raise VerifyException(f"field {position} of {self.name} must be a {kind}")
        form.fits.add(self)


ZERO_REGISTERS: dict[str, str] = {}
"""By a function's `target`, the register that always reads as zero. Reading it is no effect."""
