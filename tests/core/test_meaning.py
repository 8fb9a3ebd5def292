"""Literals, loops, views and stack slots mean what they mean to MLIR."""

import tracemalloc
from pathlib import Path

import pytest
from lowerdeck.diagnostics import Error
from lowerdeck.frontends.mlir import parse_mlir
from lowerdeck.plugins.names import new_context
from lowerdeck.plugins.reading import read_module
from lowerdeck.plugins.running import emit, run_passes
from support import mlir, need, run
from support.native import each_target

TEXT = (Path(__file__).parent / "meaning.mlir").read_text()


@each_target
@pytest.mark.parametrize("optimize", [False, True], ids=["O0", "O2"])
@pytest.mark.in_turn("optimize")
def test_against_mlir(target, optimize, tmp_path):
    libraries = [mlir.RUNNER_LIBRARY, f"-Wl,-rpath,{Path(mlir.RUNNER_LIBRARY).parent}"]
    expected = mlir.lines_of(mlir.by_mlir(TEXT), tmp_path, libraries=libraries)
    ours = mlir.by_command(TEXT, tmp_path, target, optimize)
    assert len(expected) == 5 and mlir.lines_of(ours, tmp_path, target) == expected


def test_packed_bits_that_xdsl_took_for_a_splat(tmp_path):
    body = f"""
        %g = memref.get_global @g : memref<5xi1>
        affine.for %i = 0 to 5 {{
          %x = affine.load %g[%i] : memref<5xi1>
          {mlir.printing("%x", "i1")}
        }}"""
    text = mlir.program([body], mlir.global_("g", "5xi1", '"0x16"'))
    assert mlir.lines_of(mlir.by_api(text), tmp_path) == ["0 -1 -1 0 -1"]


def test_the_bits_that_xdsl_prints_are_read_back():
    text = mlir.global_("g", "120xi1", str([True, False, False] * 40).lower())
    printed = str(original := mlir.parsed_by_xdsl(text))
    assert 'dense<"0x' in printed
    assert parse_mlir(new_context(), printed.encode(), "x").is_structurally_equivalent(original)


@pytest.mark.parametrize(
    "type_, value, cause",
    [
        ("2xf32", "0x1FF800000", "not the bits of an f32"),
        ("2xf32", "-0x7F800000", "not the bits of an f32"),
        ("20xi1", '"0x0D"', "1 bytes are not 20 elements"),
        ("3xi32", '"0x0100000002000000"', "8 bytes are not 3 elements"),
        ("3xi32", "[1, 2]", "does not fit"),
        ("3xi32", "", "does not fit"),
        ("2xi8", "300", "out of range"),
    ],
)
def test_bad_literals(type_, value, cause):
    with pytest.raises(Error, match=cause):
        parse_mlir(new_context(), mlir.global_("g", type_, value).encode(), "x")


@pytest.mark.parametrize("type_, value", [("f32", "0.0"), ("f32", "1.5"), ("i64", "-3")])
def test_a_splat_takes_no_room(type_, value, tmp_path):
    text = mlir.global_("g", f"50000000x{type_}", value).replace("private", "public")
    mlir.by_command(text.replace("50000000", "5"), tmp_path)  # Imports what is needed.
    tracemalloc.start()
    try:
        assembly = mlir.by_command(text, tmp_path)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 10_000_000 and len(assembly) < 1000


def test_the_passes_of_others_see_a_whole_splat(tmp_path):
    (tmp_path / "g.mlir").write_text(mlir.global_("g", "1000000xi32", "7"))
    module = read_module(ctx := new_context(), tmp_path / "g.mlir")
    run_passes(ctx, module, "cse")
    assert len(module.ops.first.initial_value) == 1_000_000


def test_printed_floats_keep_their_bits():
    need("mlir-opt-22")
    constants = [
        "dense<[0.0, -0.0]> : tensor<2xf32>",
        "dense<[(-0.0, 0.0), (0.0, 0.0)]> : tensor<2xcomplex<f64>>",
        "dense<[0x7FA00001, 1.0]> : tensor<2xf32>",
        "dense<0xFFA00001> : tensor<3xf32>",
        "dense<[0x7C01, 0x7E01]> : tensor<2xf16>",
        "dense<[0x7FF0000000000001, 0x7FF8000000000002]> : tensor<2xf64>",
        "0x7FA00001 : f32",
        "{mine = array<f32: 123456792.0, 0xFF800000, -0.0>} 0 : i32",
    ]
    text = "".join(f"%{n} = arith.constant {each}\n" for n, each in enumerate(constants))

    def printed(text):
        return emit(new_context(), parse_mlir(new_context(), text.encode(), "test.mlir"), "mlir")

    assert run("mlir-opt-22", stdin=printed(text)).stdout == run("mlir-opt-22", stdin=text).stdout
    assert printed(printed(text)) == printed(text)
