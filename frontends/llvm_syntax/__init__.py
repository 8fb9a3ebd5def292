"""The tokens, types and signatures of textual LLVM IR, for the `ll` and `mir` front ends."""
