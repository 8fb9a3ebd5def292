"""What the verifiers and the lowerings ask of a vector's type."""

from collections.abc import Sequence
from typing import cast

from xdsl.dialects.builtin import ContainerType, ShapedType, VectorType, i1
from xdsl.ir import Attribute, SSAValue
from xdsl.utils.exceptions import VerifyException

Shape = tuple[int, ...]
MASK = VectorType.constr(i1)


def shape_of(value: SSAValue) -> Shape:
    """A scalar has the shape of a 0-D vector."""
    return value.type.get_shape() if isinstance(value.type, ShapedType) else ()


def element_of(value: SSAValue) -> Attribute:
    if isinstance(value.type, ShapedType):
        return cast("ContainerType[Attribute]", value.type).get_element_type()
    return value.type


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise VerifyException(otherwise)


def require_shape(value: SSAValue, shape: Sequence[int]) -> None:
    require(shape_of(value) == tuple(shape), f"{value.type} must have the shape {list(shape)}")


def require_one_element_type(first: SSAValue, *others: SSAValue) -> None:
    for other in others:
        same = element_of(first) == element_of(other)
        require(same, f"{first.type} and {other.type} must have the same element type")
