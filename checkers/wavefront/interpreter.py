"""Launches a work-group, and follows each of its waves through branches and calls.

No prologue exists yet, so a return does what LLVM's will: it gives back the active lanes of
callee-saved VGPRs, and the inactive lanes of those that the callee has reserved. Any other lane
stays as the callee left it, and what a call may clobber becomes undefined.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from functools import cache

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, Operation

from ...diagnostics import Error
from ...diagnostics.ir import error_at
from ...dialects import gcn, mach
from ...dialects.gcn import WWMState, envelope, words_of
from ...dialects.gcn.lanes import physical_words
from ...dialects.gcn.machine import CALLEE_SAVED_SGPRS, CALLEE_SAVED_VGPRS, RETURN_ADDRESS
from ...dialects.gcn.subtarget import Subtarget
from ...dialects.mach import DEF, BlockRef, Flow, FuncOp, Instr, Reg, Symbol, mir_yaml
from .instructions import Executor
from .operations import WORD
from .wave import Fault, Frame, Memory, Wave, Word, cells_of, is_vector

Argument = int | Sequence[int]
"""A 32-bit number, or the words of a buffer that the kernel gets a pointer to."""

_CODE = 0xC0DE << 48
_ALWAYS_KEPT = ("sgpr0", "sgpr1", "sgpr2", "sgpr3", "sgpr32", "sgpr33", "exec_lo", "exec_hi")
_DEEPEST = 1000
_CONDITIONS = {
    "S_CBRANCH_SCC0": ("scc", False),
    "S_CBRANCH_SCC1": ("scc", True),
    "S_CBRANCH_VCCZ": ("vcc", False),
    "S_CBRANCH_VCCNZ": ("vcc", True),
    "S_CBRANCH_EXECZ": ("exec", False),
    "S_CBRANCH_EXECNZ": ("exec", True),
}
"""The register that a branch tests, and whether it is taken if that is not zero."""


def run_kernel(
    module: ModuleOp,
    arguments: Sequence[Argument],
    kernel: str | None = None,
    threads: int = 64,
    most_steps: int = 1_000_000,
) -> list[list[int]]:
    """Run one work-group of `threads`, a wave after the other, and give the buffers' contents.

    `kernel` may be left out if there is only one. A wave that takes `most_steps` is an error.
    """
    functions = mach.functions(module, gcn.TARGET)
    found = [f for f in functions if envelope.is_kernel(f) and kernel in (None, f.sym_name.data)]
    if len(found) != 1:
        wanted = "kernels" if kernel is None else f"kernels named `{kernel}`"
        raise Error(f"the input has {len(found)} {wanted}; one is needed")
    memory = Memory()
    segment: list[Word] = []
    for argument in arguments:
        if isinstance(argument, int):
            segment.append(argument & WORD)
        else:
            address = memory.allocate([word & WORD for word in argument])
            segment += [*[None] * (len(segment) % 2), address & WORD, address >> 32]
    buffers = list(memory.buffers)
    segment_address = memory.allocate(segment)
    size = Subtarget.of(found[0]).wave_size
    for first in range(0, threads, size):
        wave = _launch(found[0], size, range(first, min(first + size, threads)), segment_address)
        _Run(functions, wave, memory).finish(most_steps)
    return [[word or 0 for word in buffer] for buffer in buffers]


def _launch(kernel: FuncOp, size: int, threads: range, segment_address: int) -> Wave:
    wave = Wave(size, kernel)
    wave.set_scalar(Reg("exec"), (1 << len(threads)) - 1)
    inputs: dict[str, int | list[Word]] = {"kernargSegmentPtr": segment_address}
    for axis in "ZYX":  # X is last, as the three may be packed into one register.
        inputs[f"workGroupID{axis}"] = 0
        inputs[f"workItemID{axis}"] = [threads.start + n if axis == "X" else 0 for n in range(size)]
    for name, value in inputs.items():
        if register := envelope.info_register(kernel, "argumentInfo", name, "reg"):
            if isinstance(value, int):
                wave.set_scalar(Reg(register), value)
            else:
                wave.set_lanes(Reg(register), value, wave.exec)
    return wave


class _Run:
    def __init__(self, functions: list[FuncOp], wave: Wave, memory: Memory) -> None:
        self.functions = functions
        self.wave = wave
        self.executor = Executor(wave, memory)
        self.whole_wave_cells = cache(_whole_wave_cells)

    def finish(self, most_steps: int) -> None:
        op = _start(self.wave.frames[0].function.body.first_block)
        for _ in range(most_steps):
            if op is None:
                return
            try:
                op = self._step(op) if isinstance(op, Instr) else op.next_op
            except Fault as fault:
                assert isinstance(op, Instr)
                function = self.wave.frames[-1].function.sym_name.data
                raise error_at(
                    op, f"{op.mir_name or op.name} in {function} {fault.cause}"
                ) from None
        if op is not None:
            raise error_at(op, f"a wave is still running after {most_steps} steps")

    def _step(self, op: Instr) -> Operation | None:
        """Run an instruction, and give the next."""
        name, wave = op.mir_name, self.wave
        if type(op) is mach.JUMP:
            return _start(op.successors[0])
        if name in _CONDITIONS or name == "S_BRANCH":
            return self._branch(op)
        if type(op) is mach.LEAVE and op.parent and op.parent.next_block in op.successors:
            return _start(op.parent.next_block)
        if name == "S_ENDPGM":
            return None
        if type(op) is mach.RETURN:
            return self._return()
        if op.opcode.is_terminator:
            raise Fault("ends a block in a way that the interpreter cannot follow")
        if name == "SI_CALL":
            return self._call(op)
        if name == "SI_PC_ADD_REL_OFFSET":
            target, symbol, *_ = op.form.data
            wave.set_scalar(target, self._address_of(symbol))
        elif type(op) is mach.IMPLICIT_DEF and isinstance(register := op.rd, Reg):
            self._undefine(register)
        else:
            self.executor.run(op)
        return op.next_op

    def _undefine(self, register: Reg) -> None:
        wave = self.wave
        if not is_vector(register):
            return wave.set_scalar(register, None)
        for cell in cells_of(register):
            is_whole = cell in self.whole_wave_cells(wave.frames[-1].function)
            wave.set_word(cell, wave.undefined, wave.everyone if is_whole else wave.exec)

    def _branch(self, op: Instr) -> Operation | None:
        is_taken = True
        if op.mir_name in _CONDITIONS:
            register, if_set = _CONDITIONS[op.mir_name]
            if (value := self.wave.mask(Reg(register))) is None:
                raise Fault(f"branches on an undefined {register.upper()}")
            is_taken = bool(value) == if_set
        if op.opcode.flow is Flow.BRANCH:
            return _start(op.successors[0 if is_taken else 1])
        if not is_taken:
            return op.next_op
        for block in self.wave.frames[-1].function.body.blocks:
            if (label := mach.label_of(block)) and BlockRef(label.info.number) in op.form.data:
                return label
        raise Fault("names no block")

    def _address_of(self, symbol: object) -> int:
        for index, function in enumerate(self.functions):
            if isinstance(symbol, Symbol) and function.sym_name.data == symbol.name:
                if "gotpcrel" not in (symbol.modifier or ""):
                    return _CODE + index
                return self.executor.memory.constant(_CODE + index)
        raise Fault("takes the address of something that is no function of this file")

    def _call(self, op: Instr) -> Operation | None:
        wave = self.wave
        index = (wave.scalar(op.form.data[1], 64) or 0) - _CODE
        if not 0 <= index < len(self.functions):
            raise Fault("calls an undefined or wrong address")
        if len(wave.frames) == _DEEPEST:
            raise Fault(f"nests calls {_DEEPEST} deep")
        wave.set_scalar(op.form.data[0], _CODE - len(wave.frames))
        wave.frames.append(Frame(self.functions[index], op, dict(wave.scalars), dict(wave.vectors)))
        return _start(self.functions[index].body.first_block)

    def _return(self) -> Operation | None:
        wave = self.wave
        frame = wave.frames[-1]
        if frame.call is None:
            return None
        defined = (each for each in frame.call.form.registers if each.flags & DEF)
        results = {word for each in defined for word in physical_words(each)} - {*RETURN_ADDRESS}
        # Until its SGPR spills are lowered, a function has no code that saves the caller's.
        is_allocated = mir_yaml.read(frame.function, "noVRegs") == "true"
        for cell in [*CALLEE_SAVED_SGPRS, "exec_lo", "exec_hi"] if is_allocated else ():
            if wave.scalars.get(cell) != frame.callers_scalars.get(cell):
                raise Fault(f"does not leave the callee-saved ${cell} as it was")
        wave.scalars = {
            **{
                cell: frame.callers_scalars.get(cell)
                for cell in (*CALLEE_SAVED_SGPRS, *_ALWAYS_KEPT)
            },
            **{cell: value for cell, value in wave.scalars.items() if cell in results},
        }
        reserved = {
            word for each in WWMState.of(frame.function).reserved for word in words_of(each)
        }
        for cell in list(wave.vectors):
            callers = frame.callers_vectors.get(cell, wave.undefined)
            if cell in reserved:
                wave.set_word(cell, callers, wave.everyone & ~wave.exec)
            if cell not in results:
                wave.set_word(
                    cell, callers if cell in CALLEE_SAVED_VGPRS else wave.undefined, wave.exec
                )
        wave.frames.pop()
        return frame.call.next_op


def _start(block: Block | None) -> Operation | None:
    return None if block is None else block.first_op


def _whole_wave_cells(function: FuncOp) -> set[Hashable]:
    writes = (op for op in function.instructions() if type(op) is gcn.SPILL_LANE)
    return {cell for op in writes for cell in cells_of(op.form.registers[0])}
