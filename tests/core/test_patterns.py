"""The lowerings under xDSL's own walker."""

from pathlib import Path

import pytest
from lowerdeck.checkers.ssa import verify
from lowerdeck.dialects.interfaces import functions_in
from lowerdeck.frontends.mlir import parse_mlir
from lowerdeck.plugins.building import Build
from lowerdeck.plugins.names import new_context
from lowerdeck.rewriting import PatternSet
from lowerdeck.transforms.core.casts import DropCast
from lowerdeck.transforms.core.convert import ConvertCoreToLLVM, lowering_patterns
from support import mlir, run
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


def dialects_in(op):
    return {inner.dialect_name() for inner in op.walk()} - {"builtin", "llvm", "ext"}


def lower(op, module, only=None):
    """Only `op` is walked, and not its neighbours."""
    patterns = PatternSet([*lowering_patterns(module, only), DropCast()])
    PatternRewriteWalker(patterns).rewrite_region(op.body)


def test_part_of_a_module_at_a_time(tmp_path):
    text = (Path(__file__).parent / "memrefs.mlir").read_text()
    module = parse_mlir(new_context(), text.encode(), "memrefs.mlir")
    functions = {each.sym_name.data: each for each in functions_in(module)}
    before = str(functions["shapes"])
    lower(functions["views"], module)
    assert dialects_in(functions["views"]) == {"func"}
    lower(functions["storage"], module, ["memref"])
    assert dialects_in(functions["storage"]) == {"func", "arith", "scf"}
    assert str(functions["shapes"]) == before
    lower(module, module, ["scf", "arith"])
    assert dialects_in(module) == {"func", "memref"}
    module.verify()

    def printed(text):
        (tmp_path / "input.mlir").write_text(text)
        Build(optimize=False).executable([tmp_path / "input.mlir"], tmp_path / "program")
        return mlir.without_addresses(run(tmp_path / "program").stdout)

    assert printed(str(module)) == printed(text)


def test_an_op_that_needs_blocks_waits_for_the_loop_around_it():
    text = """func.func @f(%m: memref<?xf32>, %n: index) {
      scf.for %i = %n to %n step %n {
        %longer = memref.realloc %m(%i) : memref<?xf32> to memref<?xf32>
        memref.dealloc %longer : memref<?xf32>
      }
      func.return
    }"""
    module = parse_mlir(new_context(), text.encode(), "test.mlir")
    lower(module, module, ["memref"])
    assert [op.name for op in module.walk() if op.dialect_name() == "memref"] == ["memref.realloc"]
    ConvertCoreToLLVM().apply(new_context(), module)
    verify(module)
    assert not dialects_in(module)
