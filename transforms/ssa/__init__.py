"""Scalar and whole-program passes for any region with a CFG."""

PASSES = {
    "ssa-verify": "verify:VerifyPass",
    "ssa-mem2reg": "mem2reg:Mem2RegPass",
    "ssa-dce": "dce:DeadCodePass",
}
