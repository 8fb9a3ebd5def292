// RUN: lowerdeck opt %s -p 'ext-legalize,ext-expand-atomics{native=add,xchg native_if_unused=or narrowest=32}' | filecheck %s
// RUN: lowerdeck opt %s -t ll | filecheck %s --check-prefix=LL
// RUN: lowerdeck build --target riscv64 -S %s -o - | filecheck %s --check-prefix=RV
// RUN: lowerdeck build --target aarch64 -S %s -o - | filecheck %s --check-prefix=A64
// RUN: lowerdeck build --target x86_64 -S %s -o - | filecheck %s --check-prefix=X86

// CHECK-LABEL: @kept
// CHECK-NEXT: ext.atomic_update add volatile acquire
// CHECK-NEXT: ext.atomic_update or release
// CHECK-NEXT: ext.compare_exchange acq_rel
// CHECK-NEXT: ext.fence seq_cst
// LL: atomicrmw volatile add ptr %arg0, i32 %arg1 acquire, align 4
// LL: cmpxchg ptr %arg0, i32 {{.*}} acq_rel acquire, align 4
// LL: fence seq_cst
// RV: amoadd.w.aq
// RV: amoor.w.rl
// RV: lr.w.aqrl
// RV: sc.w.rl
// RV: fence rw, rw
// A64: ldaxr
// A64: stlxr
// A64: dmb ish{{$}}
// X86: lock xaddl
// X86: lock orl
// X86: lock cmpxchgl
// X86: lock addl $0, (%rsp)
llvm.func @kept(%p: !llvm.ptr, %v: i32) -> i32 {
  %a = ext.atomic_update add volatile acquire %p, %v : i32
  %b = ext.atomic_update or release %p, %v : i32
  %c = ext.compare_exchange acq_rel %p, %a, %v : i32
  ext.fence seq_cst
  llvm.return %c : i32
}

// CHECK-LABEL: @orderings
// CHECK: ext.atomic_store seq_cst {{.*}} : i64
// CHECK: ext.atomic_load seq_cst {{.*}} : i64
// CHECK: ext.atomic_store release
// CHECK: ext.atomic_load acquire
// LL: store atomic double %arg1, ptr %arg0 seq_cst, align 8
// LL: load atomic double, ptr %arg0 acquire, align 8
// RV-LABEL: orderings:
// RV: fence rw, w
// RV-NEXT: sd
// RV-NEXT: fence rw, rw
// RV: fence rw, rw
// RV-NEXT: ld
// RV-NEXT: fence r, rw
// RV: fence rw, w
// RV-NEXT: sd
// RV-NEXT: ld
// RV-NEXT: fence r, rw
// A64-LABEL: orderings:
// A64: stlr
// A64: ldar
// A64: stlr
// A64: ldar
// X86-LABEL: orderings:
// X86: xchgq
// X86-NOT: xchg
// X86: ret
llvm.func @orderings(%p: !llvm.ptr, %v: f64) -> f64 {
  "llvm.store"(%v, %p) <{ordering = 7 : i64, alignment = 8 : i64}> : (f64, !llvm.ptr) -> ()
  %a = ext.atomic_load seq_cst %p : f64
  ext.atomic_store release %p, %a : f64
  %b = "llvm.load"(%p) <{ordering = 4 : i64, alignment = 8 : i64}> : (!llvm.ptr) -> f64
  llvm.return %b : f64
}

// CHECK-LABEL: @result_is_used
// CHECK: ext.atomic_load monotonic
// CHECK: ^{{.*}}(%[[SEEN:.*]]: i32):
// CHECK-NEXT: %[[NEW:.*]] = llvm.or %[[SEEN]], %v
// CHECK-NEXT: ext.compare_exchange release %{{.*}}, %[[SEEN]], %[[NEW]]
// CHECK: llvm.return %[[SEEN]]
llvm.func @result_is_used(%p: !llvm.ptr, %v: i32) -> i32 {
  %old = ext.atomic_update or release %p, %v : i32
  llvm.return %old : i32
}

// CHECK-LABEL: @byte
// CHECK: %[[WORD:.*]] = llvm.inttoptr
// CHECK: llvm.add {{.*}} : i8
// CHECK: ext.compare_exchange monotonic %[[WORD]], {{.*}} : i32
llvm.func @byte(%p: !llvm.ptr, %v: i8) -> i8 {
  %old = ext.atomic_update add monotonic %p, %v : i8
  llvm.return %old : i8
}
