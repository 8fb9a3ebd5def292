"""The quick picture of a function's code, against the plain analyses."""

from lowerdeck.analysis import machine_code
from lowerdeck.analysis.kept import Checking, keeping_analyses
from lowerdeck.analysis.liveness import Liveness
from lowerdeck.analysis.machine_code import MachineCode, code_of
from lowerdeck.dialects import mach
from lowerdeck.plugins.names import new_context
from lowerdeck.plugins.running import run_passes
from lowerdeck.rewriting.passes import apply_pass
from lowerdeck.transforms.mach.allocator import ranges
from lowerdeck.transforms.mach.pipeline import allocation_passes, finishing_passes
from support import toy
from xdsl.context import Context
from xdsl.parser import Parser


def allocated(seed):
    module = toy.random_module(seed, 5)
    for step in allocation_passes(check=True):
        step.apply(Context(), module)
    return module.body.block.first_op


def test_masks_say_what_liveness_says():
    for seed in range(6):
        function = allocated(seed)
        code, liveness = code_of(function), Liveness(function)
        assert code.live_out == [code.bits.of(liveness.live_out[b]) for b in code.cfg.blocks]


def test_code_that_is_handed_on_equals_a_fresh_reading():
    for seed in range(6):
        module = toy.random_module(seed, 4)
        function = module.body.block.first_op
        with keeping_analyses(Checking.EVERYTHING):
            for step in [*allocation_passes(), *finishing_passes()]:
                apply_pass(step, Context(), module)
                if (code := code_of(function)).is_allocated:
                    assert code.footprints == MachineCode.read(function, code.cfg).footprints


def test_names_may_be_solved_in_groups(monkeypatch):
    whole = [str(allocated(seed)) for seed in range(3)]
    monkeypatch.setattr(ranges, "_GROUP", 3)
    assert [str(allocated(seed)) for seed in range(3)] == whole


def test_a_spill_to_a_slot_without_a_bit_is_never_taken_for_dead():
    function = allocated(0)
    last, register = machine_code._MOST_SLOTS, code_of(function).bits.file.unit_name(0)
    function.slots = [mach.FrameSlot(8, 8, mach.SlotKind.SPILL)] * (last + 1)
    followed, beyond = (mach.SPILL(mach.Slot(n), mach.Reg(register)) for n in (last - 1, last))
    entry = function.body.first_block
    entry.insert_ops_before([followed, beyond], entry.first_op)
    allocation_passes()[-1].apply(Context(), function.parent_op())
    assert followed.parent is None and beyond.parent is entry


UNREACHED = """
mach.func @f for riscv64 {
  rv.li x6 = 1
  mach.copy x10 = x11
  mach.return implicit x10
^unreached:
  mach.return
}
"""


def test_code_that_is_handed_on_has_no_graph_from_before_pruning():
    module = Parser(new_context(), UNREACHED).parse_module()
    with keeping_analyses(Checking.EVERYTHING):
        run_passes(new_context(), module, "mach-eliminate-dead-code,mach-lower-moves")
    (function,) = module.ops
    assert [op.name for op in function.instructions()] == ["rv.addi", "mach.return"]


TWIN_TAILS = """
mach.func @f for riscv64 attributes {mach.frame_size = 0 : i64} {
  rv.beq x10, x0, ^left, ^right
^left:
  mach.call @report, clobbers<c>
  mach.return
^right:
  mach.call @report, clobbers<c>
  mach.return
}
"""


def test_tails_merge_though_their_forms_are_two_objects():
    """`form_of` forgets, so what else a process has compiled would otherwise change the code."""
    module = Parser(new_context(), TWIN_TAILS).parse_module()
    (function,) = module.ops
    for op in function.instructions():
        op.properties["form"] = mach.Form(op.form.data)
    run_passes(new_context(), module, "mach-merge-tails")
    assert str(module).count("mach.call") == 1
