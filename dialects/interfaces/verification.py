"""xDSL's `verify()`, in linear time.

xDSL counts a region's blocks once for each block, and searches the module once for each call.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator
from dataclasses import replace
from functools import cache

from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Block, ErasedSSAValue, Operation, OpTraits
from xdsl.irdl import IRDLOperation
from xdsl.traits import IsTerminator, NoTerminator, SymbolTable, SymbolUserOpInterface
from xdsl.utils.exceptions import VerifyException

from ...ir import operands_of, successors_of
from .control import BRANCH
from .memory import ACCESS, OFFSET, SLOT
from .symbols import CALL
from .values import CONSTANT, OPERATOR


def _raise_with_context(op: Operation, error: VerifyException) -> None:
    op.emit_error(f"Operation does not verify: {error}", error)


def verify_structure(
    root: Operation,
    nested: bool = True,
    report: Callable[[Operation, VerifyException], None] = _raise_with_context,
    left_out: Container[Operation] = (),
) -> None:
    """Check `root` and the ops in it. A function op's `verify` can be just this.

    `report` is told of the first fault, and should raise. `left_out` are ops directly in `root`.
    """
    verifier = _Verifier()
    for op in _inner_first(root, left_out) if nested else (root,):
        try:
            if op is not root and _verifies_itself(op):
                op.verify()
            else:
                verifier.check(op)
        except VerifyException as error:
            report(op, error)
            raise


def _inner_first(root: Operation, left_out: Container[Operation]) -> Iterator[Operation]:
    stack: list[tuple[Operation, Iterator[Operation]]] = [
        (root, (op for op in _children(root) if op not in left_out))
    ]
    while stack:
        for op in stack[-1][1]:
            if op.regions and not _verifies_itself(op):
                stack.append((op, _children(op)))
                break
            yield op
        else:
            yield stack.pop()[0]


def _verifies_itself(op: Operation) -> bool:
    return type(op).verify is not Operation.verify


def _children(op: Operation) -> Iterator[Operation]:
    return (child for region in op.regions for block in region.blocks for child in block.ops)


class _Verifier:
    def __init__(self) -> None:
        self._valid_forms: set[tuple[object, ...]] = set()
        self._symbols: dict[Operation, dict[str, Operation]] = {}

    def check(self, op: Operation) -> None:
        for operand in operands_of(op):
            if type(operand) is ErasedSSAValue:
                raise VerifyException(f"{op.name} uses a value that was erased")
        if successors_of(op):
            _check_successors(op)
        for region in op.regions:
            several = region.first_block is not region.last_block
            if several or not op.has_trait(NoTerminator):
                for block in region.blocks:
                    _check_end(block, op)
        cls = type(op)
        if _depends_on_form_alone(cls):
            self._check_form(op, cls.verify_)
        elif (verify := _verifier_without_search(cls)) is not None:
            self._check_form(op, verify)
            self._check_callee(op)
        else:
            op.verify_()

    def _check_form(self, op: Operation, verify: Callable[[Operation], None]) -> None:
        values = [*operands_of(op), None, *op.results]
        for successor in successors_of(op):
            values += (None, *successor.args)
        form = (
            type(op),
            len(op.regions),
            *[value and id(value.type) for value in values],
            *op.properties,
            *map(id, op.properties.values()),
        )
        if form not in self._valid_forms:
            verify(op)
            self._valid_forms.add(form)

    def _check_callee(self, op: Operation) -> None:
        call = CALL[type(op)]
        if call is None or (name := call.callee(op)) is None:
            return
        scope = op.parent_op()
        while scope is not None and not _has_trait(type(scope), SymbolTable):
            scope = scope.parent_op()
        if scope is None:
            return
        if scope not in self._symbols:
            names = ((each.get_attr_or_prop("sym_name"), each) for each in _children(scope))
            self._symbols[scope] = {n.data: each for n, each in names if isinstance(n, StringAttr)}
        if name not in self._symbols[scope]:
            raise VerifyException(f"'@{name}' could not be found in symbol table")
        call.verify_callee(op, self._symbols[scope][name])


def _check_successors(op: Operation) -> None:
    block = op.parent
    if block is None or block.last_op is not op:
        raise VerifyException(f"{op.name} has successors, so it must end a block")
    if any(successor.parent is not block.parent for successor in successors_of(op)):
        raise VerifyException(f"{op.name} branches to a block of another region")


def _check_end(block: Block, owner: Operation) -> None:
    last = block.last_op
    if last is None:
        raise VerifyException(f"{owner.name} holds an empty block")
    if not _has_trait(type(last), IsTerminator):
        raise VerifyException(f"{last.name} ends a block, but is not a terminator")


@cache
def _has_trait(cls: type[Operation], trait: type) -> bool:
    return cls.has_trait(trait)


def _is_stock(cls: type) -> bool:
    return cls.__module__ in ("xdsl.dialects.llvm", "xdsl.dialects.arith", "xdsl.dialects.func")


@cache
def _depends_on_form_alone(cls: type[Operation]) -> bool:
    """Whether two ops with the same types, successors' types and properties are equally valid."""
    tables = (OPERATOR, CONSTANT, ACCESS, OFFSET, SLOT, BRANCH)
    return _is_stock(cls) and any(table[cls] is not None for table in tables)


@cache
def _verifier_without_search(cls: type[Operation]) -> Callable[[Operation], None] | None:
    """For xDSL's calls: their own checks, less the trait that searches for the callee."""
    if not (_is_stock(cls) and CALL[cls] is not None and issubclass(cls, IRDLOperation)):
        return None
    traits = frozenset(t for t in cls.traits if not isinstance(t, SymbolUserOpInterface))
    return replace(cls.get_irdl_definition(), traits=OpTraits(lambda: tuple(traits))).verify
