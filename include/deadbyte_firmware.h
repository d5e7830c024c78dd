// What a Cortex-M program can set and replace. See docs/firmware.md.
#ifndef DEADBYTE_FIRMWARE_H
#define DEADBYTE_FIRMWARE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define DEADBYTE_EXTERN_C extern "C"
#else
#define DEADBYTE_EXTERN_C
#endif

/// Sets an option before main and before C++ constructors. Use it at file
/// scope, in any one file:
///
///   DEADBYTE_SET_OPTION(halt_on_error, 0)
///   DEADBYTE_SET_OPTION(trace, "refs")
///
/// An option that firmware does not have fails to link, under its name.
#if defined(__DEADBYTE__) && !defined(__linux__)
/// The usual trace, in less code than the option that reads any value.
DEADBYTE_EXTERN_C void __deadbyte_trace_refs(void);
#define DEADBYTE_SET_OPTION(Name, Value)                                       \
  DEADBYTE_EXTERN_C void __deadbyte_option_##Name(uintptr_t);                  \
  __attribute__((constructor(101))) static void deadbyte_set_##Name(void) {    \
    if (__builtin_strcmp(#Name "=" #Value, "trace=\"refs\"") == 0)             \
      __deadbyte_trace_refs();                                                 \
    else                                                                       \
      __deadbyte_option_##Name((uintptr_t)(Value));                            \
  }
#else
#define DEADBYTE_SET_OPTION(Name, Value)
#endif

// The runtime's definitions of these are weak: define one to replace it.

/// Keeps all other code out of the runtime, and returns what deadbyte_unlock
/// needs. Calls nest. By default it masks interrupts. The runtime calls these
/// two from its checks, so mark replacements DEADBYTE_NO_CHECKS.
DEADBYTE_EXTERN_C unsigned long deadbyte_lock(void);
DEADBYTE_EXTERN_C void deadbyte_unlock(unsigned long Saved);

// The rest run with that lock held.

/// Sends a piece of a report or of the trace. By default to stderr.
DEADBYTE_EXTERN_C void deadbyte_write(const char *Bytes, size_t Size);
/// Ends the program, and must not return. By default _exit.
DEADBYTE_EXTERN_C void deadbyte_halt(int Status);
/// Tells the tasks of a scheduler apart. By default there is one, null.
DEADBYTE_EXTERN_C const void *deadbyte_task(void);
/// Memory for the runtime's records, aligned to 8, or null. By default from
/// the real malloc.
DEADBYTE_EXTERN_C void *deadbyte_get_memory(size_t Size);
DEADBYTE_EXTERN_C void deadbyte_put_memory(void *Memory);

#endif
