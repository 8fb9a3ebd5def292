; RUN: lowerdeck opt %s -p ext-join-bytes | filecheck %s

; CHECK-LABEL: @lowest_first
; CHECK: %[[WHOLE:.*]] = llvm.load %p {alignment = 1 : i64} : !llvm.ptr -> i16
; CHECK-NEXT: llvm.zext %[[WHOLE]]
define i32 @lowest_first(ptr %p) {
  %second = getelementptr i8, ptr %p, i64 1
  %a = load i8, ptr %p
  %b = load i8, ptr %second
  %low = zext i8 %a to i32
  %wide = zext i8 %b to i32
  %high = shl i32 %wide, 8
  %r = or i32 %low, %high
  ret i32 %r
}

; CHECK-LABEL: @store_between
; CHECK-COUNT-2: llvm.load {{.*}} -> i8
define i32 @store_between(ptr %p, ptr %q) {
  %second = getelementptr i8, ptr %p, i64 1
  %a = load i8, ptr %p
  store i8 0, ptr %q
  %b = load i8, ptr %second
  %low = zext i8 %a to i32
  %wide = zext i8 %b to i32
  %high = shl i32 %wide, 8
  %r = or i32 %low, %high
  ret i32 %r
}

; CHECK-LABEL: @highest_first
; CHECK: bswap
; CHECK-NEXT: llvm.store {{.*}} : i32
; CHECK-NEXT: llvm.return
define void @highest_first(ptr %p, i32 %x) {
  %p1 = getelementptr i8, ptr %p, i64 1
  %p2 = getelementptr i8, ptr %p, i64 2
  %p3 = getelementptr i8, ptr %p, i64 3
  %x3 = lshr i32 %x, 24
  %x2 = lshr i32 %x, 16
  %x1 = lshr i32 %x, 8
  %b3 = trunc i32 %x3 to i8
  %b2 = trunc i32 %x2 to i8
  %b1 = trunc i32 %x1 to i8
  %b0 = trunc i32 %x to i8
  store i8 %b3, ptr %p
  store i8 %b2, ptr %p1
  store i8 %b1, ptr %p2
  store i8 %b0, ptr %p3
  ret void
}

; CHECK-LABEL: @constants
; CHECK: llvm.mlir.constant(513 : i16)
; CHECK-NEXT: llvm.store {{.*}} : i16
; CHECK-NEXT: llvm.return
define void @constants(ptr %p) {
  %second = getelementptr i8, ptr %p, i64 1
  store i8 1, ptr %p
  store i8 2, ptr %second
  ret void
}

; CHECK-LABEL: @load_between
; CHECK-COUNT-2: llvm.store {{.*}} : i8
define i8 @load_between(ptr %p, ptr %q) {
  %second = getelementptr i8, ptr %p, i64 1
  store i8 1, ptr %p
  %seen = load i8, ptr %q
  store i8 2, ptr %second
  ret i8 %seen
}
