"""A context looks for other packages' dialects, but only once it needs one."""

import pytest
from lowerdeck.dialects import gcn
from lowerdeck.plugins import context
from lowerdeck.plugins.names import new_context
from lowerdeck.plugins.reading import parse_module
from xdsl.frontend.mlir import MLIRFrontend
from xdsl.ir import Dialect, ParametrizedAttribute, TypeAttribute
from xdsl.irdl import IRDLOperation, irdl_attr_definition, irdl_op_definition
from xdsl.universe import Universe


@irdl_op_definition
class TheirOp(IRDLOperation):
    name = "theirs.op"


@irdl_attr_definition
class TheirAttr(ParametrizedAttribute):
    name = "theirs.attr"


@irdl_attr_definition
class TheirType(ParametrizedAttribute, TypeAttribute):
    name = "theirs.type"


THEIRS = Dialect("theirs", [TheirOp], [TheirAttr, TheirType])


@pytest.fixture
def searches(monkeypatch):
    made = []

    def all_plugins():
        made.append(Universe(all_dialects={"theirs": lambda: THEIRS}))
        return made[-1]

    monkeypatch.setattr(context, "all_plugins", all_plugins)
    return made


def test_known_dialects_need_no_search(searches):
    text = b"func.func @f(%p: !llvm.ptr) { %0 = arith.constant 0 : i32\n return }"
    parse_module(new_context(), MLIRFrontend(), text, "a.mlir").verify()
    assert searches == []


def test_a_plugin_is_found_by_any_of_its_names(searches):
    module = parse_module(new_context(), MLIRFrontend(), b'"theirs.op"() : () -> ()', "a.mlir")
    assert type(module.body.op) is TheirOp
    assert new_context().get_attr("theirs.attr") is TheirAttr
    assert new_context().get_type("theirs.type") is TheirType
    assert new_context().get_dialect("theirs") is THEIRS
    assert new_context().clone().get_op("theirs.op") is TheirOp


def test_one_search_serves_all_the_ops_of_an_unknown_dialect(searches):
    ctx = new_context()
    ctx.allow_unregistered = True
    parse_module(ctx, MLIRFrontend(), b'"mine.op"() : () -> ()\n' * 3, "a.mlir")
    assert len(searches) == 1


def test_an_op_of_gcn_is_found_without_all_the_others():
    ctx = new_context()
    assert ctx.get_op("gcn.v_add_f32_e64") is gcn.V_ADD_F32_e64
    assert ctx.get_op(gcn.SPILL_LANE.name) is gcn.SPILL_LANE
    assert list(ctx.loaded_ops) == []
