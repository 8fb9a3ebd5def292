"""What `lowerdeck.ir` assumes of xDSL's private fields, each checked through xDSL's public ones."""

from io import StringIO

import pytest
from lowerdeck import ir
from lowerdeck.ir import links, text
from lowerdeck.ir.census import census_of
from lowerdeck.ir.creation import new_block
from xdsl.context import Context
from xdsl.dialects import arith, test
from xdsl.dialects.builtin import i32, i64
from xdsl.ir import Block, BlockArgument, Region
from xdsl.parser import Parser
from xdsl.printer import Printer


def op(*operands):
    return test.TestOp(operands, [i32])


def order(block):
    """The ops of a block, which must be the same forwards and backwards."""
    ops = list(block.ops)
    assert list(reversed(block.ops)) == ops[::-1]
    assert all(each.parent is block for each in ops)
    return ops


def uses(value):
    return {(use.operation, use.index) for use in value.uses}


@pytest.fixture
def chain():
    a = op()
    b = op(a.res[0], a.res[0])
    c = op(b.res[0], a.res[0])
    return Block([a, b, c]), a, b, c


def test_walks_agree_with_xdsl(chain):
    block, a, b, c = chain
    jump = test.TestTermOp(successors=[block, block])
    region = Region([Block([jump]), block])
    assert ir.blocks_of(region) == list(region.blocks)
    assert ir.ops_of(block) == [a, b, c]
    assert ir.last_op_of_each_class(region) == [jump, c]
    assert not ir.has_inner_regions(region)
    assert ir.has_inner_regions(Region(Block([op(), test.TestOp(regions=[Region()])])))
    assert ir.terminator_of(block) is c
    assert ir.operands_of(c) == tuple(c.operands)
    assert ir.successors_of(jump) == tuple(jump.successors)
    assert ir.users_of(a.res[0]) == [use.operation for use in a.res[0].uses]
    assert set(ir.uses_of(a.res[0])) == uses(a.res[0])
    assert ir.block_of(a.res[0]) is block
    assert [ir.is_unused(each) for each in (a, b, c)] == [False, False, True]


def test_an_op_is_made_as_xdsl_makes_it():
    value, block = op().res[0], Block()
    parts = {
        "operands": [value, value],
        "result_types": [i32, i32],
        "properties": {"prop1": i32},
        "attributes": {"note": i32},
        "successors": [block],
    }
    theirs, ours = test.TestTermOp.create(**parts), ir.create(test.TestTermOp, **parts)
    assert ours.is_structurally_equivalent(theirs)
    assert {name: type(field) for name, field in vars(ours).items()} == {
        name: type(field) for name, field in vars(theirs).items()
    }
    assert [(each.op, each.index) for each in ours.results] == [(ours, 0), (ours, 1)]
    assert ours.properties is not parts["properties"] and ours.location == theirs.location
    theirs.drop_all_references()
    assert (uses(value), uses(block)) == ({(ours, 0), (ours, 1)}, {(ours, 0)})
    ours.drop_all_references()
    assert not uses(value) and not uses(block)


def test_a_new_op_gets_its_default_properties():
    assert ir.create(arith.AddiOp).properties == arith.AddiOp.create().properties != {}


@pytest.mark.parametrize("position", range(3))
def test_an_op_is_linked_and_unlinked_anywhere(chain, position):
    block, *ops = chain
    links.link_before(new := op(), ops[position])
    assert order(block) == [*ops[:position], new, *ops[position:]]
    links.unlink(ops[position])
    assert order(block) == [*ops[:position], new, *ops[position + 1 :]]
    Block().add_op(ops[position])


def test_a_tail_moves_to_an_empty_block_and_back(chain):
    block, a, b, c = chain
    links.move_tail(b, other := Block())
    assert (order(block), order(other)) == ([a], [b, c])
    links.move_tail(b, block)
    assert (order(block), order(other)) == ([a, b, c], [])


def test_use_lists_follow_operands(chain):
    _, a, b, c = chain
    new = op().res[0]
    links.set_operand(b, 1, new)
    assert (list(b.operands), uses(new)) == ([a.res[0], new], {(b, 1)})
    assert set(links.move_uses(a.res[0], new)) == {b, c}
    assert (uses(a.res[0]), uses(new)) == (set(), {(b, 0), (b, 1), (c, 1)})
    c.operands[1] = a.res[0]
    assert uses(new) == {(b, 0), (b, 1)}


def test_block_arguments_are_numbered_again():
    block = Block(arg_types=[i32, i32])
    arguments = (block.args[1], BlockArgument(i32, block, 0))
    links.set_block_arguments(block, arguments)
    assert block.args == arguments
    assert [each.index for each in block.args] == [0, 1]


def test_erasing_clears_the_parents_by_which_the_driver_knows_it():
    inner = op()
    outer = test.TestOp(regions=[Region(Block([inner]))])
    outer.drop_all_references()
    assert inner.parent is None and outer.regions[0].parent is None


def test_references_are_dropped_as_xdsl_drops_them(chain):
    _, a, b, c = chain
    target = Block()
    inner = test.TestTermOp([a.res[0]], successors=[target])
    outer = test.TestOp([b.res[0], a.res[0]], regions=[Region([Block([inner]), target])])
    links.drop_references(outer)
    assert inner.parent is None and outer.regions[0].parent is None and target.parent is None
    assert uses(a.res[0]) == {(b, 0), (b, 1), (c, 1)} and uses(b.res[0]) == {(c, 0)}
    assert not uses(target) and not inner.successors


def test_a_block_made_quickly_is_like_any_other():
    ops = [test.TestOp() for _ in range(3)]
    block = new_block([i32, i64])
    links.fill(block, ops[:1])
    links.fill(block, ops[1:])
    plain = Block([test.TestOp() for _ in ops], arg_types=[i32, i64])
    assert block.is_structurally_equivalent(plain)
    assert vars(block).keys() >= vars(plain).keys()
    assert list(reversed(block.ops)) == ops[::-1] and all(op.parent is block for op in ops)
    assert [(each.owner, each.index) for each in block.args] == [(block, 0), (block, 1)]


def test_a_census_lists_classes_and_types(chain):
    block, *_ = chain
    block.insert_arg(i64, 0)
    census = census_of(Region(block))
    assert census.op_classes == {test.TestOp} and census.types == [i64, i32]
    assert census.ops_among([test.TestOp]) == list(block.ops)
    assert census.ops_among([test.TestTermOp]) == []


def test_an_op_without_values_can_be_edited_further(chain):
    _, a, b, _ = chain
    links.forget_values([b])
    assert not b.operands and not b.results
    b.operands = [a.res[0]]
    assert (b, 0) in uses(a.res[0])


def test_looking_at_a_token_leaves_it_unread():
    parser = Parser(Context(), "first second")
    assert text.next_token(parser).text == parser.parse_identifier() == "first"


def test_resuming_reads_the_same_tokens_again():
    parser = Parser(Context(), "first second")
    start = parser.pos
    parser.parse_identifier()
    text.resume_from(parser, start)
    assert parser.parse_identifier() == "first"


def test_the_parts_of_a_dense_attribute_are_read_alone():
    parser = Parser(Context(), "[[1, 0x2]] tensor<1x2xi32>")
    elements, shape = text.parse_tensor_literal(parser)
    assert [(each.span.text, each.to_type(parser, i32)) for each in elements] == [
        ("1", 1),
        ("0x2", 2),
    ]
    assert list(text.parse_dense_type(parser).get_shape()) == shape == [1, 2]


def test_a_named_block_is_printed_with_its_name():
    printer = Printer(stream := StringIO())
    text.name_block(printer, block := Block(), 7)
    printer.print_block_name(block)
    assert stream.getvalue() == "^bb7"
