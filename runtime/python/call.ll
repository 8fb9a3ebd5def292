; The native half of a call from Python. We compile it ourselves, once in a process, so that no C
; compiler is needed. `frames.py` has the same records, and the numbers of the faults.
;
; Python fills in a frame: a %Call, an %Array for each array, and room for descriptors, scalars and
; results. `call` takes each array's buffer, checks it and describes it, and then runs the entry
; without the GIL. A check in the compiled code ends the call at once with `fail`; so that this
; leaks nothing, the call keeps a list of the blocks that it has allocated.

%Call = type {
  ptr,          ; 0 the entry, which takes the frame
  i64,          ; 1 how many arrays follow
  i64,          ; 2 is closed: no block is reachable afterwards, but through the results
  i64,          ; 3 returns blocks: after a success, Python takes over the list
  i64,          ; 4 the failure, or 0
  i64, i64,     ; 5, 6 two values for its message; of an array's fault, the argument and dimension
  ptr,          ; 7 the latest %Block
  ptr,          ; 8 where `fail` jumps to
  [0 x %Array]  ; 9
}
%Array = type {
  i64,          ; 0 its position among the arguments
  i64, i64,     ; 1, 2 the size of an element, and the alignment of the first
  i64,          ; 3 is written
  i64,          ; 4 is contiguous: each stride is the product of the sizes after it
  i64,          ; 5 the descriptor's offset in the frame
  i64, ptr,     ; 6, 7 the rank, and the descriptor's address
  [16 x i8],    ; 8 the letters that the format may start with
  %Buffer       ; 9
}
; Python's Py_buffer: start, owner, length, item size, is read-only, rank, format, shape, strides.
%Buffer = type { ptr, ptr, i64, i64, i32, i32, ptr, ptr, ptr, ptr, ptr }
; MLIR's: allocated, aligned, offset, then sizes and strides. It starts as what the type demands.
%Descriptor = type { ptr, ptr, i64, [0 x i64] }
%Block = type { ptr, ptr, i64 } ; the one before, start, size

@running = internal global i32 0 ; the key of each thread's %Call
@native_orders = private constant [4 x i8] c"@=<\00"

define i32 @lowerdeck.start() {
  %error = call i32 @pthread_key_create(ptr @running, ptr null)
  ret i32 %error
}

; A METH_FASTCALL function of the frame, as a bytearray, and the tuple of arguments.
define ptr @lowerdeck.call(ptr %self, ptr %given, i64 %given_count) {
start:
  %bytearray = load ptr, ptr %given
  %call = call ptr @PyByteArray_AsString(ptr %bytearray)
  %arguments.at = getelementptr ptr, ptr %given, i64 1
  %arguments = load ptr, ptr %arguments.at
  %count.at = getelementptr %Call, ptr %call, i64 0, i32 1
  %count = load i64, ptr %count.at
  %failure.at = getelementptr %Call, ptr %call, i64 0, i32 4
  br label %taking
taking:
  %number = phi i64 [ 0, %start ], [ %taken, %take ]
  %has_all = icmp eq i64 %number, %count
  br i1 %has_all, label %run, label %take
take:
  %array = getelementptr %Call, ptr %call, i64 0, i32 9, i64 %number
  %fault = call i64 @take(ptr %call, ptr %array, ptr %arguments)
  store i64 %fault, ptr %failure.at
  %taken = add i64 %number, 1
  %fits = icmp eq i64 %fault, 0
  br i1 %fits, label %taking, label %releasing
run:
  %key = load i32, ptr @running
  %outer = call ptr @pthread_getspecific(i32 %key) ; A callback may call again.
  call i32 @pthread_setspecific(i32 %key, ptr %call)
  %thread = call ptr @PyEval_SaveThread()
  call void @run(ptr %call)
  call void @drop_blocks(ptr %call)
  call void @PyEval_RestoreThread(ptr %thread)
  call i32 @pthread_setspecific(i32 %key, ptr %outer)
  br label %releasing
releasing:
  %held = phi i64 [ %number, %take ], [ %count, %run ], [ %last, %release ]
  %holds_none = icmp eq i64 %held, 0
  br i1 %holds_none, label %done, label %release
release:
  %last = sub i64 %held, 1
  %buffer = getelementptr %Call, ptr %call, i64 0, i32 9, i64 %last, i32 9
  call void @PyBuffer_Release(ptr %buffer)
  br label %releasing
done:
  %failure = load i64, ptr %failure.at
  %answer = call ptr @PyLong_FromLong(i64 %failure)
  ret ptr %answer
}

; Gives a fault, or else 0 and holds the buffer.
define internal i64 @take(ptr %call, ptr %array, ptr %arguments) {
  %position = load i64, ptr %array
  %first.at = getelementptr %Call, ptr %call, i64 0, i32 5
  store i64 %position, ptr %first.at
  %object = call ptr @PyTuple_GetItem(ptr %arguments, i64 %position)
  %buffer = getelementptr %Array, ptr %array, i64 0, i32 9
  %error = call i32 @PyObject_GetBuffer(ptr %object, ptr %buffer, i32 28) ; PyBUF_RECORDS_RO
  %has_buffer = icmp eq i32 %error, 0
  br i1 %has_buffer, label %check, label %no_buffer
no_buffer:
  call void @PyErr_Clear()
  ret i64 -1
check:
  %fault = call i64 @check(ptr %call, ptr %array, ptr %buffer)
  %fits = icmp eq i64 %fault, 0
  br i1 %fits, label %done, label %release
release:
  call void @PyBuffer_Release(ptr %buffer)
  br label %done
done:
  ret i64 %fault
}

define internal i64 @check(ptr %call, ptr %array, ptr %buffer) {
element:
  %format.at = getelementptr %Buffer, ptr %buffer, i64 0, i32 6
  %format = load ptr, ptr %format.at
  %prefix = call i64 @strspn(ptr %format, ptr @native_orders)
  %code = getelementptr i8, ptr %format, i64 %prefix
  %letters = getelementptr %Array, ptr %array, i64 0, i32 8
  %matched = call i64 @strspn(ptr %code, ptr %letters)
  %is_of_kind = icmp ne i64 %matched, 0
  %wanted_size.at = getelementptr %Array, ptr %array, i64 0, i32 1
  %wanted_size = load i64, ptr %wanted_size.at
  %item_size.at = getelementptr %Buffer, ptr %buffer, i64 0, i32 3
  %item_size = load i64, ptr %item_size.at
  %is_of_size = icmp eq i64 %item_size, %wanted_size
  %element_fits = and i1 %is_of_kind, %is_of_size
  br i1 %element_fits, label %dimensions, label %done
dimensions:
  %rank.at = getelementptr %Buffer, ptr %buffer, i64 0, i32 5
  %narrow_rank = load i32, ptr %rank.at
  %rank = zext i32 %narrow_rank to i64
  %wanted_rank.at = getelementptr %Array, ptr %array, i64 0, i32 6
  %is_of_rank = call i1 @settle(ptr %wanted_rank.at, i64 %rank)
  %has_room = icmp ule i64 %rank, 64
  %rank_fits = and i1 %is_of_rank, %has_room
  br i1 %rank_fits, label %access, label %done
access:
  %is_written.at = getelementptr %Array, ptr %array, i64 0, i32 3
  %is_written = load i32, ptr %is_written.at
  %is_read_only.at = getelementptr %Buffer, ptr %buffer, i64 0, i32 4
  %is_read_only = load i32, ptr %is_read_only.at
  %clash = mul i32 %is_written, %is_read_only
  %access_fits = icmp eq i32 %clash, 0
  br i1 %access_fits, label %address, label %done
address:
  %start = load ptr, ptr %buffer
  %bits = ptrtoint ptr %start to i64
  %alignment.at = getelementptr %Array, ptr %array, i64 0, i32 2
  %alignment = load i64, ptr %alignment.at
  %mask = sub i64 %alignment, 1
  %excess = and i64 %bits, %mask
  %is_aligned = icmp eq i64 %excess, 0
  %length.at = getelementptr %Buffer, ptr %buffer, i64 0, i32 2
  %length = load i64, ptr %length.at
  %is_empty = icmp eq i64 %length, 0
  %address_fits = or i1 %is_aligned, %is_empty
  br i1 %address_fits, label %describe, label %done
describe:
  %in_frame.at = getelementptr %Array, ptr %array, i64 0, i32 5
  %in_frame = load i64, ptr %in_frame.at
  %descriptor = getelementptr i8, ptr %call, i64 %in_frame
  %descriptor.at = getelementptr %Array, ptr %array, i64 0, i32 7
  store ptr %descriptor, ptr %descriptor.at
  store ptr %start, ptr %descriptor
  ; A static offset counts from an address ahead of the array.
  %offset.at = getelementptr %Descriptor, ptr %descriptor, i64 0, i32 2
  %offset = load i64, ptr %offset.at
  %skipped = mul i64 %offset, %item_size
  %aligned = sub i64 %bits, %skipped
  %aligned.at = getelementptr %Descriptor, ptr %descriptor, i64 0, i32 1
  store i64 %aligned, ptr %aligned.at
  %sizes = getelementptr %Descriptor, ptr %descriptor, i64 0, i32 3
  %layout = call i64 @lay_out(ptr %call, ptr %array, ptr %sizes, i64 %rank, i64 %item_size, i1 %is_empty)
  br label %done
done:
  %fault = phi i64 [ -2, %element ], [ -3, %dimensions ], [ -7, %access ], [ -6, %address ], [ %layout, %describe ]
  ret i64 %fault
}

; Checks and fills in the sizes and the strides, from the last dimension to the first.
define internal i64 @lay_out(ptr %call, ptr %array, ptr %sizes, i64 %rank, i64 %item_size, i1 %is_empty) {
start:
  %strides = getelementptr i64, ptr %sizes, i64 %rank
  %shape.at = getelementptr %Array, ptr %array, i64 0, i32 9, i32 7
  %shape = load ptr, ptr %shape.at
  %steps.at = getelementptr %Array, ptr %array, i64 0, i32 9, i32 8
  %steps = load ptr, ptr %steps.at
  %has_steps = icmp ne ptr %steps, null ; ctypes gives none.
  %contiguity.at = getelementptr %Array, ptr %array, i64 0, i32 4
  %contiguity = load i64, ptr %contiguity.at
  %may_skip = icmp eq i64 %contiguity, 0
  %second.at = getelementptr %Call, ptr %call, i64 0, i32 6
  br label %next
next:
  %left = phi i64 [ %rank, %start ], [ %dimension, %unused_stride ], [ %dimension, %used_stride ]
  %dense = phi i64 [ 1, %start ], [ %product, %unused_stride ], [ %product, %used_stride ]
  %is_finished = icmp eq i64 %left, 0
  br i1 %is_finished, label %done, label %check_size
check_size:
  %dimension = sub i64 %left, 1
  store i64 %dimension, ptr %second.at
  %size.at = getelementptr i64, ptr %shape, i64 %dimension
  %size = load i64, ptr %size.at
  %product = mul i64 %dense, %size
  %wanted_size.at = getelementptr i64, ptr %sizes, i64 %dimension
  %wanted_stride.at = getelementptr i64, ptr %strides, i64 %dimension
  %size_fits = call i1 @settle(ptr %wanted_size.at, i64 %size)
  br i1 %size_fits, label %check_stride, label %done
check_stride:
  %is_single = icmp eq i64 %size, 1
  %is_unused = or i1 %is_single, %is_empty
  br i1 %is_unused, label %unused_stride, label %find_stride
unused_stride:
  call i1 @settle(ptr %wanted_stride.at, i64 %dense)
  br label %next
find_stride:
  br i1 %has_steps, label %divide, label %used_stride
divide:
  %step.at = getelementptr i64, ptr %steps, i64 %dimension
  %step = load i64, ptr %step.at
  %quotient = sdiv i64 %step, %item_size
  %whole = mul i64 %quotient, %item_size
  %is_whole = icmp eq i64 %whole, %step
  br i1 %is_whole, label %used_stride, label %done
used_stride:
  %stride = phi i64 [ %dense, %find_stride ], [ %quotient, %divide ]
  %is_as_wanted = call i1 @settle(ptr %wanted_stride.at, i64 %stride)
  %is_dense = icmp eq i64 %stride, %dense
  %is_dense_enough = or i1 %is_dense, %may_skip
  %stride_fits = and i1 %is_as_wanted, %is_dense_enough
  br i1 %stride_fits, label %next, label %done
done:
  %fault = phi i64 [ 0, %next ], [ -4, %check_size ], [ -5, %divide ], [ -5, %used_stride ]
  ret i64 %fault
}

; Fills in a word that may be any number, and says whether it now holds this one.
define internal i1 @settle(ptr %word, i64 %number) {
  %wanted = load i64, ptr %word
  %is_dynamic = icmp eq i64 %wanted, -9223372036854775808
  %settled = select i1 %is_dynamic, i64 %number, i64 %wanted
  store i64 %settled, ptr %word
  %fits = icmp eq i64 %settled, %number
  ret i1 %fits
}

define internal void @run(ptr %call) noinline {
  %jump = alloca [1024 x i8], align 16 ; Room for the jmp_buf of any of our CPUs.
  %jump.at = getelementptr %Call, ptr %call, i64 0, i32 8
  store ptr %jump, ptr %jump.at
  %jumps = call i32 @_setjmp(ptr %jump) returns_twice
  %has_failed = icmp ne i32 %jumps, 0
  br i1 %has_failed, label %done, label %enter
enter:
  %entry = load ptr, ptr %call
  call void %entry(ptr %call)
  br label %done
done:
  ret void
}

; Null on a thread that foreign code has started.
define internal ptr @current() {
  %key = load i32, ptr @running
  %call = call ptr @pthread_getspecific(i32 %key)
  ret ptr %call
}

define void @lowerdeck.fail(i64 %failure, i64 %first, i64 %second) {
  %call = call ptr @current()
  %is_foreign = icmp eq ptr %call, null
  br i1 %is_foreign, label %abort, label %leave
abort:
  call void @abort()
  unreachable
leave:
  %failure.at = getelementptr %Call, ptr %call, i64 0, i32 4
  store i64 %failure, ptr %failure.at
  %first.at = getelementptr %Call, ptr %call, i64 0, i32 5
  store i64 %first, ptr %first.at
  %second.at = getelementptr %Call, ptr %call, i64 0, i32 6
  store i64 %second, ptr %second.at
  %jump.at = getelementptr %Call, ptr %call, i64 0, i32 8
  %jump = load ptr, ptr %jump.at
  call void @_longjmp(ptr %jump, i32 1)
  unreachable
}

define ptr @lowerdeck.malloc(i64 %size) {
  %start = call ptr @malloc(i64 %size)
  call void @remember(ptr %start, i64 %size)
  ret ptr %start
}

define ptr @lowerdeck.calloc(i64 %count, i64 %item_size) {
  %start = call ptr @calloc(i64 %count, i64 %item_size)
  %size = mul i64 %count, %item_size
  call void @remember(ptr %start, i64 %size)
  ret ptr %start
}

define ptr @lowerdeck.aligned_alloc(i64 %alignment, i64 %size) {
  %start = call ptr @aligned_alloc(i64 %alignment, i64 %size)
  call void @remember(ptr %start, i64 %size)
  ret ptr %start
}

define ptr @lowerdeck.realloc(ptr %old, i64 %size) {
  call void @forget(ptr %old)
  %start = call ptr @realloc(ptr %old, i64 %size)
  call void @remember(ptr %start, i64 %size)
  ret ptr %start
}

define void @lowerdeck.free(ptr %start) {
  call void @forget(ptr %start)
  call void @free(ptr %start)
  ret void
}

define internal void @remember(ptr %start, i64 %size) {
  %call = call ptr @current()
  %is_foreign = icmp eq ptr %call, null
  br i1 %is_foreign, label %done, label %make
make:
  %is_missing = icmp eq ptr %start, null
  br i1 %is_missing, label %missing, label %make_block
missing:
  %is_needed = icmp ne i64 %size, 0
  br i1 %is_needed, label %no_memory, label %done
make_block:
  %block = call ptr @malloc(i64 24)
  %lacks_block = icmp eq ptr %block, null
  br i1 %lacks_block, label %no_memory, label %link
no_memory:
  call void @free(ptr %start)
  call void @lowerdeck.fail(i64 -10, i64 %size, i64 0)
  unreachable
link:
  %latest.at = getelementptr %Call, ptr %call, i64 0, i32 7
  %latest = load ptr, ptr %latest.at
  store ptr %latest, ptr %block
  %start.at = getelementptr %Block, ptr %block, i64 0, i32 1
  store ptr %start, ptr %start.at
  %size.at = getelementptr %Block, ptr %block, i64 0, i32 2
  store i64 %size, ptr %size.at
  store ptr %block, ptr %latest.at
  br label %done
done:
  ret void
}

; Takes memory that is about to be freed off the list, or fails if it is not ours to free.
define internal void @forget(ptr %start) {
begin:
  %call = call ptr @current()
  %is_foreign = icmp eq ptr %call, null
  %is_null = icmp eq ptr %start, null
  %is_nothing = or i1 %is_foreign, %is_null
  %latest.at = getelementptr %Call, ptr %call, i64 0, i32 7
  br i1 %is_nothing, label %done, label %search
search:
  %link = phi ptr [ %latest.at, %begin ], [ %block, %compare ]
  %block = load ptr, ptr %link
  %is_end = icmp eq ptr %block, null
  br i1 %is_end, label %unknown, label %compare
compare:
  %known.at = getelementptr %Block, ptr %block, i64 0, i32 1
  %known = load ptr, ptr %known.at
  %is_found = icmp eq ptr %known, %start
  br i1 %is_found, label %unlink, label %search
unlink:
  %before = load ptr, ptr %block
  store ptr %before, ptr %link
  call void @free(ptr %block)
  br label %done
unknown:
  %count.at = getelementptr %Call, ptr %call, i64 0, i32 1
  %count = load i64, ptr %count.at
  br label %search_arrays
search_arrays:
  %number = phi i64 [ 0, %unknown ], [ %following, %compare_array ]
  %is_no_array = icmp eq i64 %number, %count
  br i1 %is_no_array, label %stranger, label %compare_array
compare_array:
  %array = getelementptr %Call, ptr %call, i64 0, i32 9, i64 %number
  %lent.at = getelementptr %Array, ptr %array, i64 0, i32 9
  %lent = load ptr, ptr %lent.at
  %following = add i64 %number, 1
  %is_lent = icmp eq ptr %lent, %start
  br i1 %is_lent, label %argument, label %search_arrays
argument:
  %position = load i64, ptr %array
  call void @lowerdeck.fail(i64 -8, i64 %position, i64 0)
  unreachable
stranger:
  %closure.at = getelementptr %Call, ptr %call, i64 0, i32 2
  %closure = load i64, ptr %closure.at
  %is_closed = icmp ne i64 %closure, 0
  br i1 %is_closed, label %bad, label %done
bad:
  call void @lowerdeck.fail(i64 -9, i64 0, i64 0)
  unreachable
done:
  ret void
}

define internal void @drop_blocks(ptr %call) {
begin:
  %returns.at = getelementptr %Call, ptr %call, i64 0, i32 3
  %returns = load i64, ptr %returns.at
  %returns_blocks = icmp ne i64 %returns, 0
  %failure.at = getelementptr %Call, ptr %call, i64 0, i32 4
  %failure = load i64, ptr %failure.at
  %has_succeeded = icmp eq i64 %failure, 0
  %is_taken_over = and i1 %returns_blocks, %has_succeeded
  %closure.at = getelementptr %Call, ptr %call, i64 0, i32 2
  %closure = load i64, ptr %closure.at
  %is_closed = icmp ne i64 %closure, 0
  %latest.at = getelementptr %Call, ptr %call, i64 0, i32 7
  %latest = load ptr, ptr %latest.at
  br i1 %is_taken_over, label %done, label %next
next:
  %block = phi ptr [ %latest, %begin ], [ %before, %drop ]
  %is_end = icmp eq ptr %block, null
  br i1 %is_end, label %done, label %drop
drop:
  %before = load ptr, ptr %block
  %start.at = getelementptr %Block, ptr %block, i64 0, i32 1
  %start = load ptr, ptr %start.at
  %garbage = select i1 %is_closed, ptr %start, ptr null
  call void @free(ptr %garbage)
  call void @free(ptr %block)
  br label %next
done:
  ret void
}

declare ptr @PyByteArray_AsString(ptr)
declare ptr @PyTuple_GetItem(ptr, i64)
declare i32 @PyObject_GetBuffer(ptr, ptr, i32 signext)
declare void @PyBuffer_Release(ptr)
declare void @PyErr_Clear()
declare ptr @PyEval_SaveThread()
declare void @PyEval_RestoreThread(ptr)
declare ptr @PyLong_FromLong(i64)
declare i32 @pthread_key_create(ptr, ptr)
declare ptr @pthread_getspecific(i32 signext)
declare i32 @pthread_setspecific(i32 signext, ptr)
declare i64 @strspn(ptr, ptr)
declare i32 @_setjmp(ptr) returns_twice
declare void @_longjmp(ptr, i32 signext) noreturn
declare void @abort() noreturn
declare ptr @malloc(i64)
declare ptr @calloc(i64, i64)
declare ptr @aligned_alloc(i64, i64)
declare ptr @realloc(ptr, i64)
declare void @free(ptr)
