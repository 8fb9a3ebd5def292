"""Atomic instructions. Those on 16 bytes are calls to libatomic, as they are with GCC."""

from xdsl.dialects.builtin import UnitAttr, i1, i32
from xdsl.ir import Attribute, SSAValue

from ...diagnostics import Error
from ...dialects import ext
from ...dialects.ext import atomics, build
from ...dialects.ext.atomics import Ordering, Update
from . import operators
from .body import Body

_ORDERINGS = {"unordered": Ordering.MONOTONIC} | {each.value: each for each in Ordering}
_UPDATES = {each.value: each for each in Update}
_WIDE = build.integer_type(128)
_SEQUENTIALLY_CONSISTENT = 5
_WIDE_UPDATES = {"xchg": "exchange"} | {
    name: f"fetch_{name}" for name in ("add", "sub", "and", "or", "xor", "nand")
}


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


def _ending(body: Body, type_: Attribute, *, may_fail: bool = False) -> tuple[Ordering, Attribute]:
    """Reads what follows the operands. Gives the ordering, and the type of the access itself."""
    if (width := operators.bit_width(type_)) not in (8, 16, 32, 64, 128):
        raise Error(f"an atomic access to {type_} is not supported")
    _scope(body)
    ordering = _ordering(body)
    if may_fail:
        ordering = _covering(ordering, _ordering(body))
    cursor = body.cursor
    if cursor.accept(",") and cursor.accept("align") and 8 * cursor.integer() < width:
        raise Error("an atomic access that is not aligned to its size is not supported")
    return ordering, type_ if type_ in atomics.ATOMIC_TYPES else build.integer_type(width)


def _covering(on_success: Ordering, on_failure: Ordering) -> Ordering:
    if on_failure is Ordering.SEQ_CST:
        return on_failure
    if on_failure.acquires and not on_success.acquires:
        return Ordering.ACQ_REL if on_success.releases else Ordering.ACQUIRE
    return on_success


def _as(body: Body, value: SSAValue, type_: Attribute) -> SSAValue:
    return value if value.type == type_ else operators.cast(body.emit, "bitcast", value, type_)


def _marked(op: atomics.AtomicAccess, is_volatile: bool) -> atomics.AtomicAccess:
    if is_volatile:
        op.volatile = UnitAttr()
    return op


def _call(body: Body, name: str, arguments: list[SSAValue], output: Attribute) -> SSAValue:
    orders = [body.number(_SEQUENTIALLY_CONSISTENT, i32)] * (2 if name == "compare_exchange" else 1)
    return body.library_call(f"__atomic_{name}_16", [*arguments, *orders], output)


def access(
    body: Body,
    address: SSAValue,
    type_: Attribute,
    stored: SSAValue | None,
    is_volatile: bool,
) -> SSAValue | None:
    ordering, word = _ending(body, type_)
    if stored is None:
        if word == _WIDE:
            return _as(body, _call(body, "load", [address], word), type_)
        load = atomics.AtomicLoadOp(address, word, ordering)
        return _as(body, body.emit(_marked(load, is_volatile)), type_)
    stored = _as(body, stored, word)
    if word == _WIDE:
        _call(body, "store", [address, stored], build.VOID)
    else:
        body.emit.insert(_marked(atomics.AtomicStoreOp(address, stored, ordering), is_volatile))
    return None


def modify(body: Body, opcode: str) -> SSAValue:
    is_volatile = body.cursor.accept("volatile")
    if (update := _UPDATES.get(name := body.cursor.advance())) is None:
        raise Error(f"'atomicrmw {name}' is not supported")
    address, value = operators.pointer(opcode, body.typed_operand()), body.next_operand()
    ordering, word = _ending(body, value.type)
    is_computable = word == value.type and update.accepts(word)
    if not (is_computable or update is Update.XCHG) or (
        word == _WIDE and name not in _WIDE_UPDATES
    ):
        raise Error(f"'atomicrmw {name}' of {value.type} is not supported")
    if word == _WIDE:
        old = _call(body, _WIDE_UPDATES[name], [address, _as(body, value, word)], word)
    else:
        op = atomics.AtomicUpdateOp(update, address, _as(body, value, word), ordering)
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
    ordering, word = _ending(body, expected.type, may_fail=True)
    emit = body.emit
    if word == _WIDE:
        emit.insert(build.store(expected, slot := body.temporary(word)))
        succeeded = _call(body, "compare_exchange", [address, slot, desired], i1)
        return body.pair(emit(build.load(slot, word)), succeeded)
    op = atomics.CompareExchangeOp(address, expected, desired, ordering)
    found = emit(_marked(op, is_volatile))
    return body.pair(found, operators.compare(emit, "icmp", "eq", found, expected))


def fence(body: Body, opcode: str) -> None:
    is_for_signals, ordering = _scope(body) == '"singlethread"', _ordering(body)
    body.emit.insert(ext.BarrierOp() if is_for_signals else atomics.FenceOp(ordering))
