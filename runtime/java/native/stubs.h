/* The offsets that stubs.S needs besides those of abi.h. runtime.h checks them. */
#pragma once

#define THREAD_THIN_LOCK 36
#define THREAD_ANCHOR 40
#define THREAD_PENDING 48
#define CLASS_SELECTOR_MASK 64
#define CLASS_SELECTORS 68
#define ANCHOR_VECTORS 128
#define ANCHOR_PREVIOUS 384
#define ANCHOR_RAX 392
#define CALL_FLOATS 48
#define CALL_STACK 112
