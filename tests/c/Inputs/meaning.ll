; Each function gives a number that a reader or a pass could get wrong by assuming too much.
@format = private constant [5 x i8] c"%lx\0A\00"
@largest = global i32 2147483647
declare i32 @printf(ptr, ...)
declare void @llvm.memset.inline.p0.i64(ptr, i8, i64, i1)

define void @show(i64 %x) noinline {
  call i32 (ptr, ...) @printf(ptr @format, i64 %x)
  ret void
}

; Nothing is above the largest integer, whichever value the poison becomes.
define i64 @frozen_sum(i32 %x) {
  %sum = add nsw i32 %x, 1
  %frozen = freeze i32 %sum
  %above = icmp sgt i32 %frozen, %x
  %result = zext i1 %above to i64
  ret i64 %result
}

define i64 @frozen_undef() noinline {
  %pair = freeze {i128, i64} undef
  %frozen = extractvalue {i128, i64} %pair, 1
  %slot = alloca i64
  store volatile i64 %frozen, ptr %slot
  call void @show(i64 0)
  %again = load volatile i64, ptr %slot
  %result = xor i64 %frozen, %again
  ret i64 %result
}

%packed = type { [2 x <{ i8, i16 }>], <{ i8, i32 }>, i64 }
@bytes = global [24 x i8] c"\00\01\02\03\04\05\06\07\08\09\0A\0B\0C\0D\0E\0F\10\11\12\13\14\15\16\17"
define i64 @packed() {
  %old = load %packed, ptr @bytes
  %field = extractvalue %packed %old, 0, 1, 1
  %wide = zext i16 %field to i32
  %new = insertvalue %packed %old, i32 %wide, 1, 1
  store %packed %new, ptr @bytes
  %result = load i64, ptr getelementptr (i8, ptr @bytes, i64 3), align 1
  ret i64 %result
}

define i64 @tied_to_memory(i64 %x) {
  %slot = alloca i64
  store i64 1, ptr %slot
  call void asm "", "=*rm,0"(ptr elementtype(i64) %slot, i64 %x)
  %result = load i64, ptr %slot
  ret i64 %result
}

define i64 @filled() {
  %slot = alloca i64
  store i64 0, ptr %slot
  call void @llvm.memset.inline.p0.i64(ptr %slot, i8 171, i64 7, i1 false)
  %result = load i64, ptr %slot
  ret i64 %result
}

; The middle of a large object, where `index + 1` wraps around to its start.
@first = global [2 x i8] c"\07\09"
define i64 @wrapped_index(ptr %middle, i32 %index) noinline {
  %next = add i32 %index, 1
  %address = getelementptr i8, ptr %middle, i32 %next
  %byte = load i8, ptr %address
  %result = zext i8 %byte to i64
  ret i64 %result
}

define i32 @main() {
  %largest = load volatile i32, ptr @largest
  %a = call i64 @frozen_sum(i32 %largest)
  call void @show(i64 %a)
  %b = call i64 @frozen_undef()
  call void @show(i64 %b)
  %c = call i64 @packed()
  call void @show(i64 %c)
  %d = call i64 @tied_to_memory(i64 77)
  call void @show(i64 %d)
  %e = call i64 @filled()
  call void @show(i64 %e)
  %f = call i64 @wrapped_index(ptr getelementptr (i8, ptr @first, i64 2147483648), i32 %largest)
  call void @show(i64 %f)
  ret i32 0
}
