"""Instruction selection for a function, and for a module.

A back end subclasses `Selector`. It fills in the abstract methods of the layers below
(`selection`, `control`, `memory`, `calls`, `thread_locals`), and adds a rule for each
arithmetic op.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

from xdsl.context import Context
from xdsl.dialects import llvm
from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.ir import Block, Operation
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern

from ...diagnostics import Error
from ...diagnostics.ir import error_at
from ...dialects import mach
from ...dialects.ext import abi, linkage
from ...dialects.mach.function import LINKAGE
from .thread_locals import ThreadLocalSelection
from .unit import Unit


class Selector(ThreadLocalSelection):
    """`run` walks the function through four steps, which a front end's own walk may call or
    override: `start_function`, `select_block` for each block, and `finish_function`."""

    def run(self) -> mach.FuncOp:
        self.start_function()
        for block in self.cfg.blocks:
            self.select_block(block)
        return self.finish_function()

    def start_function(self) -> None:
        self.declare_blocks()
        self.start_block(self.cfg.entry)
        function = self.function
        if isinstance(function, llvm.FuncOp):
            if abi.is_local(function) or abi.is_weak(function):
                kind = "internal" if abi.is_local(function) else "weak"
                self.attributes[LINKAGE] = StringAttr(kind)
            self.attributes.update(linkage.stated_by(function))
            passings, is_local = abi.argument_passing(function), abi.is_local(function)
        else:
            passings, is_local = [abi.PLAIN] * len(self.cfg.entry.args), False
        try:
            self.receive_parameters(passings, is_local)
        except Error as error:
            raise error_at(function, error.cause) from None

    def select_block(self, block: Block) -> None:
        """Blocks must come in the order of `cfg.blocks`."""
        if block is not self.cfg.entry:
            self.start_block(block)
        self.select_ops(block)

    def finish_function(self) -> mach.FuncOp:
        name = self.function.get_attr_or_prop("sym_name")
        assert isinstance(name, StringAttr)
        body, location = self.body(), self.function.location
        return mach.FuncOp(name.data, self.target, body, self.slots, self.attributes, location)


@dataclass
class SelectFunction(RewritePattern):
    """Replaces an `llvm.func` with a `mach.func`."""

    selector: type[Selector]
    unit: Unit
    optimize: bool

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if not isinstance(op, llvm.FuncOp):
            return
        if op.body.first_block is not None and op.linkage.linkage.data != "available_externally":
            # A shared instruction could be spilled across `setjmp`.
            optimize = self.optimize and abi.CALLS_SETJMP not in op.attributes
            rewriter.insert(self.selector(op, self.unit, optimize=optimize).run())
        elif op.linkage.linkage.data == "extern_weak" or _is_hidden_declaration(op):
            return  # The assembler must hear of it.
        assert op.parent is not None
        op.parent.detach_op(op)  # Erasing it would visit each of its ops for nothing.


def _is_hidden_declaration(op: llvm.FuncOp) -> bool:
    is_default = linkage.visibility_of(op) is linkage.Visibility.DEFAULT
    return op.body.first_block is None and not is_default


@dataclass(frozen=True)
class SelectionPass(ModulePass):
    """The base of each `convert-llvm-to-*` pass."""

    selector: ClassVar[type[Selector]]

    optimize: bool = True

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        triple = op.attributes.get(abi.TRIPLE)
        target = self.selector.target
        if isinstance(triple, StringAttr) and not triple.data.startswith(target):
            raise error_at(op, f"this module was made for {triple.data}, not for {target}")
        pattern = SelectFunction(self.selector, Unit(op), self.optimize)
        for child in list(op.body.ops):
            if not isinstance(child, llvm.FuncOp | llvm.GlobalOp | mach.FuncOp):
                raise error_at(child, f"{child.name} is not supported by the {target} back end")
            pattern.match_and_rewrite(child, PatternRewriter(child))
