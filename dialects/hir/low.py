"""What is left of Java once the code selector has made the object model explicit.

Beside these ops, a lowered method holds only `llvm` and `ext` ops, which any back end can select.
A reference is a `MANAGED` pointer. A pointer into an object is used at once, and never lives
across a safepoint. Subjects are linker symbols.
"""

from typing import ClassVar

from xdsl.dialects.builtin import IntAttr, i32
from xdsl.dialects.llvm import LLVMPointerType
from xdsl.irdl import irdl_op_definition

from .form import Form, Op, T, Terminator
from .values import PureOp

MANAGED = LLVMPointerType(IntAttr(1))

SELECTOR = "hir.selector"
"""The attribute of an interface call: the `i64` that the callee expects in a register."""


@irdl_op_definition
class ThreadOp(PureOp):
    """The address of the runtime's record of the current thread."""

    name = "hir.thread"
    FORM: ClassVar = Form((), (LLVMPointerType(),))


@irdl_op_definition
class SymbolOp(PureOp):
    """The address of a symbol, as a pointer or an `i32`. It lies below 2 GiB, and never moves."""

    name = "hir.symbol"
    FORM: ClassVar = Form((), (T,), subject=True)


@irdl_op_definition
class NativeCallOp(Op):
    """Calls the code at a symbol or, without one, at the first operand.

    With a position it is a safepoint, and an exception leaves the method.
    """

    name = "hir.native_call"
    FORM: ClassVar = Form(None)


@irdl_op_definition
class NativeInvokeOp(Terminator):
    """A `hir.native_call` whose exception enters a landing pad, which has no other way in.

    Neither edge has arguments. The pad finds the exception in the thread's record.
    """

    name = "hir.native_invoke"
    FORM: ClassVar = Form(None, position=True)


@irdl_op_definition
class TrapNullOp(Op):
    """A null check whose exception leaves the method. It touches the object, with no branch."""

    name = "hir.trap_null"
    FORM: ClassVar = Form((MANAGED,), position=True)


@irdl_op_definition
class TrapBoundsOp(Op):
    """A check of an index against a length, whose exception leaves the method."""

    name = "hir.trap_bounds"
    FORM: ClassVar = Form((i32, i32), position=True)


@irdl_op_definition
class ShortLoopOp(Op):
    """Marks the header of a loop that ends soon by itself, and so needs no yield point."""

    name = "hir.short_loop"
    FORM: ClassVar = Form()


@irdl_op_definition
class FenceOp(Op):
    """Orders the stores before it ahead of the loads after it."""

    name = "hir.fence"
    FORM: ClassVar = Form()
