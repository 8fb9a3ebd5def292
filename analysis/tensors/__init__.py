"""Plans for giving tensors memory: which updates are made in place, and who frees each buffer."""

from xdsl.dialects.builtin import FunctionType, TensorType, UnrankedTensorType
from xdsl.ir import Attribute, SSAValue


def is_tensor(value: SSAValue) -> bool:
    return isinstance(value.type, TensorType | UnrankedTensorType)


def mentions_tensors(type_: Attribute | None) -> bool:
    if isinstance(type_, FunctionType):
        return any(map(mentions_tensors, (*type_.inputs, *type_.outputs)))
    return isinstance(type_, TensorType | UnrankedTensorType)
