"""What LLVM 22 knows of every opcode and register of RISC-V, AMDGPU, AArch64 and x86-64.

`generate.cpp` writes the compressed files from LLVM's own descriptions, whose licence is in
`LICENSE-LLVM.txt`. A file is opened when it is first asked about, and a record parsed likewise.
"""

from .opcodes import Description, OpcodeTable, Operand, OperandKind, opcode_table
from .registers import ClassDescription, RegisterTable, register_table
