"""`hir-devirtualize`: direct calls in place of virtual ones."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import Block, Operation, SSAValue

from ...analysis.frequency import block_frequencies
from ...dialects import hir
from ...dialects.ext import build
from ...dialects.interfaces import Operator
from ...frontends.java.classes import ClassFile, MemberRef, Method
from ...frontends.java.errors import LinkageError
from ...frontends.java.translator.joins import Join
from ...frontends.java.translator.references import References
from ...rewriting import Pattern, Rewriter, apply_once
from ..ssa.function_pass import FunctionPass
from .inline import COLD, HOT_SIZE, code_size
from .methods import is_method, program_around, terminators
from .sites import CallSite

_GUARDED = "hir.guarded"
"""Marks the virtual call that is left behind its guards."""


class _Alternatives:
    """Writes the calls that stand for a virtual one. Control meets again after them."""

    def __init__(self, call: hir.CallVirtualOp, references: References) -> None:
        self._call = call
        self._site = CallSite(call, references)
        self._builder = self._site.builder
        self._done = Join()

    def call_if(self, cls: ClassFile, target: Method) -> None:
        """For a receiver of exactly this class. What is written next serves all others."""
        builder, then, otherwise = self._builder, Block(), Block()
        receiver, *_, token = self._call.own_operands
        actual, scope = builder.pure(hir.ClassOfOp, receiver, token), builder.scope
        matches = builder.compute(Operator.EQ, actual, builder.symbol(hir.ClassOp, cls.name))
        builder.end(build.cond_br(matches, then, otherwise))
        builder.start(then, scope)
        self.call(cls, target)
        builder.start(otherwise, scope)

    def call(self, cls: ClassFile, target: Method) -> None:
        receiver, *arguments = self._call.arguments
        narrowed = self._builder.assume_class(receiver, cls.name)
        self._emit(hir.CallOp, str(target), narrowed, *arguments)

    def call_virtually(self) -> None:
        op = self._emit(hir.CallVirtualOp, self._call.subject, *self._call.own_operands)
        op.attributes[_GUARDED] = UnitAttr()

    def _emit(self, kind: type[hir.Invocation], callee: str, *operands: SSAValue) -> Operation:
        result = next(iter(self._call.result_types), None)
        op = self._builder.throwing(self._site, kind, *operands, subject=callee, result=result)
        self._builder.jump(self._done, [*op.results])
        return op

    def finish(self, rewriter: Rewriter) -> None:
        self._site.finish(next(iter(self._builder.open(self._done)), None), rewriter)


@dataclass(eq=False, repr=False)
class CallOnlyTarget(Pattern):
    """Calls a method directly if the receiver's class or the hierarchy leaves only that one."""

    roots = (hir.CallVirtualOp,)

    references: References

    def rewrite(self, op: hir.CallVirtualOp, rewriter: Rewriter) -> None:
        ref = MemberRef.parse(op.subject)
        try:
            method = self.references.hierarchy.resolve_method(ref, static=False)
            target = self.references.target(op.receiver, ref.owner, method)
        except LinkageError:
            return
        if target is not None:
            calls = _Alternatives(op, self.references)
            calls.call(target.owner, target)
            calls.finish(rewriter)


@dataclass(eq=False, repr=False)
class GuardLikelyClasses(Pattern):
    """Tests for each of a few likely classes, if that leads to a method that could be inlined."""

    roots = (hir.CallVirtualOp,)

    references: References
    frequencies: Mapping[Block, float]

    def rewrite(self, op: hir.CallVirtualOp, rewriter: Rewriter) -> None:
        assert op.parent is not None
        if _GUARDED in op.attributes or self.frequencies.get(op.parent, 0) < COLD:
            return
        program = self.references.program
        cls = self.references.receiver_class(op.receiver, MemberRef.parse(op.subject).owner)
        likely = self._likely_targets(op, cls) if cls else {}
        if not cls or not any(code_size(program, each) <= HOT_SIZE for each in likely.values()):
            return
        possible = program.few_instances(cls, len(likely))
        calls = _Alternatives(op, self.references)
        is_exhaustive = possible and all(each in likely for each in possible)
        last = likely.popitem()[1] if is_exhaustive else None
        for each, target in likely.items():
            calls.call_if(each, target)
        if last is None:
            calls.call_virtually()
        else:
            calls.call(last.owner, last)
        calls.finish(rewriter)

    def _likely_targets(self, call: hir.CallVirtualOp, cls: ClassFile) -> dict[ClassFile, Method]:
        program, function, position = self.references.program, call.parent_op(), call.position
        assert isinstance(function, hir.FuncOp)
        caller = position.method or function.method
        try:
            method = program.hierarchy.resolve_method(MemberRef.parse(call.subject), static=False)
            likely = program.likely_classes(cls, method, caller, position.offset)
            return {each: program.hierarchy.select(each, method) for each in likely}
        except LinkageError:  # The dispatch table throws it.
            return {}


class DevirtualizePass(FunctionPass):
    """Calls a method directly if the receiver's class or the class hierarchy leaves only that one.

    Otherwise, where a few classes are likely and their methods could be inlined, it tests for each
    of them. The virtual call stays behind the tests unless no other class is possible.
    """

    name = "hir-devirtualize"
    patterns = (CallOnlyTarget, GuardLikelyClasses)

    def run(self, function: Operation) -> None:
        if is_method(function) and (calls := terminators(function, hir.CallVirtualOp)):
            references = References(program_around(function), function)
            guard = GuardLikelyClasses(references, block_frequencies(function.body))
            apply_once([CallOnlyTarget(references), guard], calls)
