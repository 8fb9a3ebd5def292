/* The numbers that generated code relies on. ../abi.py explains them, and a test compares the
 * two. Assembly includes this file too. */
#pragma once

#define OBJECT_CLASS 0
#define OBJECT_LOCK 4
#define OBJECT_FIELDS 8
#define OBJECT_ALIGNMENT 8
#define ARRAY_LENGTH 8
#define ARRAY_DATA 16
#define CARD_SHIFT 9

#define THREAD_TOP 0
#define THREAD_END 8
#define THREAD_STACK_LIMIT 16
#define THREAD_EXCEPTION 24
#define THREAD_POLL 32
#define SMALL_FRAME 4096

#define CLASS_STATE 8
#define CLASS_CHECK_OFFSET 12
#define CLASS_DISPLAY 16
#define CLASS_CACHE 48
#define CLASS_ELEMENT 52
#define CLASS_INTERFACE_TABLE 192
#define CLASS_VTABLE 704
#define DISPLAY_DEPTH 8
#define INTERFACE_SLOTS 64
#define INITIALIZED 0
