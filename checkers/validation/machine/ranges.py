"""What the calling convention promises of RV64 values, and what our range analysis guesses."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial

from xdsl.ir import SSAValue

from ....analysis.facts import Facts
from ....analysis.rv.calls import CallGraph
from ....analysis.rv.code import MachineCode, is_integer
from ....analysis.rv.semantics import A
from ....analysis.rv.values import ANY, Values
from ....analysis.terms import Term
from ....dialects import mach, rv
from ....dialects.interfaces import Operator as Op
from ....dialects.mach import FuncOp, Instr
from ..nodes import Node
from ..program import Condition, Expect, Role, Statement, Supplier
from .calls import passed_in
from .version import Version

_EXTENDED = A.test(Op.EQ, A.low(32).sext())


@cache
def described_by(facts: Facts | None) -> Term:
    if facts is None:
        return A.test(Op.NE, A)
    (_, low, high), (_, zeros, ones) = facts.range, facts.bits
    return A.test(Op.SGE, low) & A.test(Op.SLE, high) & (A & (zeros | ones)).test(Op.EQ, ones)


class Ranges:
    """Of one module."""

    def __init__(self, functions: Iterable[FuncOp]) -> None:
        self._calls = CallGraph(functions)
        self._analysis = Values(MachineCode(), self._calls)

    def guesses(self, version: Version, variable: Node) -> Sequence[Term]:
        if variable.width != 64:
            return ()
        value = version.registers.value_in(variable)
        if value is None or not is_integer(value) or (facts := self._analysis[value]) == ANY:
            return (_EXTENDED,)
        return _EXTENDED, described_by(facts)

    def _known(self, value: SSAValue) -> Term:
        return described_by(self._analysis[value] or ANY)

    def facts(self, version: Version, op: Instr) -> Iterator[Statement]:
        if type(op) is not mach.COPY or not op.results or op.operands:
            return
        graph, variable = version.shared.graph, version.registers.variable(op.result)
        if (extension := rv.extension_in(op.flags)) and extension.width < variable.width:
            extend = graph.sign_extend if extension.signed else graph.resize
            extended = extend(graph.extract(variable, 0, extension.width), variable.width)
            yield Condition(op, Role.ASSUMED, graph.equal(variable, extended))
        if (found := self._calls.suppliers(op.result)) and variable.width == 64:
            suppliers = [_supplier(each, found.register, found.is_result) for each in found.ops]
            yield Expect(op, variable, suppliers, partial(self._known, op.result))


def _supplier(op: Instr, register: str, is_result: bool) -> Supplier:
    function = op.parent_op()
    assert isinstance(function, FuncOp)
    is_known = type(op) is mach.RETURN or not is_result
    return Supplier(function.sym_name.data, op, passed_in(register) if is_known else "")
