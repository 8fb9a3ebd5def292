"""Passes change IR only while the driver runs their patterns, and list those patterns."""

import pytest
from lowerdeck.plugins.building import LANGUAGES, Build
from lowerdeck.plugins.catalogue import our_passes
from lowerdeck.plugins.names import new_context
from lowerdeck.plugins.reading import read_module
from lowerdeck.plugins.running import run_passes
from lowerdeck.rewriting import driver
from lowerdeck.transforms.pipeline import Pipeline, single_passes
from lowerdeck.transforms.ssa.function_pass import FunctionPass
from support import ROOT


def snapshot(module):
    return [
        (op, *op.operands, *op.successors, *op.parent.args, {**op.properties, **op.attributes})
        for op in module.body.walk()
    ]


def stray_editors(path, passes, monkeypatch):
    """The passes that change the module at a time when the driver is not running."""
    module, drive, strays = read_module(new_context(), path), driver._drive, set()
    last = snapshot(module)

    def check():
        if snapshot(module) != last:
            strays.add(step.name)

    def watched(*arguments):
        nonlocal last
        check()
        with monkeypatch.context() as inner:
            inner.setattr(driver, "_drive", drive)
            changed = drive(*arguments)
        last = snapshot(module)
        return changed

    monkeypatch.setattr(driver, "_drive", watched)
    for step in single_passes(passes):
        run_passes(new_context(), module, [step])
        check()
        last = snapshot(module)
    return strays


@pytest.mark.parametrize(
    ("source", "cpu"),
    [
        ("examples/primes.sy", "riscv64"),
        ("examples/matmul.mlir", "aarch64"),
        ("tests/sysy/assorted.sy", "x86_64"),
        ("tests/c/Inputs/assorted.ll", "riscv64"),
    ],
)
def test_a_build_edits_only_in_patterns(source, cpu, monkeypatch):
    path = ROOT / source
    passes = Build(cpu).passes(LANGUAGES[path.suffix].lowering)
    assert stray_editors(path, passes, monkeypatch) == set()


class Stray(FunctionPass):
    name = "stray"

    def run(self, function):
        function.attributes["visited"] = function.sym_name


def test_an_edit_outside_a_pattern_is_caught(monkeypatch):
    assert stray_editors(ROOT / "examples/primes.sy", [Stray()], monkeypatch) == {"stray"}


def test_only_checkers_list_no_patterns():
    steps = [each for each in our_passes() if not issubclass(each, Pipeline)]
    without = {each.name for each in steps if not getattr(each, "patterns", ())}
    # The second only runs another pass, and the last is xDSL's.
    assert without == {"ssa-verify", "core-lower-regions", "canonicalize"}
