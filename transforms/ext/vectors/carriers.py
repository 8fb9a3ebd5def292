"""Vectors whose lanes the middle level lacks as scalars, and the values that carry their bits."""

from xdsl.dialects.builtin import f32, f64, i1, i8, i16, i32, i64
from xdsl.ir import Attribute

from ....dialects.ext import build
from ....dialects.ext.lanes import is_vector, lane_bits, total_bits, vector_type

ORDINARY_LANES = frozenset({i1, i8, i16, i32, i64, f32, f64, build.PTR})


def is_unusual(type_: Attribute) -> bool:
    return is_vector(type_) and type_.element_type not in ORDINARY_LANES


def carrier_of(type_: Attribute) -> Attribute:
    """What has the bits of a vector with unusual lanes, and is passed as it would be."""
    word = build.integer_type(min(lane_bits(type_), 64))
    if word in ORDINARY_LANES and lane_bits(type_) % word.bitwidth == 0:
        return vector_type(word, total_bits(type_) // word.bitwidth)
    return build.integer_type(total_bits(type_))
