; RUN: lowerdeck opt %s -p 'ext-bind-symbols{library=true},lowerdeck-optimize' -t ll | filecheck %s --check-prefix LIBRARY
; RUN: lowerdeck opt %s -p 'ext-bind-symbols{whole_program=true},lowerdeck-optimize' -t ll | filecheck %s --check-prefix WHOLE
; RUN: lowerdeck opt %s -p lowerdeck-optimize -t ll | filecheck %s --check-prefix PART

@calls = internal global i32 0

define i32 @exported() {
  ret i32 1
}
define hidden i32 @hidden() {
  ret i32 20
}
define protected i32 @protected() {
  ret i32 300
}

; A body that may be replaced still takes in its callees, and its own recursion becomes a loop.
define i32 @countdown(i32 %n) {
  %done = icmp eq i32 %n, 0
  br i1 %done, label %end, label %again
again:
  %less = sub i32 %n, 1
  %rest = call i32 @countdown(i32 %less)
  ret i32 %rest
end:
  %last = call i32 @hidden()
  ret i32 %last
}
; LIBRARY-LABEL: define i32 @countdown
; LIBRARY-NOT:   call i32

define i32 @main() {
  %old = load i32, ptr @calls
  %a = call i32 @exported()
  %b = call i32 @hidden()
  %c = call i32 @protected()
  %bc = add i32 %b, %c
  %abc = add i32 %a, %bc
  %new = add i32 %old, %abc
  store i32 %new, ptr @calls
  ret i32 %new
}
; LIBRARY-LABEL: define i32 @main
; LIBRARY:       call i32 @exported()
; LIBRARY-NOT:   call i32
; LIBRARY:       !"PIC Level"
; LIBRARY:       !"SemanticInterposition"

; WHOLE-LABEL: define i32 @main
; WHOLE:       ret i32 321

; PART-LABEL: define i32 @main
; PART:       load i32, ptr @calls
; PART-NOT:   call i32
; PART:       store i32 {{.*}}, ptr @calls
