"""DMA. A CPU has no engine for it, so a transfer is over by the time that it has started."""

from collections.abc import Callable

from xdsl.dialects import llvm
from xdsl.ir import Operation

from ...diagnostics import Error
from ...dialects.core.dma import Element, transfer_of
from ...dialects.ext import Intrinsic, build, layout
from .buffers import advance
from .control import loop_nest
from .extents import multiply
from .geometry import geometry_of
from .lowering import Lowering, Values


def copy_at_once(
    op: Operation, lowering: Lowering, indices_of: Callable[[Element], Values]
) -> Values:
    """A `memcpy` for each chunk. Without a stride, all elements are one chunk."""
    emit, transfer = lowering.emit, transfer_of(op)
    for side in transfer.sides:
        if not geometry_of(side.type).is_row_major:
            raise Error(f"'{op.name}' is not supported on {side.type}, which may have gaps")
    if all(map(transfer.is_strided, transfer.sides)):
        raise Error(f"'{op.name}' with a stride needs two memory spaces: it applies to the lower")
    count = lowering[transfer.count]
    chunk = count if transfer.chunk is None else lowering[transfer.chunk]
    stride = chunk if transfer.stride is None else lowering[transfer.stride]
    steps = [stride if transfer.is_strided(side) else chunk for side in transfer.sides]
    starts = [
        lowering.buffer(side.array).address(emit, indices_of(side)) for side in transfer.sides
    ]
    element = lowering.buffer(transfer.source.array).element

    def copy_chunk(done: Values, addresses: Values) -> Values:
        source, destination = addresses
        length = emit.intrinsic(Intrinsic.SMIN, chunk, emit.binary(llvm.SubOp, count, done[0]))
        size = lowering.index(multiply(emit, length, layout.size_of(element)))
        lowering.call("memcpy", [destination, source, size], build.PTR)
        return [advance(emit, at, element, by) for at, by in zip(addresses, steps, strict=True)]

    loop_nest(lowering, [(lowering.index(0), count, chunk)], starts, copy_chunk)
    return ()
