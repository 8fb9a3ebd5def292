"""The changes that `sextw-removal` makes, in xDSL's own RISC-V dialects."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects import rv64
from xdsl.dialects.riscv.ops import AddwOp, LwOp, MulwOp, MVOp, SubwOp
from xdsl.dialects.riscv.registers import IntRegisterType
from xdsl.ir import Operation, SSAValue

from ...analysis.rv.xdsl_code import XDSLCode, is_allocated
from .editor import Editor
from .extensions import Extension

_NARROW: dict[str, type[Operation]] = {
    "addw": AddwOp,
    "subw": SubwOp,
    "mulw": MulwOp,
    "lw": LwOp,
    "srai": rv64.SraiOp,
}
"""xDSL cannot parse an `addiw`, nor build a `slliw` or `srliw`, so nothing is narrowed to those."""


class XDSLEditor(Editor):
    def __init__(self, ops: Sequence[Operation]) -> None:
        super().__init__(XDSLCode(ops))

    def can_remove(self, extension: Extension) -> bool:
        # After allocation, the first of a pair may have been the last use of its source's register.
        return not extension.is_pair or not (extension.shift or is_allocated(extension.source))

    def can_narrow(self, op: Operation, name: str) -> bool:
        return name in _NARROW and op.name != "riscv.zext.w"

    def narrow(self, op: Operation, name: str) -> None:
        new = _NARROW[name].create(
            operands=op.operands,
            result_types=op.result_types,
            attributes=op.attributes,
            properties=op.properties,
        )
        self._replace(op, new)

    def _bypass(self, extension: Extension, source: SSAValue) -> None:
        (result,) = extension.op.results
        if is_allocated(result) or result.type != source.type:
            assert isinstance(result.type, IntRegisterType)
            self._replace(extension.op, MVOp(source, rd=result.type))
        else:
            self._replace(extension.op, source)
