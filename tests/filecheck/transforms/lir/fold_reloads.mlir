// RUN: xdsl-opt %s -p lir-fold-reloads | filecheck %s

// CHECK-LABEL: @folds
// CHECK-NEXT: lir.add32rm rax = rax, mem<rsp>
// CHECK-NEXT: lir.cmp32mi mem<rsp>, 5
// CHECK-NEXT: lir.movsx64_32rm rcx = mem<rsp>
mach.func @folds for x86_64 frame<spill 8 align 8 at 0> {
  lir.mov64rm rcx = mem<rsp>
  lir.add32rr rax = rax, rcx
  lir.mov64rm rcx = mem<rsp>
  lir.cmp32ri rcx, 5
  lir.mov64rm rcx = mem<rsp>
  lir.movsx64_32rr rcx = rcx
  mach.return implicit rax, implicit rcx
}

// The slot changes, the register is both sources, or it is needed again.
// CHECK-LABEL: @stays
// CHECK-COUNT-3: lir.mov64rm rcx
mach.func @stays for x86_64 frame<spill 8 align 8 at 0> {
  lir.mov64rm rcx = mem<rsp>
  lir.mov64mr mem<rsp>, rax
  lir.add32rr rax = rax, rcx
  lir.mov64rm rcx = mem<rsp>
  lir.add32rr rcx = rcx, rcx
  lir.mov64rm rcx = mem<rsp>
  lir.add32rr rax = rax, rcx
  mach.return implicit rax, implicit rcx
}
