"""What the analyses need in order to read LLVM's MIR, on any target that has tables."""
