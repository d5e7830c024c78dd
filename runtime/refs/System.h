// What the portable part of this layer needs from the system under it. The
// folders linux/ and bare/ each define these, and the directory.
#ifndef DEADBYTE_RUNTIME_REFS_SYSTEM_H
#define DEADBYTE_RUNTIME_REFS_SYSTEM_H

#include "runtime/refs/Events.h"

namespace deadbyte::refs {

/// The answers of internEvent and internBirth, from a cache if there is one.
OriginId originOfEvent(const Event &Made);
OriginId originOfBirth(const Event &Made, Site Where, int32_t References);

/// Does all that the end of a block calls for if that is simple, or returns
/// false.
bool endBlockQuickly(uintptr_t Begin, size_t Size);

bool canRead(uintptr_t Address);
/// Whether the program's image gives the count at Key a value above zero. Such
/// an object was never allocated, unlike a slot of a static pool.
bool isStaticallyCounted(const RefRule &Rule, uintptr_t Key);
/// Ends the program if the options name a file that cannot be written.
void checkTraceFile();
void writeTrace(Text Line);

/// Called once or more, before the first history begins.
void startSystem();
/// Runs before each event that takes the slow path. False if the library is of
/// a kind whose events cannot be judged.
bool prepareLibrary(const RefRule &Rule);
/// Keeps a destroyed object's memory from its library's free list.
void holdBack(const Event &Destroyed);
/// The type's name if the rule's library has its own way to give one.
Text libraryTypeName(const RefRule &Rule, uintptr_t Object);
/// Whether the rule's library has freed an object without telling any heap.
bool isDeadInLibrary(const RefRule &Rule, uintptr_t Object);

/// The ledger holds how many references to each object instrumented code owns.
/// Before is the history without Made.
void enterInLedger(const Event &Made, History Before);
void strikeFromLedger(uintptr_t Key);

} // namespace deadbyte::refs

#endif
