"""The lowerings under xDSL's own walker."""

from pathlib import Path

import pytest
from lowerdeck.checkers.ssa import verify
from lowerdeck.dialects.interfaces import functions_in
from lowerdeck.frontends.mlir import parse_mlir
from lowerdeck.plugins.names import new_context
from lowerdeck.rewriting import PatternSet
from lowerdeck.transforms.core.casts import DropCast
from lowerdeck.transforms.core.convert import ConvertCoreToLLVM, lowering_patterns
from xdsl.pattern_rewriter import PatternRewriteWalker

KERNELS = (Path(__file__).parent / "kernels.mlir").read_bytes()


def bodies(module):
    """The ops of each block of each function. Values may be named and numbered otherwise."""
    return {
        function.sym_name.data: [[op.name for op in block.ops] for block in function.body.blocks]
        for function in functions_in(module)
    }


@pytest.mark.parametrize("backwards", [False, True])
def test_the_walker_gives_what_the_pass_does(backwards):
    expected, module = (parse_mlir(new_context(), KERNELS, "kernels.mlir") for _ in range(2))
    ConvertCoreToLLVM().apply(new_context(), expected)
    patterns = PatternSet([*lowering_patterns(module), DropCast()])
    PatternRewriteWalker(patterns, walk_reverse=backwards).rewrite_module(module)
    verify(module)
    assert bodies(module) == bodies(expected)


def test_the_pass_lists_the_patterns_of_every_dialect():
    names = [pattern.name for pattern in ConvertCoreToLLVM.patterns]
    assert len(names) == len(set(names))
    assert {"LowerFor", "LowerAffineFor", "LowerStructured", "DropCast"} <= set(names)
