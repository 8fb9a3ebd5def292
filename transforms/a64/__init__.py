"""Selection and lowering for AArch64."""

PASSES: dict[str, str] = {
    "convert-llvm-to-a64": "selector:ConvertLLVMToA64",
    "a64-combine": "combine:Combine",
    "a64-reuse-flags": "reuse_flags:ReuseFlags",
}
