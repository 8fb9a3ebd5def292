"""The `complex` op that xDSL lacks."""

from xdsl.ir import Dialect

from .elementwise import Signature, define

PowIOp = define("complex.powi", Signature("ci", "c", "c, i"))

DIALECT = Dialect("complex", [PowIOp])
