// Reads what a RefRule describes: its names, and an object's count.
#ifndef DEADBYTE_RUNTIME_REFS_RULE_H
#define DEADBYTE_RUNTIME_REFS_RULE_H

#include "abi/RefHooks.h"
#include "runtime/base/Text.h"

namespace deadbyte::refs {

/// An object is known by the address of its count, which is the same through
/// whichever base class it is seen.
inline uintptr_t keyOf(const RefRule &Rule, uintptr_t Object) {
  return Object + Rule.CountOffset;
}
inline uintptr_t objectOf(const RefRule &Rule, uintptr_t Key) {
  return Key - Rule.CountOffset;
}

/// For a library that needs an operating system.
inline bool isFor(const RefRule &Rule, RefLibrary Library) {
  return IsHosted && Rule.Library == Library;
}

Text lineOf(const RefRule &Rule, RefRule::TextLine Which);
inline bool isSameScheme(const RefRule &A, const RefRule &B) {
  return lineOf(A, RefRule::SchemeName) == lineOf(B, RefRule::SchemeName);
}

/// An unsigned integer of 1, 2, 4 or 8 bytes.
uint64_t readBits(uintptr_t Address, unsigned Bytes);
/// The true count that these bits of its field stand for.
intptr_t countIn(const RefRule &Rule, uint64_t Bits);
/// The rule must have a count.
intptr_t readCount(const RefRule &Rule, uintptr_t Key);
/// Of the references that an object has when it is first seen, those that its
/// creator holds. An interpreter keeps them to itself.
inline int32_t firstReferences(const RefRule &Rule, intptr_t Count) {
  return isFor(Rule, RefLibrary::CPython)
             ? 0
             : min<intptr_t>(max<intptr_t>(Count, 0), Rule.Initial);
}
bool isImmortal(const RefRule &Rule, intptr_t Count);

} // namespace deadbyte::refs

#endif
