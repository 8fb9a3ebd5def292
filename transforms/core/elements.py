"""How the elements of a `memref` lie in memory."""

from xdsl.dialects.builtin import VectorType
from xdsl.ir import Attribute, SSAValue
from xdsl.utils.hints import isa

from ...dialects.ext import build, layout
from .types import lower_type


def storage_type(element: Attribute) -> Attribute:
    """As in MLIR, a vector is arrays of its rows, each of which may be padded."""
    if isa(element, VectorType):
        *outer, row = element.get_shape() or (1,)
        return layout.array_type(outer, VectorType(lower_type(element.element_type), [row]))
    return lower_type(element)


def load_element(
    emit: build.Emitter, address: SSAValue, element: Attribute, alignment: int | None = None
) -> SSAValue:
    return emit(build.load(address, lower_type(element), alignment))


def store_element(
    emit: build.Emitter,
    value: SSAValue,
    address: SSAValue,
    element: Attribute,
    alignment: int | None = None,
) -> None:
    emit.insert(build.store(value, address, alignment))
