; RUN: lowerdeck opt %s -p 'ssa-summarize{size=0}' -o %t.mlir && filecheck %s < %t.mlir
; RUN: xdsl-opt %t.mlir -p ssa-loads,ssa-stores,ssa-inline,ssa-drop-summaries | filecheck %s --check-prefix USED
; RUN: sed 's/"%%0"/"%%7"/' %t.mlir | lowerdeck opt -p ssa-loads --verify-diagnostics | filecheck %s --check-prefix BAD

; CHECK: @count{{.*}}ssa.summary = {global = ["is_contained"]}
@count = internal global i32 0
; CHECK: @unread{{.*}}ssa.summary = {global = ["is_contained", "is_unread"]}
@unread = internal global i32 0
; CHECK: @seen{{.*}}ssa.summary = {}
@seen = global ptr null

; CHECK: @copy({{.*}}apart = ["%0", "%1"], reads = ["%1"], writes = ["%0", "@unread"], contains = ["%0", "%1"], effects = [], "%0" = ["private_slot"], "%1" = ["@count"]}
; USED-NOT: ssa.summary
; USED-LABEL: @copy(
; USED: llvm.store
; USED-NOT: llvm.store
; BAD: error: 'ssa.summary' is not as ssa-summarize writes it
define internal void @copy(ptr %to, ptr %from) {
  %x = load i32, ptr %from
  store i32 %x, ptr %to
  store i32 %x, ptr @unread
  ret void
}

; A function that anyone may call has no targets, and this one lets its parameter escape.
; CHECK: @keep({{.*}}ssa.summary = {parameters = ["1"], writes = ["@seen"], effects = []}
; USED-LABEL: @keep(
define void @keep(ptr %p) {
  store ptr %p, ptr @seen
  ret void
}

; The load of @count goes, and that of the slot must stay. Nothing is inlined any more.
; USED-LABEL: @user(
; USED: llvm.call @copy
; USED: llvm.call @keep
; USED-NEXT: [[COPIED:%.*]] = llvm.load
; USED-NEXT: llvm.add
define i32 @user(i32 %n) {
  %slot = alloca i32
  store i32 %n, ptr @count
  call void @copy(ptr %slot, ptr @count)
  call void @keep(ptr null)
  %x = load i32, ptr %slot
  %y = load i32, ptr @count
  %sum = add i32 %x, %y
  ret i32 %sum
}
