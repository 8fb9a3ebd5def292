"""The `Language` of machine functions for RV64, AArch64 and x86-64, at any stage of llc."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache, partial

from xdsl.dialects.builtin import DictionaryAttr, ModuleOp
from xdsl.ir import Operation

from ....diagnostics import Error
from ....dialects import mach, rv
from ....dialects.mach import FuncOp
from ....dialects.mach.mir import ENVELOPE
from ..listing import listing
from ..program import Pair, Program, Unmodelled
from ..promotion import promote
from .aarch64 import AArch64
from .architecture import Architecture
from .body import Body
from .boxing import unboxed_read
from .calls import on_entry
from .ranges import Ranges
from .riscv import RiscV
from .symbols import Globals
from .version import Shared, Version
from .x86 import X86

_CPUS: Mapping[str, Architecture] = {
    rv.TARGET: RiscV(),
    **dict.fromkeys(("aarch64", "arm64"), AArch64()),
    **dict.fromkeys(("x86_64", "amd64"), X86()),
}
_TABLES = ("stack", "fixedStack", "constants", "jumpTable")


class MachineLanguage:
    def __init__(self, before: ModuleOp, after: ModuleOp) -> None:
        self.before: Mapping[str, Operation] = {f.sym_name.data: f for f in mach.functions(before)}
        self.after: Mapping[str, Operation] = {f.sym_name.data: f for f in mach.functions(after)}
        self._globals = cache(partial(Globals, before, after))
        self._ranges = cache(lambda module: Ranges(mach.functions(module, rv.TARGET)))
        self._modules = before, after

    def is_unchanged(self, before: Operation, after: Operation) -> bool:
        """Names do not count, nor does the bookkeeping that MIR keeps beside the code."""
        assert isinstance(before, FuncOp) and isinstance(after, FuncOp)
        return _frame(before) == _frame(after) and listing(before) == listing(after)

    def translate(self, before: Operation, after: Operation) -> Pair:
        assert isinstance(before, FuncOp) and isinstance(after, FuncOp)
        cpu = _CPUS.get(before.target.data)
        if cpu is None or cpu is not _CPUS.get(after.target.data):
            raise Unmodelled("only little-endian RV64, AArch64 and x86-64 are modelled")
        try:
            shared = Shared(cpu, before, after, self._globals())
            versions = zip((before, after), self._modules, strict=True)
            programs = [self._program(shared, *version) for version in versions]
        except Error as error:  # The tables lack a register or a mask.
            raise Unmodelled(error.cause) from None
        graph, physical = shared.graph, shared.physical
        old_locals, new_locals = promote(graph, programs)
        usual = {
            on_entry(graph, root): number
            for name, number in cpu.usual.items()
            for root in physical.roots(name)
        }
        return Pair(
            graph,
            programs[0],
            programs[1],
            shared.are_apart,
            usual,
            has_same_frame=shared.frames.is_same and old_locals == new_locals,
            has_prologue=any(shared.frames.is_framed.values()),
            may_fault="dereferenceable" not in shared.declaration,
            obstacle=shared.frames.obstacle or unboxed_read(after),
        )

    def _program(self, shared: Shared, function: FuncOp, module: ModuleOp) -> Program:
        version = Version(shared, function, self.before.__contains__)
        graph, physical = shared.graph, shared.physical
        roots = {*shared.kept, *(root for name in shared.names for root in physical.roots(name))}
        inputs = {root: on_entry(graph, root) for root in sorted(roots, key=lambda r: r.serial)}
        [pointer] = physical.roots(shared.cpu.stack_pointer)
        inputs[pointer] = shared.frames.stack_pointer(function)
        limit = graph.offset(pointer, -shared.cpu.red_zone)
        if function.target.data != rv.TARGET:
            return Program(Body(version, lambda op: ()).translate(), inputs, stack_limit=limit)
        ranges = self._ranges(module)
        entry = Body(version, partial(ranges.facts, version)).translate()
        return Program(entry, inputs, partial(ranges.guesses, version), limit)


def _frame(function: FuncOp) -> object:
    envelope = function.attributes.get(ENVELOPE)
    tables = envelope.data if isinstance(envelope, DictionaryAttr) else {}
    return function.target, function.slots, [tables.get(key) for key in _TABLES]
