"""`__attribute__((target))` on x86-64: the instructions that a function may use beyond `-march`."""

from contextlib import suppress

from xdsl.dialects.builtin import ModuleOp

from ...analysis.call_graph import CallGraph, Node
from ...diagnostics import Error
from ...dialects.ext import abi
from ...dialects.ext.march import own_features, set_own_features
from ...dialects.llvm_syntax.signatures import Attributes
from ...runtime.march import parse_march

_USED = parse_march("x86-64-v3").features
_ONLY_WITH_AVX2 = frozenset({"avx", "fma", "f16c"})
"""We select for AVX only together with AVX2."""
_VECTOR_SETS = ("sse3", "ssse3", "sse4.1", "sse4.2", "avx", "avx2")
"""Each implies those before it."""


def added_features(attributes: Attributes) -> frozenset[str]:
    """Those of the function's CPU are left out, since our `-march` takes the place of clang's."""
    listed = str(attributes.get('"target-features"', "")).strip('"').split(",")
    named = _USED & {each[1:] for each in listed if each.startswith("+")}
    named -= {each[1:] for each in listed if each.startswith("-")}
    if "avx2" not in named:
        named -= _ONLY_WITH_AVX2
    with suppress(Error):
        cpu = str(attributes.get('"target-cpu"', "x86-64")).strip('"')
        return _with_implied(named - parse_march(cpu).features)
    return frozenset()


def _with_implied(features: frozenset[str]) -> frozenset[str]:
    """clang lists them, but other front ends need not."""
    last = max((at + 1 for at, each in enumerate(_VECTOR_SETS) if each in features), default=0)
    return features.union(_VECTOR_SETS[:last])


def share_with_wrappers(module: ModuleOp) -> None:
    """Give a function that must be inlined what all its callers have.

    A header wraps each intrinsic in one, and without optimisation the calls stay.
    """
    if not any(map(own_features, module.ops)):
        return
    common: dict[Node, frozenset[str]] = {}
    for component in reversed(CallGraph(module).components):
        for node in component:
            function = node.op
            is_wrapper = abi.has_flag(function, "always_inline") and not node.has_unknown_callers
            if is_wrapper and not node.is_recursive:
                set_own_features(function, own_features(function) | common.get(node, frozenset()))
            features = own_features(function)
            for _, callee in node.calls:
                if callee is not None:
                    common[callee] = features & common.get(callee, features)
