"""The words for what `call.ll` has found wrong."""

from typing import Any

from ...runtime.python.frames import Array, Call, Fault
from .signatures import ArrayType, Signature, Slot


def explain(signature: Signature, frame: bytearray, arguments: tuple[Any, ...]) -> Exception:
    call, prefix = Call.from_buffer(frame), f"{signature.name}():"
    fault = Fault(call.failure)
    if fault is Fault.NO_MEMORY:
        return MemoryError(f"{prefix} cannot allocate {call.first % (1 << 64)} bytes")
    if fault is Fault.BAD_FREE:
        return ValueError(f"{prefix} it frees memory twice, or memory that it has not allocated")
    slot, given = signature.arguments[call.first], arguments[call.first]
    if fault is Fault.FREED_ARGUMENT:
        return ValueError(f"{prefix} it frees {slot.name}, whose memory is Python's")
    view = view_of(signature, slot, given)
    wanted = f"{prefix} {slot.name} must be a {slot.type}, but"
    match fault:
        case Fault.ELEMENT:
            if hasattr(given, "dtype"):
                return TypeError(f"{wanted} has the dtype {given.dtype}")
            return TypeError(f"{wanted} has the format '{view.format}'")
        case Fault.RANK:
            return ValueError(f"{wanted} has the rank {view.ndim}, with the shape {view.shape}")
        case Fault.SIZE:
            return ValueError(f"{wanted} has the shape {view.shape}")
        case Fault.STRIDE:
            assert isinstance(slot.kind, ArrayType)
            is_dense = slot.kind.geometry is not None and slot.kind.geometry.is_row_major
            advice = "; it must be C-contiguous" if is_dense else ""
            return ValueError(f"{wanted} has the strides {view.strides} in bytes{advice}")
        case Fault.ALIGNMENT:
            alignment = _record(signature, call.first).alignment
            return ValueError(f"{prefix} {slot.name} is not aligned to {alignment} bytes")
        case Fault.READ_ONLY:
            return ValueError(f"{prefix} {slot.name} is read-only, but may be written")
        case _:
            return TypeError(f"{wanted} is not a strided buffer")


def _record(signature: Signature, position: int) -> Array:
    number = sum(isinstance(each.kind, ArrayType) for each in signature.arguments[:position])
    return Array.from_buffer_copy(signature.template, signature.record_offset(number))


def view_of(signature: Signature, slot: Slot, given: Any) -> memoryview:
    try:
        return memoryview(given)
    except (TypeError, ValueError, BufferError) as error:
        cause = f"{slot.name} must be an array for a {slot.type}: {error}"
        raise TypeError(f"{signature.name}(): {cause}") from None


def wrong_scalar(signature: Signature, slot: Slot, given: Any, error: Exception) -> Exception:
    wanted = f"{signature.name}(): {slot.name}"
    if isinstance(error, ValueError | OverflowError):
        return ValueError(f"{wanted} does not fit in {slot.type}")
    return TypeError(f"{wanted} must be a value of {slot.type}, not a '{type(given).__name__}'")
