; One of everything, for mutation. It is valid, but computes nothing useful.
%pair = type { i32, [2 x i16], ptr }
%tight = type <{ i8, i64 }>

@text = private constant [3 x i8] c"hi\00", align 1
@pair = global %pair { i32 1, [2 x i16] [i16 2, i16 3], ptr getelementptr (i8, ptr @text, i64 1) }
@own = thread_local global double 1.5, section ".tdata"
@number = internal global i64 ptrtoint (ptr @pair to i64)

declare i32 @printf(ptr, ...)

define internal { i64, i8 } @wide(i128 %a, i24 signext %b, ptr byval(%tight) align 8 %c) #0 {
  %w = sext i24 %b to i128
  %m = mul nsw i128 %a, %w
  %s = lshr i128 %m, 70
  %t = trunc i128 %s to i64
  %f = getelementptr inbounds %tight, ptr %c, i64 0, i32 1
  store volatile i64 %t, ptr %f, align 1
  %o = call { i64, i1 } @llvm.umul.with.overflow.i64(i64 %t, i64 3)
  %v = extractvalue { i64, i1 } %o, 0
  %r = insertvalue { i64, i8 } { i64 0, i8 1 }, i64 %v, 0
  ret { i64, i8 } %r
}

define i32 @main(i32 %n, ptr %p) {
entry:
  %slot = alloca %pair, align 8
  %row = alloca i32, i32 %n
  call void @llvm.memcpy.p0.p0.i64(ptr %slot, ptr @pair, i64 16, i1 false)
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %again ]
  %at = getelementptr %pair, ptr %slot, i32 0, i32 1, i32 %i
  %x = load i16, ptr %at
  %next = add i32 %i, 1
  switch i16 %x, label %again [ i16 2, label %done i16 7, label %never ]
again:
  %old = atomicrmw add ptr %row, i32 %next seq_cst
  %same = icmp eq ptr %p, null
  br i1 %same, label %loop, label %done, !llvm.loop !0
never:
  unreachable
done:
  %d = load double, ptr @own
  %root = call double @llvm.sqrt.f64(double %d)
  %less = fcmp olt double %root, 0x3FF0000000000000
  %k = fptosi double %root to i32
  %rotated = call i32 @llvm.fshl.i32(i32 %k, i32 %k, i32 5)
  %z = select i1 %less, i32 %rotated, i32 %next
  %both = call { i64, i8 } @wide(i128 5, i24 signext 6, ptr byval(%tight) align 8 %slot)
  %y = call i32 asm sideeffect "", "=r,0,~{memory}"(i32 %z)
  %printed = call i32 (ptr, ...) @printf(ptr @text, i32 %y, double %d)
  ret i32 %printed
}

attributes #0 = { noinline }
!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
