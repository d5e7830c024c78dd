// Gives the CPU_FEATURE macros on x86-64, which ask the C library and not the
// processor: a virtual machine traps cpuid.
#ifndef DEADBYTE_RUNTIME_BASE_PROCESSOR_H
#define DEADBYTE_RUNTIME_BASE_PROCESSOR_H

#ifdef __x86_64__
// The header spells bool as C does.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
#define _Bool bool
#include <sys/platform/x86.h>
#endif

#endif
