// The findings and notes about one counted object. No lock may be held.
#ifndef DEADBYTE_RUNTIME_REFS_REPORTS_H
#define DEADBYTE_RUNTIME_REFS_REPORTS_H

#include "runtime/refs/Describe.h"
#include "runtime/refs/Events.h"

namespace deadbyte::refs {

/// Adds "address", "block" unless Owner is null, and "refs".
void addObject(Record &Into, uintptr_t Key, const Block *Owner,
               const Judgement &Known = {});
/// For RefObservers.Describe.
void describeBlock(Record &Into, const Block &Subject);
/// Prints "a counted object (SCHEME)", or with its type if that is plain text.
Output &nameObject(Output &Out, uintptr_t Key);

// These return only under halt_on_error=0.

void reportTooLow(Kind Which, Text Line, uintptr_t Key, const Block *Owner,
                  const Caller &From, const Judgement &Known = {.Drift = -1});
/// Owner is null if no heap saw the free.
void reportAfterFree(const Event &Made, const Block *Owner);
/// The headline is "release of " and then What.
void reportOverRelease(const Event &Made, Text What, const Block *Owner);
void reportBorrowedReturn(const Event &Returned);
/// Reports an over-release if Address, which is in no heap, is that of a
/// counted object that has just lost its last reference. Says whether it was.
bool reportFreeOfStatic(uintptr_t Address, const Caller &From);

/// Equal for objects that the same lines have retained.
uint64_t hashOfRetains(History Of);
/// A leak, so the program goes on.
void reportCountedAtTeardown(uintptr_t Key, intptr_t Count, const Block *Owner);

/// The note of deadbyte_print_history.
void printHistory(uintptr_t Address);

} // namespace deadbyte::refs

#endif
