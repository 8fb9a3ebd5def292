// RUN: lowerdeck opt %s --split-input-file --verify-diagnostics -p lowerdeck-allocate-registers | filecheck %s

riscv_func.func @hidden_jump(%a: !riscv.reg) {
  // CHECK: refusals.mlir:5:3: error: riscv.beq jumps without an edge
  riscv.beq %a, %a, "elsewhere" : (!riscv.reg, !riscv.reg) -> ()
  riscv_func.return
}

// -----

riscv_func.func @system_call() {
  // CHECK: riscv_func.syscall is no instruction that we can allocate; run lower-riscv-func first
  "riscv_func.syscall"() <{syscall_num = 93 : i32}> : () -> ()
  riscv_func.return
}

// -----

riscv_func.func @nested(%a: !riscv.reg) {
  // CHECK: test.op has a region; lower it to blocks and branches first
  "test.op"() ({
    "test.termop"() : () -> ()
  }) : () -> ()
  riscv_func.return
}

// -----

riscv_func.func @dynamic(%size: !riscv.reg) {
  %sp = rv64.get_register : !riscv.reg<sp>
  // CHECK: needs a frame for spills or saves, but riscv.sub moves the stack pointer
  %low = riscv.sub %sp, %size : (!riscv.reg<sp>, !riscv.reg) -> !riscv.reg<sp>
  riscv_func.call @dynamic(%size) : (!riscv.reg) -> ()
  riscv_func.return
}

// -----

x86_func.func @frame_pointer(%sp: !x86.reg64<rsp>) {
  // CHECK: needs a frame for spills or saves, but x86.ds.mov makes a frame pointer
  %frame = x86.ds.mov %sp : (!x86.reg64<rsp>) -> !x86.reg64<rbp>
  x86_func.ret
}

// -----

func.func @unconverted() {
  // CHECK: rv32.li is in no machine function; run convert-func-to-riscv-func
  %one = rv32.li 1 : !riscv.reg
  func.return
}
