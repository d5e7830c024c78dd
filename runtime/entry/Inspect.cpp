// What the debugger's script calls, in a copy of the process.
#include "runtime/record/Sink.h"

using namespace deadbyte;

/// Makes a call of deadbyte.h, and writes its notes raw to standard error.
DEADBYTE_EXPORT void __deadbyte_inspect(void (*Function)(const volatile void *),
                                        const volatile void *Argument) {
  divertNotes();
  Function(Argument);
}
