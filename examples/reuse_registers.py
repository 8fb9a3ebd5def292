"""Liveness after allocation: on RISC-V, compute in place, so that an instruction compresses.

    addi a2, a0, 8          addi a0, a0, 8      (two bytes, not four)
    sd   a2, 16(a1)    ->   sd   a0, 16(a1)

lowerdeck llc --load reuse_registers.py --insert-after machine-cp:last=reuse-registers IN.ll
"""

from dataclasses import dataclass

from lowerdeck.analysis.liveness import Liveness
from lowerdeck.dialects import mach, rv
from lowerdeck.rewriting import Pattern, Rewriter, apply_once
from lowerdeck.transforms.mach.stage import MachinePass

COMPACT = {f"x{number}" for number in range(8, 16)}  # Every short form can name these.


@dataclass
class ComputeInPlace(Pattern):
    """Puts a short-lived result into its source's register, if nothing else wants that."""

    liveness: Liveness
    mir_opcodes = ("ADDI", "ADDIW", "SLLI", "SRLI", "SRAI", "ANDI")

    def rewrite(self, op: mach.Instr, rewriter: Rewriter) -> None:
        result, source, number = op.rd, op.rs1, op.immediate
        if not isinstance(number, int) or not -32 <= number < 32 or number == 0:
            return
        if source.name not in COMPACT - {result.name} or self.liveness.is_live_after(source, op):
            return
        reader = op.next_op
        while isinstance(reader, mach.Instr) and not reader.behaviour.is_pinned:
            if any(each.name in (result.name, source.name) for each in reader.form.registers):
                break
            reader = reader.next_op
        mentions = [each for each in reader.form.registers if each.name == result.name]
        if not mentions or any(each.flags & (mach.DEF | mach.IMPLICIT) for each in mentions):
            return
        is_free = all(each.flags & mach.RENAMABLE for each in (result, *mentions))
        if is_free and not self.liveness.is_live_after(result, reader):
            for each in (op, reader):
                each.rename(result.name, source.name)
                rewriter.notify_op_modified(each)


class ReuseRegisters(MachinePass):
    name = "reuse-registers"
    target = rv.TARGET
    mir_stages = (mach.Stage.ALLOCATED, mach.Stage.FRAMED)
    patterns = (ComputeInPlace,)

    def run(self, function: mach.FuncOp, machine: mach.Machine) -> None:
        apply_once([ComputeInPlace(Liveness(function))], function.instructions())
