"""Atomic instructions, as sequentially consistent calls to libatomic."""

from xdsl.dialects.builtin import i1, i32
from xdsl.ir import Attribute, SSAValue

from ...diagnostics import Error
from ...dialects.ext import build
from . import operators
from .body import Body

_ORDERINGS = ("unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst")
_SEQUENTIALLY_CONSISTENT = 5
_MODIFICATIONS = {"xchg": "exchange"} | {
    name: f"fetch_{name}" for name in ("add", "sub", "and", "or", "xor", "nand")
}


def _skip_orderings(body: Body) -> None:
    cursor = body.cursor
    if cursor.accept("syncscope") and cursor.token == "(":
        cursor.skip_group()
    while cursor.token in _ORDERINGS:
        cursor.advance()


def _converted(body: Body, value: SSAValue, type_: Attribute) -> SSAValue:
    """libatomic takes and gives integers."""
    if value.type == build.PTR or type_ == build.PTR:
        return operators.cast(
            body.emit, "inttoptr" if type_ == build.PTR else "ptrtoint", value, type_
        )
    return operators.cast(body.emit, "bitcast", value, type_)


def _word(type_: Attribute) -> Attribute:
    if (width := operators.bit_width(type_)) not in (8, 16, 32, 64, 128):
        raise Error(f"an atomic access to {type_} is not supported")
    return build.integer_type(width)


def _call(
    body: Body, name: str, word: Attribute, arguments: list[SSAValue], output: Attribute
) -> SSAValue:
    _skip_orderings(body)
    orders = [body.number(_SEQUENTIALLY_CONSISTENT, i32)] * (2 if name == "compare_exchange" else 1)
    size = operators.bit_width(word) // 8
    return body.library_call(f"__atomic_{name}_{size}", [*arguments, *orders], output)


def access(
    body: Body, address: SSAValue, type_: Attribute, stored: SSAValue | None
) -> SSAValue | None:
    word = _word(type_)
    if stored is None:
        return _converted(body, _call(body, "load", word, [address], word), type_)
    _call(body, "store", word, [address, _converted(body, stored, word)], build.VOID)
    return None


def modify(body: Body, opcode: str) -> SSAValue:
    body.cursor.accept("volatile")
    if (operation := body.cursor.advance()) not in _MODIFICATIONS:
        raise Error(f"'atomicrmw {operation}' is not supported")
    address, value = operators.pointer(opcode, body.typed_operand()), body.next_operand()
    word = _word(value.type)
    arguments = [address, _converted(body, value, word)]
    return _converted(
        body, _call(body, _MODIFICATIONS[operation], word, arguments, word), value.type
    )


def compare_exchange(body: Body, opcode: str) -> SSAValue:
    body.cursor.accept("weak")
    body.cursor.accept("volatile")
    address = operators.pointer(opcode, body.typed_operand())
    expected, desired = body.next_operand(), body.next_operand()
    word, found = _word(expected.type), body.temporary(expected.type)
    body.emit.insert(build.store(expected, found))
    arguments = [address, found, _converted(body, desired, word)]
    succeeded = _call(body, "compare_exchange", word, arguments, i1)
    return body.pair(body.emit(build.load(found, expected.type)), succeeded)


def fence(body: Body, opcode: str) -> None:
    _skip_orderings(body)
    order = body.number(_SEQUENTIALLY_CONSISTENT, i32)
    body.library_call("atomic_thread_fence", [order], build.VOID)
