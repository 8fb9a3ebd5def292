"""Selection and lowering for RV64."""

PASSES: dict[str, str] = {"convert-llvm-to-rv": "selector:ConvertLLVMToRV"}
