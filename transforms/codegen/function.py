"""Instruction selection for a function, and for a module."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

from xdsl.context import Context
from xdsl.dialects import llvm
from xdsl.dialects.builtin import ModuleOp, StringAttr, UnitAttr
from xdsl.ir import Region

from ...analysis.kept import drop_all
from ...diagnostics import Error
from ...diagnostics.ir import error_at
from ...dialects import ext, mach
from ...dialects.ext import abi, hardening, linkage
from ...dialects.ext.march import FEATURES, march_of
from ...dialects.interfaces import OPTIMIZE_FOR_SIZE
from ...dialects.mach.function import LINKAGE
from ...dialects.mach.machine import DYNAMIC_FRAME
from ...rewriting import Pattern, PatternPass, Rewriter, apply_once
from ...rewriting.monitor import current_observer
from ..ext.vectors.spellings import UpgradeFourLanes, upgrade_four_lanes
from . import calls, casts, control, copies, exceptions, memory, parameters, switches, thread_locals
from .assembly import statements
from .protector import set_guard
from .selector import Selector, rules_of, vector_rules_of
from .unit import Unit

SHARED_SELECTIONS = (
    *(calls, casts, control, copies, exceptions),
    *(memory, parameters, statements, switches, thread_locals),
)
"""For a selector's `selections`: what is the same on every CPU, given its hooks."""


def select_function(selector: Selector) -> mach.FuncOp:
    """The machine code of the selector's function, which stays as it is."""
    selector.declare_blocks()
    entry, has_landing_pads = selector.cfg.entry, selector.has_op(ext.LandingPadOp)
    for block in selector.cfg.blocks:
        selector.start_block(block)
        if block is entry:
            _enter(selector)
        elif has_landing_pads:
            exceptions.receive_exception(selector, block)
        selector.select_ops(block)
    exceptions.record_types(selector)
    if selector.frame.is_dynamic:
        selector.attributes[DYNAMIC_FRAME] = UnitAttr()
    if (observer := current_observer()) is not None:
        observer.succeeded({**selector.selected_values, **selector.blocks})
    source = selector.function
    name = source.get_attr_or_prop("sym_name")
    assert isinstance(name, StringAttr)
    body, slots = selector.body(), selector.frame.slots
    return mach.FuncOp(
        name.data, selector.target, body, slots, selector.attributes, source.location
    )


def _enter(selector: Selector) -> None:
    function = selector.function
    if isinstance(function, llvm.FuncOp):
        if abi.is_local(function) or abi.is_weak(function):
            kind = "internal" if abi.is_local(function) else "weak"
            selector.attributes[LINKAGE] = StringAttr(kind)
        selector.attributes.update(linkage.stated_by(function))
        for name in (*hardening.OF_FUNCTIONS, abi.CALLS_SETJMP, FEATURES, OPTIMIZE_FOR_SIZE):
            if name in function.attributes:
                selector.attributes[name] = function.attributes[name]
        passings, is_local = abi.argument_passing(function), abi.is_local(function)
    else:
        passings, is_local = [abi.PLAIN] * len(selector.cfg.entry.args), False
    try:
        parameters.receive_parameters(selector, passings, is_local)
        set_guard(selector)
    except Error as error:
        raise error_at(function, error.cause) from None


@dataclass(eq=False, repr=False)
class SelectFunction(Pattern):
    """Replaces an `llvm.func` with a `mach.func`, and drops a declaration that needs no mention."""

    roots = (llvm.FuncOp,)
    is_required = True

    selector: type[Selector]
    unit: Unit
    optimize: bool

    def rewrite(self, op: llvm.FuncOp, rewriter: Rewriter, /) -> None:
        kind = abi.linkage_of(op)
        if op.body.first_block is not None and kind != "available_externally":
            # A shared instruction could be spilled across `setjmp`.
            optimize = self.optimize and abi.CALLS_SETJMP not in op.attributes
            selected = select_function(self.selector(op, self.unit, optimize=optimize))
            # No op outside uses anything of the old body, so its ops need not go one by one.
            op.body.move_blocks(Region())
            rewriter.replace(op, selected)
        elif kind != "extern_weak" and not _is_known_to_printer(op):
            rewriter.erase(op)


def _is_known_to_printer(op: llvm.FuncOp) -> bool:
    """A declaration that bears on how its name is written."""
    is_default = linkage.visibility_of(op) is linkage.Visibility.DEFAULT
    return op.body.first_block is None and (not is_default or linkage.has_definition(op))


@dataclass(frozen=True)
class SelectionPass(PatternPass):
    """The base of each `convert-llvm-to-*` pass."""

    selector: ClassVar[type[Selector]]

    optimize: bool = True

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if hasattr(cls, "selector"):
            rules = (*rules_of(cls.selector).rules, *vector_rules_of(cls.selector).rules)
            cls.patterns = (UpgradeFourLanes, SelectFunction, *rules)

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        triple = op.attributes.get(abi.TRIPLE)
        target = self.selector.target
        if isinstance(triple, StringAttr) and not triple.data.startswith(target):
            raise error_at(op, f"this module was made for {triple.data}, not for {target}")
        march_of(op, target)  # It refuses that of another CPU.
        children = list(op.body.ops)
        for child in children:
            if type(child) not in (llvm.FuncOp, llvm.GlobalOp, mach.FuncOp):
                raise error_at(child, f"{child.name} is not supported by the {target} back end")
        upgrade_four_lanes(op)
        apply_once([SelectFunction(self.selector, Unit(op), self.optimize)], children)
        drop_all()  # It was all about the old bodies.
