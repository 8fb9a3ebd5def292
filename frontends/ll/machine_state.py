"""The intrinsics for what the CPU or the ABI keeps: frames, counters and the rounding mode."""

from xdsl.dialects import llvm
from xdsl.dialects.builtin import i16, i32, i64
from xdsl.ir import SSAValue

from ...diagnostics import Error
from ...dialects import ext
from ...dialects.ext import build
from .body import Body

_RECORD_OFFSETS = {"x86_64": 0, "aarch64": 0, "riscv64": -16}
"""From a frame pointer to the caller's, which the return address follows."""
_DEEPEST_FRAME = 1024

# `FLT_ROUNDS`, in a nibble for each value of the CPU's field.
_ROUNDINGS = {"x86_64": 0x0231, "aarch64": 0x0321, "riscv64": 0x42301}

_THREAD_POINTERS = {
    "x86_64": "movq %fs:0, $0",
    "aarch64": "mrs $0, tpidr_el0",
    "riscv64": "mv $0, tp",
}
_COUNTERS = {"aarch64": "mrs $0, cntvct_el0", "riscv64": "rdcycle $0"}
_PRESERVED = {
    "x86_64": ["rbx", *(f"r{number}" for number in range(12, 16))],
    "aarch64": [*(f"x{number}" for number in range(19, 29)), *(f"d{n}" for n in range(8, 16))],
    "riscv64": [*(f"s{number}" for number in range(1, 12)), *(f"fs{n}" for n in range(12))],
}
"""Besides the frame pointer."""


def _cpu(body: Body) -> str:
    if body.cpu not in _RECORD_OFFSETS:
        raise Error(f"this intrinsic needs a target triple for {', '.join(_RECORD_OFFSETS)}")
    return body.cpu


def _from_record(body: Body, frame: SSAValue, offset: int) -> SSAValue:
    address = body.emit.offset(frame, _RECORD_OFFSETS[_cpu(body)] + offset, inbounds=False)
    return body.emit(ext.VolatileLoadOp(address, build.PTR))


def frame_address(body: Body, depth: int) -> SSAValue:
    if not 0 <= depth <= _DEEPEST_FRAME:
        raise Error(f"the depth of a frame must be from 0 to {_DEEPEST_FRAME}")
    frame = body.emit(ext.FrameAddressOp())
    for _ in range(depth):
        frame = _from_record(body, frame, 0)
    return frame


def return_address(body: Body, depth: int) -> SSAValue:
    address = _from_record(body, frame_address(body, depth), 8)
    if body.cpu != "aarch64":
        return address
    # xpaclri takes off a signature, and is no instruction on a CPU that has none.
    return body.emit(ext.AssemblyOp("hint #7", ["={x30}", "0"], [address], [build.PTR], ()))


def rounding_mode(body: Body) -> SSAValue:
    emit, cpu = body.emit, _cpu(body)
    if cpu == "x86_64":
        emit.insert(ext.AssemblyOp("fnstcw $0", ["=*m"], [slot := body.temporary(i16)]))
        mode = emit.binary(llvm.LShrOp, emit(build.load(slot, i16)), 10)
    elif cpu == "aarch64":
        mode = emit.binary(llvm.LShrOp, emit(ext.AssemblyOp("mrs $0, fpcr", ["=r"], (), [i64])), 22)
    else:
        mode = emit(ext.AssemblyOp("frrm $0", ["=r"], (), [i64]))
    field = emit.binary(llvm.AndOp, emit.resize(mode, i32), 7 if cpu == "riscv64" else 3)
    table = emit.constant(_ROUNDINGS[cpu], i32)
    shifted = emit.binary(llvm.LShrOp, table, emit.binary(llvm.ShlOp, field, 2))
    return emit.binary(llvm.AndOp, shifted, 7)


def thread_pointer(body: Body) -> SSAValue:
    return body.emit(ext.AssemblyOp(_THREAD_POINTERS[_cpu(body)], ["=r"], (), [build.PTR]))


def cycle_counter(body: Body) -> SSAValue:
    if (cpu := _cpu(body)) == "x86_64":
        from .x86_intrinsics import in_two_halves

        return in_two_halves(body.emit, "rdtsc")[0]
    return body.emit(ext.AssemblyOp(_COUNTERS[cpu], ["=r"], (), [i64]))


def save_registers(body: Body) -> None:
    """Into the frame, where a conservative garbage collector finds the callers' pointers."""
    clobbers = [f"~{{{name}}}" for name in _PRESERVED[_cpu(body)]]
    body.emit.insert(ext.AssemblyOp("", ["r", *clobbers], [frame_address(body, 0)]))


def clear_cache(body: Body, start: SSAValue, end: SSAValue) -> None:
    """Make code that was just written ready to run. RISC-V's `__clear_cache` does nothing."""
    if (cpu := _cpu(body)) == "x86_64":
        body.emit.insert(ext.BarrierOp(start, end))
    elif cpu == "aarch64":
        body.library_call("__clear_cache", [start, end], build.VOID)
    else:
        body.library_call("__riscv_flush_icache", [start, end, body.emit.constant(0, i64)], i32)
