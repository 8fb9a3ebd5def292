"""Lowering from xDSL's core dialects to `llvm` and `ext`."""

PASSES: dict[str, str] = {
    "convert-core-to-llvm": "convert:ConvertCoreToLLVM",
    "core-lower-regions": "lower_regions:LowerRegionsPass",
}
