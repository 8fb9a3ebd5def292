"""Each pattern of the x86-64 passes fires on its own, and the code is right wherever they stop."""

from dataclasses import is_dataclass
from pathlib import Path

import pytest
from lowerdeck.dialects import mach
from lowerdeck.frontends.mlir import parse_mlir
from lowerdeck.plugins.names import new_context
from lowerdeck.rewriting import PatternSet
from lowerdeck.rewriting.monitor import Monitor, monitored_by
from lowerdeck.transforms.lir import flags
from lowerdeck.transforms.lir.expand_pseudos import ExpandPseudos
from lowerdeck.transforms.lir.fold_addresses import FoldAddresses
from lowerdeck.transforms.lir.fold_loads import FoldLoads
from lowerdeck.transforms.lir.fold_reloads import FoldReloads
from lowerdeck.transforms.lir.redundant_compares import RemoveRedundantCompares
from lowerdeck.transforms.lir.shorten import ShortenInstructions
from lowerdeck.transforms.lir.two_address import TwoAddress
from support.expressions import Expressions, driver, random_module
from support.native import assembly_of, output_of
from xdsl.pattern_rewriter import PatternRewriteWalker

PASSES = {
    "expand_pseudos": ExpandPseudos,
    "fold_addresses": FoldAddresses,
    "fold_loads": FoldLoads,
    "fold_reloads": FoldReloads,
    "redundant_compares": RemoveRedundantCompares,
    "shorten": ShortenInstructions,
    "two_address": TwoAddress,
}


def filecheck_module(name):
    path = Path(__file__).parents[1] / "filecheck/transforms/lir" / f"{name}.mlir"
    return parse_mlir(new_context(), path.read_bytes(), str(path))


@pytest.mark.parametrize("name", PASSES)
def test_the_filecheck_test_of_a_pass_fires_each_of_its_patterns(name):
    with monitored_by(monitor := Monitor()):
        PASSES[name]().apply(new_context(), filecheck_module(name))
    fired = {pattern for _, pattern in monitor.counts}
    assert fired == {pattern.name for pattern in PASSES[name].patterns}


def test_the_stock_walker_shortens_the_same_instructions():
    ours, stock = filecheck_module("shorten"), filecheck_module("shorten")
    ShortenInstructions().apply(new_context(), ours)
    for function in mach.functions(stock):
        live = flags.LiveFlags(function)
        patterns = PatternSet(
            x(live) if is_dataclass(x) else x() for x in ShortenInstructions.patterns
        )
        PatternRewriteWalker(patterns).rewrite_module(stock)  # The other functions too.
    assert str(stock) == str(ours)


def test_code_is_right_without_the_patterns_that_are_not_required(tmp_path):
    def compiled(disabled):
        with monitored_by(Monitor(disabled)):
            return assembly_of(random_module(0, 60, Expressions), "x86_64")

    def output(assembly):
        return output_of("x86_64", tmp_path, {"f.s": assembly, "driver.c": driver(60)})

    patterns = [pattern for each in PASSES.values() for pattern in each.patterns]
    usual, plain = compiled(()), compiled({each.name for each in patterns if not each.is_required})
    assert len(plain) > len(usual)
    assert output(plain) == output(usual)


def test_flags_that_live_through_many_blocks_are_followed_once(monkeypatch):
    count = 200
    chain = "".join(f"^b{n}:\n lir.mov32ri rax = 0\n mach.jump ^b{n + 1}\n" for n in range(count))
    text = f"""mach.func @f for x86_64 {{
      lir.cmp32ri rdi, 1
      mach.jump ^b0
    {chain}^b{count}:
      lir.jcc "e", ^b1, ^done
    ^done:
      lir.mov32ri rcx = 0
      mach.return
    }}"""
    module, asked = parse_mlir(new_context(), text.encode(), "chain.mlir"), []
    status = flags.status_of_class
    monkeypatch.setattr(flags, "status_of_class", lambda kind: asked.append(kind) or status(kind))
    ShortenInstructions().apply(new_context(), module)
    assert str(module).count("lir.mov32ri rax") == count and "lir.zero rcx" in str(module)
    assert len(asked) < 10 * count
