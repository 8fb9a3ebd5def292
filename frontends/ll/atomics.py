"""Atomic instructions. Those that no CPU has become calls, in `libatomic.py`."""

from dataclasses import dataclass

from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import Attribute, SSAValue

from ...diagnostics import Error
from ...dialects import ext
from ...dialects.ext import atomics, build
from ...dialects.ext.atomics import Ordering, Update
from . import operators
from .body import Body
from .libatomic import Cell

_ORDERINGS = {"unordered": Ordering.MONOTONIC} | {each.value: each for each in Ordering}
_UPDATES = {each.value: each for each in Update}
_WIDEST_INSTRUCTION = 64


@dataclass(frozen=True)
class _Ending:
    """What follows the operands."""

    ordering: Ordering
    word: Attribute
    """The type of the access itself."""
    cell: Cell | None
    """For an access that needs the library."""


def _scope(body: Body) -> str | None:
    """Any scope may be widened to the whole system."""
    if not body.cursor.accept("syncscope"):
        return None
    body.cursor.expect("(")
    scope = body.cursor.advance()
    body.cursor.expect(")")
    return scope


def _ordering(body: Body) -> Ordering:
    if body.cursor.token not in _ORDERINGS:
        raise Error("expected an ordering, such as 'seq_cst'")
    return _ORDERINGS[body.cursor.advance()]


def _ending(body: Body, address: SSAValue, type_: Attribute, *, may_fail: bool = False) -> _Ending:
    if (width := operators.bit_width(type_)) not in (8, 16, 32, 64, 128):
        raise Error(f"an atomic access to {type_} is not supported")
    _scope(body)
    ordering = _ordering(body)
    if may_fail:
        ordering = atomics.covering(ordering, _ordering(body))
    cursor = body.cursor
    is_stated = cursor.accept(",") and cursor.accept("align")
    is_aligned = not is_stated or 8 * cursor.integer() >= width
    word = type_ if type_ in atomics.ATOMIC_TYPES else build.integer_type(width)
    is_instruction = is_aligned and width <= _WIDEST_INSTRUCTION
    return _Ending(
        ordering, word, None if is_instruction else Cell(body, address, word, is_aligned)
    )


def _as(body: Body, value: SSAValue, type_: Attribute) -> SSAValue:
    return value if value.type == type_ else operators.cast(body.emit, "bitcast", value, type_)


def _marked(op: atomics.AtomicAccess, is_volatile: bool) -> atomics.AtomicAccess:
    if is_volatile:
        op.volatile = UnitAttr()
    return op


def access(
    body: Body,
    address: SSAValue,
    type_: Attribute,
    stored: SSAValue | None,
    is_volatile: bool,
) -> SSAValue | None:
    ending = _ending(body, address, type_)
    if stored is None:
        if ending.cell:
            return _as(body, ending.cell.load(), type_)
        load = atomics.AtomicLoadOp(address, ending.word, ending.ordering)
        return _as(body, body.emit(_marked(load, is_volatile)), type_)
    stored = _as(body, stored, ending.word)
    if ending.cell:
        ending.cell.store(stored)
    else:
        store = atomics.AtomicStoreOp(address, stored, ending.ordering)
        body.emit.insert(_marked(store, is_volatile))
    return None


def modify(body: Body, opcode: str) -> SSAValue:
    is_volatile = body.cursor.accept("volatile")
    if (update := _UPDATES.get(name := body.cursor.advance())) is None:
        raise Error(f"'atomicrmw {name}' is not supported")
    address, value = operators.pointer(opcode, body.typed_operand()), body.next_operand()
    ending = _ending(body, address, value.type)
    is_computable = ending.word == value.type and update.accepts(ending.word)
    if not (is_computable or update is Update.XCHG):
        raise Error(f"'atomicrmw {name}' of {value.type} is not supported")
    operand = _as(body, value, ending.word)
    if ending.cell:
        old = ending.cell.update(update, operand)
    else:
        op = atomics.AtomicUpdateOp(update, address, operand, ending.ordering)
        old = body.emit(_marked(op, is_volatile))
    return _as(body, old, value.type)


def compare_exchange(body: Body, opcode: str) -> SSAValue:
    body.cursor.accept("weak")  # It is allowed to fail by chance, and need not.
    is_volatile = body.cursor.accept("volatile")
    address = operators.pointer(opcode, body.typed_operand())
    expected, desired = body.next_operand(), body.next_operand()
    if expected.type != build.PTR:
        operators.integer(opcode, expected)
    if desired.type != expected.type:
        raise Error(f"the new value is {desired.type}, not {expected.type}")
    emit, ending = body.emit, _ending(body, address, expected.type, may_fail=True)
    if ending.cell:
        return build.pair(body.emit, *ending.cell.compare_exchange(expected, desired))
    op = atomics.CompareExchangeOp(address, expected, desired, ending.ordering)
    found = emit(_marked(op, is_volatile))
    return build.pair(body.emit, found, operators.compare(emit, "icmp", "eq", found, expected))


def fence(body: Body, opcode: str) -> None:
    is_for_signals, ordering = _scope(body) == '"singlethread"', _ordering(body)
    body.emit.insert(ext.BarrierOp() if is_for_signals else atomics.FenceOp(ordering))
