"""`hir-devirtualize`: direct calls in place of virtual ones."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import Block

from ...analysis.cfg import Edge
from ...analysis.frequency import block_frequencies
from ...dialects import hir
from ...dialects.ext import build
from ...dialects.interfaces import Operator
from ...frontends.java.classes import ClassFile, MemberRef, Method
from ...frontends.java.errors import LinkageError
from ...frontends.java.program import Program
from ...frontends.java.translator import Builder, Optimizations
from ...frontends.java.translator.joins import Join
from ...frontends.java.translator.references import References
from ..ssa.edit.ops import replace_uses
from .edits import SiteOf, terminators
from .inline import COLD, HOT_SIZE, code_size
from .method_pass import MethodPass

_GUARDED = "hir.guarded"
"""Marks the virtual call that is left behind its guards."""

_Guess = tuple[ClassFile | None, Method | None]
"""A class to test for, or None for all others; and its method, or None for a virtual call."""


@dataclass(frozen=True)
class DevirtualizePass(MethodPass):
    """Calls a method directly if the receiver's class or the class hierarchy leaves only that one.

    Otherwise, where a few classes are likely and their methods could be inlined, it tests for each
    of them. The virtual call stays behind the tests unless no other class is possible.
    """

    name = "hir-devirtualize"

    def run(self, function: hir.FuncOp, program: Program) -> None:
        calls = terminators(function, hir.CallVirtualOp)
        if not calls:
            return
        references, frequencies = References(program, function), block_frequencies(function.body)
        for call in calls:
            assert call.parent is not None
            is_warm = frequencies[call.parent] >= COLD and _GUARDED not in call.attributes
            try:
                guesses = _guesses(call, references, function.method if is_warm else None)
            except LinkageError:
                continue
            if guesses:
                _replace(
                    call,
                    guesses,
                    Builder(program, function, call.parent, Optimizations(), references),
                )


def _guesses(call: hir.CallVirtualOp, references: References, caller: str | None) -> list[_Guess]:
    program, ref, receiver = references.program, MemberRef.parse(call.subject), call.operands[0]
    method = program.hierarchy.resolve_method(ref, static=False)
    if target := references.target(receiver, ref.owner, method):
        return [(None, target)]
    cls, position = references.receiver_class(receiver, ref.owner), call.position
    if cls is None or caller is None:
        return []
    likely = program.likely_classes(cls, method, position.method or caller, position.offset)
    try:
        targets = [program.hierarchy.select(each, method) for each in likely]
    except LinkageError:  # The dispatch table throws it.
        return []
    if not any(code_size(program, target) <= HOT_SIZE for target in targets):
        return []
    guesses: list[_Guess] = [*zip(likely, targets, strict=True)]
    if (possible := program.few_instances(cls, len(likely))) and {*possible} <= {*likely}:
        return [*guesses[:-1], (None, targets[-1])]
    return [*guesses, (None, None)]


def _replace(call: hir.CallVirtualOp, guesses: Sequence[_Guess], builder: Builder) -> None:
    site, following, done = SiteOf(call), Edge(call, 0), Join()
    receiver, *arguments, token = call.own_operands
    result = call.results[0].type if call.results else None
    call.detach()
    for cls, target in guesses:
        otherwise, scope = Block(), builder.scope
        if cls is not None:
            actual, then = builder.pure(hir.ClassOfOp, receiver, token), Block()
            matches = builder.compute(Operator.EQ, actual, builder.symbol(hir.ClassOp, cls.name))
            builder.end(build.cond_br(matches, then, otherwise))
            builder.start(then, scope)
        if target is None:
            op = builder.throwing(
                site, type(call), *call.own_operands, subject=call.subject, result=result
            )
            op.attributes[_GUARDED] = UnitAttr()
        else:
            narrowed = builder.assume_class(receiver, (cls or target.owner).name)
            op = builder.throwing(
                site, hir.CallOp, narrowed, *arguments, subject=str(target), result=result
            )
        builder.jump(done, [*op.results])
        if cls is not None:
            builder.start(otherwise, scope)
    for old, new in zip(call.results, builder.open(done), strict=True):
        assert new is not None
        replace_uses(old, new)
    builder.end(build.br(following.target, following.arguments))
    builder.finish()
    call.drop_all_references()
