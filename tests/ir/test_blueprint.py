"""A blueprint holds all of a body, and so does the digest that is made from it."""

import pytest
from lowerdeck.ir import blocks_of, ops_of, uses_of
from lowerdeck.ir.blueprint import Blueprint, sort_uses
from lowerdeck.plugins.incremental.fingerprints import Fingerprints
from xdsl.context import Context
from xdsl.dialects import test
from xdsl.parser import Parser

BODY = """
"test.op"() ({
^entry(%x: i32):
  "test.termop"(%x) [^last, ^early] : (i32) -> ()
^early:
  %a, %b = "test.op"(%late, %x) <{prop1 = 1}> {note = 2} : (i32, i32) -> (i32, i64)
  "test.termop"(%a, %a) [^last] : (i32, i32) -> ()
^last(%y: f32):
  %late = "test.op"(%x) : (i32) -> i32
  "test.termop"() [^early] : () -> ()
}) : () -> ()
"""


def region_of(text):
    ctx = Context()
    ctx.load_dialect(test.Test)
    return Parser(ctx, text).parse_op().regions[0]


def order_of_uses(region):
    blocks = blocks_of(region)
    ops = [op for block in blocks for op in ops_of(block)]
    used = [*blocks, *blocks[0].args, *(result for op in ops for result in op.results)]
    return [[(ops.index(op), index) for op, index in uses_of(each)] for each in used]


def test_a_body_is_made_again_as_it_was():
    blueprint = Blueprint(region := region_of(BODY))
    for block in blocks_of(region):
        for op in ops_of(block):
            op.properties.clear()
    assert vars(Blueprint(blueprint.build())) == vars(blueprint) != vars(Blueprint(region))


def test_sorted_uses_tell_nothing_of_earlier_edits():
    region = region_of(BODY)
    first = region.first_block.first_op
    first.operands, first.successors = [*first.operands], [*first.successors]
    fresh = order_of_uses(Blueprint(region).build())
    assert order_of_uses(region) != fresh
    sort_uses(region)
    assert order_of_uses(region) == fresh
    first.drop_all_references()
    assert len(uses_of(region.first_block.args[0])) == 2


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("(%late, %x)", "(%x, %late)"),
        ("[^last, ^early]", "[^early, ^last]"),
        ("prop1 = 1", "prop1 = 2"),
        ("prop1", "prop2"),
        ("note = 2", "note = 3"),
        ("i64", "i8"),
        ("f32", "f64"),
        ('%late = "test.op"', '%late = "test.pureop"'),
    ],
)
def test_each_change_is_in_the_digest(old, new):
    texts = BODY, BODY.replace("%x", "%renamed"), BODY.replace(old, new)
    fingerprints = Fingerprints(with_locations=False)
    first, same, other = (fingerprints.of_body(Blueprint(region_of(text))) for text in texts)
    assert first == same != other
