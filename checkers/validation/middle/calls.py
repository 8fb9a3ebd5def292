"""The ops that the outside sees: calls, atomic accesses, and any other that has effects."""

from __future__ import annotations

from collections.abc import Hashable

from xdsl.dialects import llvm
from xdsl.ir import Operation

from ....dialects import ext
from ....dialects.ext import abi
from ....dialects.ext.atomics import ATOMIC_OPS
from ....dialects.interfaces import FUNCTION, Call, Effects
from ..nodes import Node
from ..program import CALLEE, Argument, Event, Output
from .accesses import passed
from .code import Frame
from .objects import Purpose
from .operations import identity_of
from .symbols import has_body
from .values import Lane, fields_of, part_named, widths_of

_NOT_OF_THE_CALL = frozenset(
    ("callee", "operandSegmentSizes", "op_bundle_sizes", "argument_counts", "TailCallKind")
)
_USUAL = (llvm.CallingConventionAttr("ccc"), llvm.FastMathAttr(None))
_SUPPORT_ROUTINES = ("__", "memcpy", "memmove", "memset", "fmod")
"""How the names start of functions that a right pass may call in place of an op."""
_BARRIERS = (*ATOMIC_OPS, ext.BarrierOp, llvm.LoadOp, llvm.StoreOp)
"""A run takes these for calls. The last two come here only if they are atomic."""


def _outputs(frame: Frame, op: Operation) -> list[Output]:
    """In runs, the outside gives no poison."""
    code, outputs = frame.code, list[Output]()
    for result in op.results:
        lanes = frame.variables(result)
        whole = "the result" if len(op.results) == 1 else f"result {result.index}"
        for n, (bits, poison) in enumerate(lanes):
            outputs.append(Output(bits, label := part_named(whole, n, len(lanes))))
            outputs += () if code.is_for_runs else [Output(poison, f"whether {label} is poison")]
        is_clean = code.is_for_runs
        frame.values[result] = [Lane(b, code.graph.false if is_clean else p) for b, p in lanes]
    return outputs


def _convention(op: Operation, facts: Call) -> Hashable:
    stated = {**op.attributes, **op.properties}
    signature = stated.get("var_callee_type")
    if isinstance(signature, llvm.LLVMFunctionType) and not signature.is_variadic:
        del stated["var_callee_type"]
    kept = {(k, v) for k, v in stated.items() if k not in _NOT_OF_THE_CALL and v not in _USUAL}
    types = [each.type for each in (*facts.arguments(op), *op.results)]
    return frozenset(kept), tuple(field.type for each in types for field in fields_of(each))


def translate_call(frame: Frame, op: Operation, facts: Call, threw: Node | None = None) -> None:
    """`threw` is a variable, which learns whether it did."""
    code, name = frame.code, facts.callee(op)
    if name is not None:
        target = code.objects.symbol(code.symbols, name)
    elif (pointer := facts.pointer(op)) is not None:
        [(target, poison)] = frame[pointer]
        code.forbid(op, poison, "a call through poison")
    else:
        translate_effect(frame, op, Effects(True, True, True))
        return
    values = facts.arguments(op)
    passing = abi.argument_passing(op) if "ext.arg_attrs" in op.attributes else ()
    copied = {n for n, each in enumerate(passing) if each.byval}
    arguments = [Argument(CALLEE, target)]
    for n, value in enumerate(values):
        arguments += passed(f"argument {n + 1}", frame[value], is_compared=n not in copied)
    outputs = [*_outputs(frame, op), *([Output(threw, "whether it throws")] if threw else ())]
    shape = _convention(op, facts), widths_of(op.result_types)
    event = Event(op, "a call", shape, arguments, outputs)
    callee = code.symbols.ops.get(name or "")
    callee_facts = FUNCTION[type(callee)]
    if callee is not None and callee_facts and (effects := callee_facts.declared_effects(callee)):
        has_pointers = any(isinstance(each.type, llvm.LLVMPointerType) for each in values)
        event.is_confined = True
        event.reads_memory = has_pointers
        event.writes_memory = has_pointers and effects.writes
    event.layout = widths_of([each.type for each in values]), widths_of(op.result_types)
    is_new = name is not None and name not in code.objects.first.ops
    is_support = not has_body(callee) and (is_new or (name or "").startswith(_SUPPORT_ROUTINES))
    event.is_certain = abi.BUILTIN not in op.attributes and not is_support
    if code.objects.purpose is Purpose.FIRST_CALL and (name is None or has_body(callee)):
        event.is_understood = False
    code.event(event)


def translate_effect(frame: Frame, op: Operation, effects: Effects) -> None:
    """Both versions must do it in the same order, with the same operands and the same memory."""
    arguments = [
        each
        for n, value in enumerate(op.operands)
        for each in passed(f"operand {n + 1}", frame[value])
    ]
    event = Event(op, f"'{op.name}'", identity_of(op), arguments, _outputs(frame, op))
    event.writes_memory = effects.writes
    event.is_understood = isinstance(op, _BARRIERS)
    if event.is_understood:  # One may be lowered to others.
        event.what, event.layout = "an atomic access or a fence", (op.name, *op.operand_types)
    frame.code.event(event)
