"""A `vector` op that is wrong, or that we cannot compile, is refused at its place."""

import pytest
from lowerdeck.checkers.ssa import verify
from lowerdeck.diagnostics import Error
from lowerdeck.frontends.mlir import parse_mlir
from lowerdeck.plugins.names import new_context
from lowerdeck.plugins.running import run_passes
from lowerdeck.transforms.core.convert import ConvertCoreToLLVM

FUNCTION = """!v = vector<4xf32> !w = vector<2x4xf32> !m = vector<4xi1> !a = memref<2x3xf32>
func.func @f(%s: f32, %v: !v, %w: !w, %m: !m, %a: !a, %i: index, %n: i128, %bytes: memref<9xi8>) {
  OP
  return
}"""
SUM = "vector.reduction <add>, %v : !v into f32"


def contract(maps, kinds, operands="%w, %v, %v : !w, !v into !v"):
    maps = ", ".join(f"affine_map<(i, j) -> ({each})>" for each in maps)
    kinds = ", ".join(f'"{kind}"' for kind in kinds.split())
    return f"vector.contract {{indexing_maps = [{maps}], iterator_types = [{kinds}]}} {operands}"


def slice_(offsets, sizes, strides):
    how = f"{{offsets = {offsets}, sizes = {sizes}, strides = {strides}}}"
    return f"vector.extract_strided_slice %v {how} : !v to vector<2xf32>"


REFUSALS = {
    "vector.broadcast %s : f32 to vector<[4]xf32>": "the scalable vector type vector<[4]xf32>",
    "vector.vscale": "scalable vectors",
    "vector.scalable.extract %v[0] : !v from vector<[4]xf32>": "scalable vectors",
    "vector.broadcast %v : !v to vector<4x2xf32>": "cannot be broadcast",
    "vector.extract %v[4] : f32 from !v": "the position 4 is outside",
    "vector.extract %w[0] : vector<3xf32> from !w": "not what lies at this position",
    slice_([3], [2], [1]): "the slice does not fit",
    slice_([0], [2], [2]): "each stride must be 1",
    slice_([0, 0], [2], [1]): "must have one length",
    slice_([0], [3], [1]): "must have the shape [3]",
    "vector.insert_strided_slice %v, %w {offsets = [0], strides = [1]} : !v into !w": "an offset",
    "vector.interleave %v, %v : !v -> !w": "must have the shape [8]",
    "vector.deinterleave %v : !v -> !v": "must have the shape [8]",
    "vector.shape_cast %v : !v to !w": "as many elements",
    "vector.shape_cast %v : !v to !m": "the same element type",
    "vector.bitcast %v : !v to vector<4xindex>": "as many bits",
    "vector.transpose %w, [0, 0] : !w to !w": "each dimension must be named once",
    "vector.from_elements %s : !v": "one scalar for each lane",
    "vector.step : vector<2x2xindex>": "must have one dimension",
    "vector.constant_mask [5] : !m": "the sizes do not fit",
    "vector.create_mask %i, %i : !m": "each dimension needs a size",
    "vector.outerproduct %w, %v : !w, !v": "must have one dimension",
    contract(["i, j", "i", "j"], "reduction parallel"): "disagree on the size of d0",
    contract(["i, i", "j", "j"], "reduction parallel"): "its own iterator",
    contract(["i, j", "j", "j"], "parallel parallel"): "must have the parallel iterators",
    contract(["i, j", "j"], "reduction parallel"): "needs a map",
    contract(["i, j", "j", "j"], "reduction window"): "'window' is not an iterator type",
    "vector.multi_reduction <add>, %w, %v [2] : !w to !v": "does not exist",
    "vector.scan <add>, %w, %v {inclusive = true, reduction_dim = 2} : !w, !v": "does not exist",
    SUM.replace("add", "xor"): "the kind 'xor' cannot combine values of f32",
    "vector.mask %m { arith.addf %v, %v : !v } : !m -> !v": "'arith.addf' cannot be masked",
    f"vector.mask %m, %s {{ {SUM} }} : !m -> f32": "cannot have a passthru value",
    f"vector.mask %m {{ {SUM} {SUM} }} : !m -> f32": "at most one op",
    f"vector.mask %m {{ {SUM} }} : !m": "must have the yielded types",
    "vector.mask %m { vector.transfer_read %a[%i, %i], %s : !a, !w } : !m -> !w": "shape [2, 4]",
    "vector.load %a[%i] : !a, !v": "needs an index in each dimension",
    "vector.load %bytes[%i] : memref<9xi8>, vector<2x2xi8>": "more dimensions",
    "vector.type_cast %a : !a to memref<vector<3x2xf32>>": "the same lanes",
    "vector.type_cast %a : !a to memref<vector<2x3xf32>>": "padded to a power of two",
    "vector.print %n : i128": "printing a value of the type i128",
}


@pytest.mark.parametrize(("op", "cause"), REFUSALS.items())
def test_refusal(op, cause):
    ctx = new_context()
    with pytest.raises(Error) as raised:
        module = parse_mlir(ctx, FUNCTION.replace("OP", op).encode(), "test.mlir")
        verify(module)
        run_passes(ctx, module, [ConvertCoreToLLVM()])
    assert cause in raised.value.cause
    assert raised.value.place.line == 3
