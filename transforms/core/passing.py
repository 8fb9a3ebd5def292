"""How functions and calls pass their values: by C's rules, unless an attribute says otherwise."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, IntegerType, Signedness
from xdsl.ir import Attribute, Operation

from ...dialects.ext import abi


def stated(name: str, count: int, *ops: Operation | None) -> list[abi.Passing]:
    """What `arg_attrs` or `res_attrs` say of each value, on the first of `ops` that says any."""
    passings = [abi.PLAIN] * count
    for op in filter(None, ops):
        found = op.get_attr_or_prop(name) or op.attributes.get(f"ext.{name}") or ()
        for at, each in zip(range(count), cast("ArrayAttr[DictionaryAttr]", found), strict=False):
            if passings[at] == abi.PLAIN:
                passings[at] = abi.Passing.decode(each)
    return passings


def _by_type(type_: Attribute, is_outgoing: bool) -> abi.Extension | None:
    """As C passes `bool` and `int`. A signless `i8` or `i16` goes out as a signed one, and
    nothing is assumed of one that comes in."""
    if not isinstance(type_, IntegerType) or (width := type_.width.data) > 32:
        return None
    if width not in (1, 32) and not is_outgoing:
        return None
    is_unsigned = width == 1 or (width < 32 and type_.signedness.data is Signedness.UNSIGNED)
    return abi.Extension.ZERO if is_unsigned else abi.Extension.SIGN


def of_values(
    name: str, types: Sequence[Attribute], is_outgoing: bool, *ops: Operation | None
) -> list[abi.Passing]:
    return [
        replace(passing, extension=passing.extension or _by_type(type_, is_outgoing))
        for type_, passing in zip(types, stated(name, len(types), *ops), strict=True)
    ]
