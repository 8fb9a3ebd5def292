"""The ops of MLIR's `vector` dialect that xDSL lacks, and wider forms of some that it has."""

from xdsl.ir import Dialect

from . import accesses, computing, shapes

DIALECT = Dialect(
    "vector",
    [*shapes.OPS, *computing.OPS, *accesses.OPS],
    [computing.IteratorTypeAttr, accesses.PunctuationAttr],
)
