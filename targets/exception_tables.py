"""The table by which a personality routine finds a call's landing pad: the Itanium ABI's LSDA.

    header      how the rest is encoded, and where the types end
    call sites  ranges of code that cover the function, each with its pad and its first action
    actions     chains of tests: a type's number, a filter's negative offset, or 0 for a cleanup
    types       backwards, from number one
    filters     lists of types' numbers

Symbols are reached through words of this module's data, so the table needs no dynamic relocation.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from xdsl.dialects.builtin import ArrayAttr, SymbolRefAttr
from xdsl.ir import Block, Operation
from xdsl.utils.exceptions import VerifyException

from ..diagnostics import Error
from ..dialects import mach
from ..dialects.ext.exceptions import Clause, Clauses, TypeInfo, decode_type, items_of
from ..dialects.mach.exceptions import CLAUSES, EXCEPTION_TYPES, PERSONALITY
from .symbols import Spelling, label_prefix

_OMITTED, _UNSIGNED_32, _RELATIVE_32, _INDIRECT_RELATIVE_32 = 0xFF, 0x03, 0x1B, 0x9B
_FIELD_SIZE = 4


class Pointers:
    """The words that hold the addresses of personalities and types."""

    def __init__(self, names: Spelling) -> None:
        self._names = names
        self.symbols: dict[str, str] = {}
        """Each with its spelling."""

    def label(self, symbol: str) -> str:
        self.symbols[symbol] = self._names[symbol]
        return f"{label_prefix(symbol)}pointer"

    def lines(self) -> Iterator[str]:
        if self.symbols:
            yield from ('\t.section .data.rel.ro, "aw", @progbits', "\t.balign 8")
        for symbol, spelled in self.symbols.items():
            yield from (f"{label_prefix(symbol)}pointer:", f"\t.quad {spelled}")


def _leb128(number: int, is_signed: bool) -> bytes:
    bits = (~number if number < 0 else number).bit_length() + is_signed
    *low, last = (number >> shift & 0x7F for shift in range(0, max(bits, 1), 7))
    return bytes([*(each | 0x80 for each in low), last])


class _Actions:
    def __init__(self, types: list[TypeInfo]) -> None:
        self._numbers = {type_: number for number, type_ in enumerate(types, 1)}
        self.records, self.filters = bytearray(), bytearray()
        self._filter_numbers: dict[Clause, int] = {}
        self._starts: dict[tuple[int, int], int] = {}
        """By a test and what follows it. Both offsets count from one, and zero is the end."""

    def first_of(self, clauses: Clauses) -> int:
        tests = [self._test(each) for each in clauses.tests]
        if tests and clauses.is_cleanup:
            tests.append(0)
        start = 0
        for test in reversed(tests):
            start = self._starts.get((test, start)) or self._add(test, start)
        return start

    def _add(self, test: int, following: int) -> int:
        start = self._starts[test, following] = len(self.records) + 1
        self.records += _leb128(test, is_signed=True)
        distance = following - 1 - len(self.records) if following else 0
        self.records += _leb128(distance, is_signed=True)
        return start

    def _test(self, clause: Clause) -> int:
        if not isinstance(clause, tuple):
            if clause not in self._numbers:
                raise Error(f"`{EXCEPTION_TYPES}` lacks a type that a clause names")
            return self._numbers[clause]
        if clause not in self._filter_numbers:
            self._filter_numbers[clause] = -1 - len(self.filters)
            for number in (*map(self._test, clause), 0):
                self.filters += _leb128(number, is_signed=False)
        return self._filter_numbers[clause]


@dataclass(frozen=True)
class _Site:
    """The code from `start` to the next site."""

    start: str
    pad: str | None = None
    action: int = 0


class ExceptionTable:
    def __init__(self, function: mach.FuncOp, pointers: Pointers, prefix: str) -> None:
        """`prefix` starts the labels of this function."""
        self._pointers, self._name = pointers, f"{prefix}exception"
        personality = function.attributes[PERSONALITY]
        if not isinstance(personality, SymbolRefAttr):
            raise Error(f"`{PERSONALITY}` must be a symbol")
        self._personality = personality.root_reference.data
        self.labels: dict[Operation, str] = {}
        """Each must be defined just before its instruction."""
        self._sites = [_Site(f"{self._name}.start")]
        try:
            listed = items_of(function.attributes.get(EXCEPTION_TYPES, ArrayAttr([])))
            self._types = [decode_type(each) for each in listed]
            self._actions = _Actions(self._types)
            self._find_sites(function)
        except VerifyException as error:
            raise Error(str(error)) from None

    def _find_sites(self, function: mach.FuncOp) -> None:
        for op in function.instructions():
            if type(op) is mach.INVOKE:
                if CLAUSES not in op.attributes:
                    raise Error(f"an invoke needs `{CLAUSES}`")
                action = self._actions.first_of(Clauses.decode(op.attributes[CLAUSES]))
                self._sites.append(_Site(self._label(op), self._start_of(op.successors[1]), action))
            elif self._sites[-1].pad is not None:
                self._sites.append(_Site(self._label(op)))

    def _label(self, op: Operation) -> str:
        return self.labels.setdefault(op, f"{self._name}.{len(self.labels)}")

    def _start_of(self, block: Block) -> str:
        assert block.first_op is not None
        return self._label(block.first_op)

    def opening(self) -> list[str]:
        """What follows `.cfi_startproc`."""
        personality = self._pointers.label(self._personality)
        return [
            f"\t.cfi_personality {_INDIRECT_RELATIVE_32:#x}, {personality}",
            f"\t.cfi_lsda {_RELATIVE_32:#x}, {self._name}",
            f"{self._name}.start:",
        ]

    def closing(self, section: str) -> Iterator[str]:
        """What follows the function's last instruction."""
        name = self._name
        yield from (f"{name}.end:", f"\t.pushsection {section}", f"{name}:")
        # The lengths are counted here, since GNU as for RISC-V takes no labels in a `.uleb128`.
        actions = [_leb128(site.action, is_signed=False) for site in self._sites]
        sites_size = sum(3 * _FIELD_SIZE + len(action) for action in actions)
        sites_header = bytes([_UNSIGNED_32]) + _leb128(sites_size, is_signed=False)
        rest = sites_size + len(self._actions.records) + _FIELD_SIZE * len(self._types)
        to_types_end = _leb128(len(sites_header) + rest, is_signed=False)
        yield from _bytes(bytes([_OMITTED, _INDIRECT_RELATIVE_32]) + to_types_end + sites_header)
        ends = [*(site.start for site in self._sites[1:]), f"{name}.end"]
        for site, end, action in zip(self._sites, ends, actions, strict=True):
            pad = "0" if site.pad is None else f"{site.pad}-{name}.start"
            yield f"\t.long {site.start}-{name}.start, {end}-{site.start}, {pad}"
            yield from _bytes(action)
        yield from _bytes(self._actions.records)
        for type_ in reversed(self._types):
            yield "\t.long 0" if type_ is None else f"\t.long {self._pointers.label(type_)}-."
        yield from _bytes(self._actions.filters)
        yield "\t.popsection"


def _bytes(data: bytes | bytearray) -> list[str]:
    return [f"\t.byte {', '.join(map(str, data))}"] if data else []
