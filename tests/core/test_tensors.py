"""The ops of `tensor` and `bufferization`, what is updated in place, and the calling convention."""

import re
from pathlib import Path

import numpy as np
import pytest
from lowerdeck.diagnostics import Error
from lowerdeck.frontends.mlir import parse_mlir
from lowerdeck.plugins.names import new_context
from lowerdeck.transforms.tensor.bufferize import BufferizePass
from support import mlir, tensors

EVERY_OP = (Path(__file__).parent / "tensors.mlir").read_text()
COMPARED = {
    *re.findall(r"\b(?:tensor|bufferization)\.\w+", EVERY_OP),
    *("linalg.softmax", "linalg.pack", "linalg.unpack", "tensor.gather", "tensor.scatter"),
    *("tensor.bitcast", "bufferization.clone", "bufferization.dealloc"),
}
"""MLIR's pipeline does not lower the last two rows, so NumPy stands in for it."""
_IN_ROW_MAJOR = (
    "--one-shot-bufferize=bufferize-function-boundaries "
    "function-boundary-type-conversion=identity-layout-map"
)
_MLIR_ALSO_NEEDS = (
    "--lower-vector-mask",
    "--convert-elementwise-to-linalg",
    _IN_ROW_MAJOR,
    "--memref-expand",
)


def bufferized(text):
    module = parse_mlir(new_context(), text.encode(), "test.mlir")
    BufferizePass().apply(new_context(), module)
    module.verify()
    return str(module)


@pytest.fixture(scope="module")
def expected():
    return mlir.printed_by_mlir(EVERY_OP, _MLIR_ALSO_NEEDS)


def test_each_op_prints_what_it_does_under_mlir(expected, tmp_path):
    assert mlir.printed_by_us(EVERY_OP, tmp_path, "-O0") == expected


@pytest.mark.parametrize("form", ["custom", "generic"])
def test_mlir_runs_what_we_bufferize(form, expected):
    text = bufferized(mlir.in_form(EVERY_OP, form))
    assert "tensor." not in text
    assert mlir.printed_by_mlir(text, _MLIR_ALSO_NEEDS) == expected


# Ops that MLIR's own pipeline does not lower, against NumPy.


def constant(name, array, element="f64", is_dynamic=False):
    static = type_of(array, element)
    wanted = type_of(array, element, is_dynamic)
    return f"""%{name}0 = arith.constant dense<{array.tolist()}> : {static}
        %{name} = tensor.cast %{name}0 : {static} to {wanted}\n"""


def type_of(array, element="f64", is_dynamic=False):
    return f"tensor<{''.join('?x' if is_dynamic else f'{n}x' for n in array.shape)}{element}>"


def showing(array):
    flat, static = f"tensor<{array.size}xf64>", type_of(array)
    return f"""
        %flat = tensor.collapse_shape %r [{[*range(array.ndim)]}] : {static} into {flat}
        affine.for %at = 0 to {array.size} {{
          %x = tensor.extract %flat[%at] : {flat}
          func.call @print_float(%x) : (f64) -> ()
        }}"""


def numpy_cases():
    a = np.arange(15.0).reshape(3, 5) / 4
    powers = np.exp(a - a.max(0))
    packed = (
        np.pad(a, ((0, 1), (0, 1)), constant_values=7).reshape(2, 2, 2, 3).transpose(2, 0, 3, 1)
    )
    picks, rows = np.array([[2], [0]]), np.array([[9.0] * 5, [8.0] * 5])
    scattered, points = a.copy(), np.array([[[4, 1]], [[0, 2]]])
    scattered[[2, 0]] = rows
    tiles = "outer_dims_perm = [1, 0] inner_dims_pos = [1, 0] inner_tiles = [%three, 2]"
    tiled = "tensor<?x?x?x2xf64>"
    start = constant("a", a, is_dynamic=True) + "%three = arith.constant 3 : index\n"
    start += f"""%p0 = arith.constant dense<{packed.tolist()}> : {type_of(packed)}
        %p = tensor.cast %p0 : {type_of(packed)} to {tiled}
        %seven = arith.constant 7.0 : f64\n"""
    t, static = "tensor<?x?xf64>", type_of(a)
    cases = {
        "softmax": (
            f"""%r = linalg.softmax dimension(0)
                ins(%a0 : {static}) outs(%a0 : {static}) -> {static}""",
            powers / powers.sum(0),
        ),
        "softmax on memrefs": (
            f"""%m = bufferization.to_buffer %a : {t} to memref<?x?xf64>
            linalg.softmax dimension(0) ins(%m : memref<?x?xf64>) outs(%m : memref<?x?xf64>)
            %s = bufferization.to_tensor %m : memref<?x?xf64> to {t}
            memref.dealloc %m : memref<?x?xf64>
            %r = tensor.cast %s : {t} to {static}""",
            powers / powers.sum(0),
        ),
        "pack": (
            f"""%zero = arith.subf %p, %p : {tiled}
            %s = linalg.pack %a padding_value(%seven : f64) {tiles} into %zero : {t} -> {tiled}
            %r = tensor.cast %s : {tiled} to {type_of(packed)}""",
            packed,
        ),
        "unpack": (
            f"""%zero = arith.subf %a, %a : {t}
            %s = linalg.unpack %p {tiles} into %zero : {tiled} -> {t}
            %r = tensor.cast %s : {t} to {static}""",
            a,
        ),
        "gather": (
            constant("i", points, "i32")
            + constant("b", a.T)
            + """%r = tensor.gather %b[%i] gather_dims([0, 1])
                : (tensor<5x3xf64>, tensor<2x1x2xi32>) -> tensor<2x1x1x1xf64>""",
            np.array([a[1, 4], a[2, 0]]).reshape(2, 1, 1, 1),
        ),
        "scatter": (
            constant("i", picks, "index")
            + constant("s", rows)
            + f"""%r = tensor.scatter %s into %a0[%i] scatter_dims([0]) unique
                : (tensor<2x5xf64>, {static}, tensor<2x1xindex>) -> {static}""",
            scattered,
        ),
        "bitcast": (
            constant("bits", a.view(np.int64), "i64")
            + f"%r = tensor.bitcast %bits : tensor<3x5xi64> to {static}",
            a,
        ),
        "unranked through a choice and a call": (
            f"""%any = tensor.cast %a : {t} to tensor<*xf64>
            %copy = func.call @same(%any) : (tensor<*xf64>) -> tensor<*xf64>
            %false = arith.constant false
            %picked = arith.select %false, %any, %copy : tensor<*xf64>
            %r = tensor.cast %picked : tensor<*xf64> to {static}""",
            a,
        ),
        "vectors, gathered and scattered": (
            f"""%c0 = arith.constant 0 : index
            %from = arith.constant dense<[1, 2]> : vector<2xi32>
            %to = arith.constant dense<[2, 1]> : vector<2xi32>
            %all = arith.constant dense<true> : vector<2xi1>
            %none = arith.constant dense<0.0> : vector<2xf64>
            %v = vector.gather %a0[%c0, %c0] [%from], %all, %none
                : {static}, vector<2xi32>, vector<2xi1>, vector<2xf64> into vector<2xf64>
            %r = vector.scatter %a0[%c0, %c0] [%to], %all, %v
                : {static}, vector<2xi32>, vector<2xi1>, vector<2xf64> -> {static}""",
            a.ravel()[[0, 2, 1, *range(3, 15)]].reshape(3, 5),
        ),
        "poison": (
            f"""%nothing = ub.poison : {t}
            %false = arith.constant false
            %picked = arith.select %false, %nothing, %a : {t}
            %r = tensor.cast %picked : {t} to {static}""",
            a,
        ),
        "rank 0": (
            """%scalar = tensor.from_elements %seven : tensor<f64>
            %r = tensor.expand_shape %scalar [] output_shape [1, 1]
                : tensor<f64> into tensor<1x1xf64>""",
            np.array([[7.0]]),
        ),
        "a parameter with a layout": (
            f"""%s = tensor.extract_slice %a[1, 0] [2, 2] [1, 3] : {t} to tensor<2x2xf64>
            %r = func.call @strided(%s) : (tensor<2x2xf64>) -> tensor<2x2xf64>""",
            a[1:, ::3],
        ),
        "clone and dealloc": (
            f"""%m = bufferization.to_buffer %a0 read_only : {static} to !m
            %one = bufferization.clone %m : !m to !m
            %two = bufferization.clone %m : !m to !m
            %true = arith.constant true
            %false = arith.constant false
            %owned = bufferization.dealloc (%one, %m, %one, %two : !m, !m, !m, !m)
                if (%true, %false, %true, %true) retain (%two : !m)
            %r = bufferization.to_tensor %two : !m to {static}
            bufferization.dealloc (%two : !m) if (%owned)""".replace("!m", "memref<3x5xf64>"),
            a,
        ),
    }
    return {name: (start + ops + showing(result), result) for name, (ops, result) in cases.items()}


CALLEES = """
func.func @same(%t: tensor<*xf64>) -> tensor<*xf64> { return %t : tensor<*xf64> }
func.func @strided(%t: tensor<2x2xf64> {
    bufferization.buffer_layout = affine_map<(i, j)[a, b, c] -> (a + i * b + j * c)>
}) -> tensor<2x2xf64> { return %t : tensor<2x2xf64> }
"""


@pytest.mark.parametrize("form", ["written", "generic"])
def test_the_other_ops_agree_with_numpy(form, tmp_path):
    cases = numpy_cases()
    text = mlir.in_form(mlir.program([ops for ops, _ in cases.values()], CALLEES), form)
    found = tensors.outcomes(mlir.by_command(text, tmp_path, optimize=False), tmp_path)
    for (name, (_, wanted)), outcome in zip(cases.items(), found, strict=True):
        numbers = [float.fromhex(each) for each in outcome.printed.split()]
        assert numbers == pytest.approx(wanted.ravel().tolist(), rel=1e-14), name
        assert not outcome.leaked, name


CALLER = r"""
#include <stdio.h>
#include <stdlib.h>
long *kept(long *), *given(long *), *same(long *);
int main(void) {
  long a[2] = {1, 2}, *(*functions[])(long *) = {kept, given, same};
  for (int at = 0; at < 3; at++) {
    long *result = functions[at](a);
    printf("%ld %ld %d\n", a[0], result[0], result == a);
    free(result);
  }
}
"""


def test_only_a_writable_argument_is_written_and_a_result_is_the_callers(tmp_path):
    doubling = (
        """-> !t { %r = linalg.add ins(%a, %a : !t, !t) outs(%a : !t) -> !t return %r : !t }"""
    )
    text = f"""!t = tensor<2xi64>
        func.func @kept(%a: !t) {doubling}
        func.func @given(%a: !t {{bufferization.writable = true}}) {doubling}
        func.func @same(%a: !t) -> !t {{ return %a : !t }}"""
    lines = mlir.lines_of(mlir.by_command(text, tmp_path), tmp_path, caller=CALLER)
    assert lines == ["1 2 0", "2 2 0", "2 2 0"]


def test_a_module_that_xdsl_has_parsed_needs_no_flag(tmp_path):
    body = f"""%a = arith.constant dense<[1, 2]> : tensor<2xi64>
        %b = arith.muli %a, %a : tensor<2xi64>
        %one = arith.constant 1 : index
        %x = tensor.extract %b[%one] : tensor<2xi64>
        {mlir.printing("%x", "i64")}"""
    assert mlir.lines_of(mlir.by_api(mlir.program([body])), tmp_path) == ["4"]


@pytest.mark.parametrize(
    "parameter, ops, cause",
    [
        ('tensor<2xf32, "packed">', "", "the encoding of tensor<2xf32, .packed.> is not supported"),
        ("tensor<*xf32>", "%r = tensor.bitcast %t : tensor<*xf32> to tensor<*xi32>", "rank of"),
        (
            "tensor<2xf32>",
            "%r = builtin.unrealized_conversion_cast %t : tensor<2xf32> to i64",
            "'builtin.unrealized_conversion_cast' is not supported on tensors",
        ),
        (
            "tensor<4xf32>",
            "%r = tensor.extract_slice %t[0] [2] [1] : tensor<4xf32> to tensor<3xf32>",
            "the sizes of this slice are not those of its type",
        ),
    ],
)
def test_what_is_refused(parameter, ops, cause):
    with pytest.raises(Error, match=cause) as raised:
        bufferized(f"func.func @f(%t: {parameter}) {{ {ops} return }}")
    assert raised.value.place is not None
