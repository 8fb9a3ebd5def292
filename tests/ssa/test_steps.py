"""A deferred pass is left out only where it would have changed nothing."""

from dataclasses import replace

import pytest
from lowerdeck.ir import snapshot
from lowerdeck.plugins.names import new_context
from lowerdeck.plugins.reading import read_module
from lowerdeck.transforms.pipeline import Deferred
from lowerdeck.transforms.ssa.pipeline import Optimize

BODIES = {
    "nothing": "ret i32 0",
    "arithmetic": "%a = add i32 %x, 1\n %b = add i32 %a, %x\n %c = sdiv i32 %b, 7\n ret i32 %c",
    "memory": "store i32 1, ptr @g\n store i32 %x, ptr @g\n %a = load i32, ptr @g\n ret i32 %a",
    "call": "%a = call i32 @f(i32 %x)\n ret i32 %a",
    "branch": """%c = icmp slt i32 %x, 5\n br i1 %c, label %a, label %b
        a: %y = xor i32 %x, 3\n br label %b
        b: %z = phi i32 [%y, %a], [%x, %entry]\n ret i32 %z""",
    "loop": """br label %a
        a: %i = phi i32 [0, %entry], [%n, %a]\n %n = add nsw i32 %i, 1
        %c = icmp slt i32 %n, %x\n br i1 %c, label %a, label %b
        b: ret i32 %n""",
}


def _wrongly_left_out(body, steps, folder):
    source = folder / "f.ll"
    source.write_text(f"@g = global i32 0\ndefine i32 @f(i32 %x) {{\nentry:\n{body}\n}}\n")
    ctx, wrong = new_context(), []
    module = read_module(ctx, str(source))
    for step in steps:
        is_left_out = isinstance(step, Deferred) and not step.has_work(module)
        before = snapshot(module)
        (step.loaded if is_left_out else step).apply(ctx, module)
        if is_left_out and snapshot(module) != before:
            wrong.append(step.name)
    return wrong


@pytest.mark.parametrize("shape", BODIES)
@pytest.mark.parametrize("target", ["aarch64", "x86_64"])
def test_what_is_left_out_had_no_work(shape, target, tmp_path):
    assert _wrongly_left_out(BODIES[shape], Optimize(target).deferred_passes(), tmp_path) == []


def test_a_wrong_need_is_noticed(tmp_path):
    divide = next(each for each in Optimize().deferred_passes() if each.name == "ssa-divide")
    planted = replace(divide, has_work=lambda module: False)
    assert _wrongly_left_out(BODIES["arithmetic"], [planted], tmp_path) == ["ssa-divide"]


def test_a_deferred_pass_has_the_name_of_the_one_that_it_loads():
    pipeline = Optimize("aarch64")
    assert [x.name for x in pipeline.deferred_passes()] == [x.name for x in pipeline.passes()]
