"""The tokens, types and signatures of textual LLVM IR, as in `.ll` files and at the head of MIR."""
