"""The local variables in a compiler's text that are only loaded and stored, at their own type.

A fifth of clang's lines load one. If SSA form is built straight after reading, such a load needs no
op: a value stands for its result, and is listed among the variable's accesses.
"""

import re
from collections import Counter
from collections.abc import Container
from functools import lru_cache
from itertools import compress

from xdsl.dialects import llvm
from xdsl.ir import Attribute, OpResult

from ...ir import create
from .lines import HOLE, Lines

_SCALAR = "(i1|i8|i16|i32|i64|ptr|float|double)"
_PLAIN_USE = re.compile(
    rf" *(?:{HOLE} = alloca {_SCALAR}|(?:{HOLE} = load {_SCALAR}|store {_SCALAR} .+), ptr {HOLE})"
    r", align [0-9]+(?:, !\w+ ![0-9]+)*"
)
_SOME_LOAD = create(llvm.LoadOp)
"""In no block."""


def plain_variables(lines: Lines, parameters: Container[str]) -> list[str]:
    """Each mention of one is the last in its line, which defines it, loads it or stores to it."""
    types = [*map(_type_of_plain_use, lines.shapes)]
    last_names = [lines.names[end - 1] for end in compress(lines.starts[1:], types)]
    plain_uses = Counter(zip(last_names, filter(None, types), strict=True))
    mentions = Counter(lines.names)
    return [
        name
        for (name, _), count in plain_uses.items()
        if count == mentions[name] and name not in parameters
    ]


def unmade_load(type_: Attribute) -> OpResult:
    """To the rest of the reader, it is the result of a load like any other."""
    return OpResult(type_, _SOME_LOAD, 0)


@lru_cache(maxsize=1024)
def _type_of_plain_use(shape: str) -> str | None:
    found = _PLAIN_USE.fullmatch(shape)
    return found and (found[1] or found[2] or found[3])
