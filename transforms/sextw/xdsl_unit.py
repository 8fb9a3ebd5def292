"""Code in xDSL's own RISC-V dialects, as `sextw-removal` reads and changes it."""

from __future__ import annotations

from collections.abc import Iterable

from xdsl.dialects import rv64
from xdsl.dialects.riscv.ops import AddwOp, LwOp, MulwOp, MVOp, SubwOp
from xdsl.dialects.riscv.registers import IntRegisterType
from xdsl.ir import Operation

from ...analysis.rv.code import Code
from ...analysis.rv.xdsl_code import XDSLCode, is_allocated
from ...rewriting import Rewriter
from .extensions import Extension, may_be_extension
from .unit import Unit, own_ops, replace_keeping_name

_NARROW: dict[str, type[Operation]] = {
    "addw": AddwOp,
    "subw": SubwOp,
    "mulw": MulwOp,
    "lw": LwOp,
    "srai": rv64.SraiOp,
}
"""xDSL cannot parse an `addiw`, nor build a `slliw` or `srliw`, so nothing is narrowed to those."""


class XDSLUnit(Unit):
    """A function, or the ops of a module that stand outside any."""

    def __init__(self, root: Operation) -> None:
        self._root = root

    def read(self) -> Code:
        return XDSLCode(list(own_ops(self._root)))

    def candidates(self) -> Iterable[Operation]:
        return (op for op in own_ops(self._root) if may_be_extension(type(op)))

    def can_remove(self, extension: Extension) -> bool:
        # After allocation, the first of a pair may have been the last use of its source's register.
        return not extension.is_pair or not (extension.shift or is_allocated(extension.source))

    def bypass(self, extension: Extension, rewriter: Rewriter) -> None:
        op, source = extension.op, extension.source
        (result,) = op.results
        if is_allocated(result) or result.type != source.type:
            assert isinstance(result.type, IntRegisterType)
            replace_keeping_name(op, MVOp(source, rd=result.type), rewriter)
        else:
            rewriter.replace(op, (), (source,))

    def can_narrow(self, op: Operation, name: str) -> bool:
        return name in _NARROW and op.name != "riscv.zext.w"

    def narrow(self, op: Operation, name: str, rewriter: Rewriter) -> None:
        new = _NARROW[name].create(
            operands=op.operands,
            result_types=op.result_types,
            attributes=op.attributes,
            properties=op.properties,
        )
        replace_keeping_name(op, new, rewriter)
