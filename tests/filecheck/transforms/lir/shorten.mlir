// RUN: xdsl-opt %s -p lir-shorten | filecheck %s

// CHECK-LABEL: @shorter
// CHECK-NEXT: lir.zero rax =
// CHECK-NEXT: lir.add32rr rdi = rdi, rsi
// CHECK-NEXT: lir.add64ri rsp = rsp, -8
// CHECK-NEXT: lir.lea64 rcx = mem<rdx, 4>
// CHECK-NEXT: lir.lea32 rcx = mem<rcx, rsi * 4>
// CHECK-NEXT: lir.add64rr rdx = rdx, rdx
// CHECK-NEXT: lir.shl64ri rdx = rdx, 2
mach.func @shorter for x86_64 {
  lir.mov32ri rax = 0
  lir.lea32 rdi = mem<rsi, rdi * 1>
  lir.lea64 rsp = mem<rsp, -8>
  lir.mov64rr rcx = rdx
  lir.add64ri rcx = rcx, 4
  lir.lea32 rcx = mem<rcx, rsi * 4>
  lir.shl64ri rdx = rdx, 1
  lir.shl64ri rdx = rdx, 2
  mach.return
}

// `xor` and `add` would spoil the compare, for a reader in this block or in the next.
// CHECK-LABEL: @flags_are_live
// CHECK:      lir.mov32ri rax = 0
// CHECK:      lir.lea32 rdi = mem<rdi, 1>
mach.func @flags_are_live for x86_64 {
  lir.cmp32rr rdi, rsi
  lir.mov32ri rax = 0
  lir.cmov32rr rax = rax, rdi, "l"
  lir.lea32 rdi = mem<rdi, 1>
  mach.jump ^next
^next:
  lir.setcc rcx = "e"
  mach.return
}

// With its top bit set, a byte's mask would change the sign flag. `inc` leaves the carry as it was.
// CHECK-LABEL: @for_size
// CHECK-NEXT: lir.test8ri rdi, 127
// CHECK-NEXT: lir.test32ri rdi, 128
// CHECK-NEXT: lir.dec32r rax = rax
// CHECK-NEXT: lir.add64ri rdi = rdi, 1
mach.func @for_size for x86_64 attributes {ext.optimize_for_size} {
  lir.test64ri rdi, 127
  lir.test32ri rdi, 128
  lir.add32ri rax = rax, -1
  lir.add64ri rdi = rdi, 1
  lir.setcc rcx = "b"
  mach.return
}

// A register that the compare reads cannot be cleared before it.
// CHECK-LABEL: @truths
// CHECK-NEXT: lir.zero rax
// CHECK-NEXT: lir.cmp32rr
// CHECK-NEXT: lir.setcc_into rax = rax, "l"
// CHECK-NEXT: lir.cmp32rr
// CHECK-NEXT: lir.setcc rdx
// CHECK-NEXT: lir.movzx32_8rr
mach.func @truths for x86_64 {
  lir.cmp32rr rdi, rsi
  lir.setcc rax = "l"
  lir.movzx32_8rr rax = rax
  lir.cmp32rr rdx, rsi
  lir.setcc rdx = "l"
  lir.movzx32_8rr rdx = rdx
  mach.return implicit rax, implicit rdx
}
