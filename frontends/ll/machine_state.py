"""The intrinsics that read what the CPU or the ABI keeps: frames and the rounding mode."""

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
