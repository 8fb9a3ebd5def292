"""The two kinds of pipeline that can be compared: llc's, and our own back end."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from ...diagnostics import Error
from ...dialects import mach
from ...transforms.insertion import Insertion
from ..building import Build
from ..llc import Changes, SplitRun, read_request
from .corpus import Unit
from .measures import Function, functions_in


@dataclass(frozen=True)
class LlcSide:
    flags: Sequence[str]
    changes: Changes
    llc: str | None = None

    def compile(self, unit: Unit, rival: Side, object_file: Path) -> dict[str, Function]:
        """A cut alone changes llc's scheduling, so this is cut wherever its rival is."""
        request = read_request([*unit.llc_defaults, *self.flags, str(unit.for_llc)])
        cuts = rival.changes if isinstance(rival, LlcSide) else None
        run = SplitRun(request, self.changes, self.llc, rival=cuts)
        assembly = run.compile("-filetype=asm").decode(errors="surrogateescape")
        object_file.write_bytes(run.compile("-filetype=obj"))
        return functions_in(assembly, object_file, unit.architecture)


_FRAME_LAYOUT = "mach-lay-out-frame"


@dataclass(frozen=True, eq=False)
class _CountAccesses(ModulePass):
    """Our assembly does not mark spills, so they are counted while slots still have names."""

    name = "count-accesses"

    to_spill_slots: Counter[tuple[str, str]] = field(default_factory=Counter[tuple[str, str]])
    """By a function's name and a measure's, as is `to_anywhere`."""
    to_anywhere: Counter[tuple[str, str]] = field(default_factory=Counter[tuple[str, str]])

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for function in mach.functions(op):
            slots = function.slots
            for each in function.instructions():
                behaviour = each.behaviour
                if behaviour.is_pinned or not (behaviour.loads or behaviour.stores):
                    continue
                key = function.sym_name.data, "spills" if behaviour.stores else "reloads"
                self.to_anywhere[key] += 1
                self.to_spill_slots[key] += any(
                    type(entry) is mach.Slot
                    and not entry.fixed
                    and slots[entry.index].kind is mach.SlotKind.SPILL
                    for entry in each.form.data
                )


@dataclass(frozen=True)
class OwnSide:
    build: Build

    def compile(self, unit: Unit, rival: Side, object_file: Path) -> dict[str, Function]:
        if unit.path.suffix not in (".c", ".ll"):
            raise Error("our own back end takes C and LLVM IR; llc takes this file")
        c_flags = [*unit.c_flags, *self.build.c_flags] if unit.path.suffix == ".c" else ()
        build = replace(self.build, target=unit.architecture, c_flags=c_flags)
        build.check_insertions([unit.path])
        before, after = _CountAccesses(), _CountAccesses()
        counting = [Insertion(_FRAME_LAYOUT, (before,), False), Insertion(_FRAME_LAYOUT, (after,))]
        assembly = replace(build, insertions=[*build.insertions, *counting]).compile_file(unit.path)
        written = object_file.with_suffix(".s")
        written.write_bytes(assembly.encode(errors="surrogateescape"))
        build.tools.link([written], object_file, ["-c"])

        functions = functions_in(assembly, object_file, unit.architecture)
        counts = before.to_spill_slots
        if unit.architecture != "x86_64":  # llc counts the prologue's saves, unless it pushes them.
            counts += after.to_anywhere - before.to_anywhere
        for name, function in functions.items():
            function.values.update({each: counts[name, each] for each in ("spills", "reloads")})
        return functions


Side = LlcSide | OwnSide
