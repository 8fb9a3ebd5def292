"""A method's body, and the rules that hold across its ops."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NoReturn

from xdsl.dialects.builtin import FunctionType, StringAttr, SymbolNameConstraint
from xdsl.dialects.llvm import SelectOp
from xdsl.dialects.utils import parse_func_op_like, print_func_op_like
from xdsl.ir import Attribute, Block, BlockArgument, Operation, Region, SSAValue
from xdsl.irdl import IRDLOperation, irdl_op_definition, prop_def, region_def, traits_def
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import IsolatedFromAbove, SymbolOpInterface
from xdsl.utils.exceptions import VerifyException

from ...ir import successors_of
from ..interfaces import EdgeKind, constant_of, edge_kind, verify_structure
from .control import CallVirtualOp, Check, DispatchOp, ExceptionOp, UnwindOp
from .form import Op
from .low import NativeInvokeOp
from .types import TOKENS, Fact
from .values import (
    Access,
    ArrayLengthOp,
    BaseOp,
    CastOp,
    ClassOfOp,
    Division,
    ElementAddressOp,
    FieldAddressOp,
    MonitorEnterOp,
    MonitorExitOp,
    ProvenOp,
    StaticAddressOp,
)

_RESERVED = ("sym_name", "function_type")


@irdl_op_definition
class FuncOp(IRDLOperation):
    """A Java method, named as `java/lang/String.charAt(I)C`. A receiver is its first parameter.

    Other threads see its stores, so no pass may invent one. Its recursion must be able to overflow
    the stack, so no pass may turn it into a loop.
    """

    name = "hir.func"

    body = region_def()
    sym_name = prop_def(SymbolNameConstraint())
    function_type = prop_def(FunctionType)
    traits = traits_def(IsolatedFromAbove(), SymbolOpInterface())

    @classmethod
    def of(
        cls, method: str, inputs: Sequence[Attribute], outputs: Sequence[Attribute], body: Region
    ) -> FuncOp:
        type_ = FunctionType.from_lists(inputs, outputs)
        properties = {"sym_name": StringAttr(method), "function_type": type_}
        return cls.create(properties=properties, regions=[body])

    @property
    def method(self) -> str:
        return self.sym_name.data

    @property
    def runs_once(self) -> bool:
        """Whether only its loops are worth making fast."""
        return self.method.endswith((".<clinit>()V", ".main([Ljava/lang/String;)V"))

    @property
    def entry(self) -> Block:
        block = self.regions[0].first_block
        assert block is not None
        return block

    def print(self, printer: Printer) -> None:
        print_func_op_like(
            printer,
            self.sym_name,
            self.function_type,
            self.body,
            self.attributes,
            reserved_attr_names=_RESERVED,
        )

    @classmethod
    def parse(cls, parser: Parser) -> FuncOp:
        name, inputs, outputs, body, attributes, *_ = parse_func_op_like(
            parser, reserved_attr_names=_RESERVED
        )
        function = cls.of(name, inputs, outputs, body)
        if attributes is not None:
            function.attributes |= attributes.data
        return function

    def verify(self, verify_nested_ops: bool = True) -> None:
        verify_structure(self, verify_nested_ops)
        if verify_nested_ops:
            for block in self.body.blocks:
                for op in block.ops:
                    if isinstance(op, Op):
                        _verify_place(op)
                        _verify_guard(op)

    def verify_(self) -> None:
        if self.body.first_block is None:
            raise VerifyException("a method needs a body")
        if self.function_type.inputs.data != tuple(self.entry.arg_types):
            raise VerifyException("the entry block's arguments must be the method's parameters")


def is_dispatch(block: Block | None) -> bool:
    return block is not None and isinstance(block.last_op, DispatchOp | UnwindOp)


def uncast(value: SSAValue) -> SSAValue:
    """The reference that a chain of `hir.cast` starts from."""
    while type(owner := value.owner) is CastOp:
        value = owner.operands[0]
    return value


def _refuse(op: Operation, cause: str) -> NoReturn:
    raise VerifyException(f"{op.name} {cause}")


def _verify_place(op: Op) -> None:
    if type(op) is ExceptionOp and not is_dispatch(op.parent):
        _refuse(op, "belongs in a dispatch node")
    if isinstance(op, DispatchOp | UnwindOp) and op.parent is not None:
        kinds = {edge_kind(use.operation, use.index) for use in op.parent.uses}
        if kinds - {EdgeKind.EXCEPTION}:
            _refuse(op, "ends a dispatch node, which only exception edges may enter")
    if type(op) is not NativeInvokeOp:
        for index, target in enumerate(successors_of(op)):
            if edge_kind(op, index) is EdgeKind.EXCEPTION and not is_dispatch(target):
                _refuse(op, "must throw to a dispatch node")


def _guard(op: Op) -> tuple[SSAValue, Fact, SSAValue | None] | None:
    """The token that makes an op safe, the fact that it must state, and the value that is about."""
    operands = op.own_operands
    if isinstance(op, ArrayLengthOp | ClassOfOp | MonitorEnterOp | MonitorExitOp | CallVirtualOp):
        return operands[-1], Fact.NONNULL, operands[0]
    if isinstance(op, Division):
        return operands[2], Fact.NONZERO, operands[1]
    if isinstance(op, CastOp):
        return operands[1], Fact.CAST, operands[0]
    if not isinstance(op, Access) or not isinstance(address := op.address.owner, Op):
        return None
    if address.subject != op.subject:
        _refuse(op, f"of {op.subject} has the address of {address.subject}")
    if isinstance(address, ElementAddressOp):
        return op.token, Fact.BOUNDS, address.operands[1]
    if isinstance(address, FieldAddressOp):
        base = address.operands[0].owner
        return op.token, Fact.NONNULL, base.operands[0] if isinstance(base, BaseOp) else None
    return (op.token, Fact.INITIALIZED, None) if isinstance(address, StaticAddressOp) else None


def _may_stand_for_another(value: SSAValue) -> bool:
    """Passes that copy blocks or learn from branches give one value a second name."""
    if isinstance(value, BlockArgument):
        return value.block.first_use is not None
    return constant_of(value) is not None or type(value.owner) is SelectOp


def _verify_guard(op: Op) -> None:
    if (guard := _guard(op)) is None:
        return
    token, fact, value = guard
    check = token.owner
    if token.type != TOKENS[fact] or not isinstance(check, Check | ProvenOp | Block):
        _refuse(op, f"needs the token of a {fact} check")
    if value is not None and isinstance(check, Op):
        pair = [uncast(each) for each in (value, *check.own_operands[:1])]
        if pair[1:] != pair[:1] and not any(map(_may_stand_for_another, pair)):
            _refuse(op, "has the token of a check on another value")
