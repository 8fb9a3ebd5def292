"""The `arith` ops that xDSL lacks, or has for scalars only."""

from xdsl.dialects import arith
from xdsl.ir import Dialect, Operation

from .elementwise import Signature, define

INTEGER_PREDICATES = tuple(arith.CMPI_COMPARISON_OPERATIONS)

_OURS = {
    "remf": Signature("ff", "f", "f"),
    "cmpi": Signature("ii", "b", "i", INTEGER_PREDICATES),
    "cmpf": Signature("ff", "b", "f", tuple(arith.CMPF_COMPARISON_OPERATIONS)),
    "select": Signature("kaa", "a", "k, a"),
    **dict.fromkeys(("trunci", "extsi", "extui"), Signature("i", "j", "i to j")),
    **dict.fromkeys(("index_cast", "index_castui"), Signature("i", "j", "i to j")),
    **dict.fromkeys(("fptosi", "fptoui"), Signature("f", "i", "f to i")),
    **dict.fromkeys(("sitofp", "uitofp"), Signature("i", "f", "i to f")),
}

DIALECT = Dialect("arith", [define(f"arith.{name}", each) for name, each in _OURS.items()])


def classes(*names: str) -> tuple[type[Operation], ...]:
    """xDSL's and ours, by their names within the dialect."""
    known = (*arith.Arith.operations, *DIALECT.operations)
    return tuple(each for each in known if each.name.removeprefix("arith.") in names)
