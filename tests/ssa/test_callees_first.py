"""A callee that is copied many times is simplified once, on its own, before it goes in."""

import pytest
from lowerdeck.plugins.names import new_context
from lowerdeck.plugins.reading import read_module
from lowerdeck.plugins.running import run_passes
from lowerdeck.transforms.ssa.pipeline import Optimize

CALLEE = """
@g = internal global i32 0
declare void @unknown()
define internal i32 @callee(ptr %p, i1 %c) alwaysinline {{
  store i32 7, ptr @g
  br i1 %c, label %then, label %end
then:
  {between}
  br label %end
end:
  %v = load i32, ptr @g
  ret i32 %v
}}
"""
CALLER = """
define i32 @caller{0}(i1 %c) {{
  %v = call i32 @callee(ptr @g, i1 %c)
  ret i32 %v
}}
"""


def _loads_after(passes, between, calls, folder):
    source = folder / "f.ll"
    source.write_text(CALLEE.format(between=between) + "".join(map(CALLER.format, range(calls))))
    ctx = new_context()
    module = read_module(ctx, str(source))
    run_passes(ctx, module, passes)
    return sum(op.name.endswith(".load") for op in module.walk())


HARMLESS = "store i32 8, ptr @g"


@pytest.mark.parametrize(
    ("passes", "calls", "loads"),
    [("ssa-inline", 60, 0), ("ssa-inline{disable=ssa-loads}", 60, 60), ("ssa-inline", 1, 1)],
)
def test_a_load_is_forwarded_before_it_is_copied(passes, calls, loads, tmp_path):
    assert _loads_after(passes, HARMLESS, calls, tmp_path) == loads


@pytest.mark.parametrize("between", ["store i8 8, ptr %p", "call void @unknown()"])
def test_nothing_is_assumed_of_the_rest_of_the_module(between, tmp_path):
    assert _loads_after("ssa-inline", between, 60, tmp_path) == 60


def test_a_disabled_pass_does_not_run_on_callees():
    steps = Optimize(disable=("ssa-loads",)).passes()
    assert [each.disable for each in steps if each.name == "ssa-inline"] == [("ssa-loads",)]
