// Remembers, for each origin, the block in which its first event kept its
// reference. Most origins always use blocks like that one, so this tells which
// lines fill and empty a kind of block, at no cost to later events.
#ifndef DEADBYTE_RUNTIME_REFS_LINUX_PLACES_H
#define DEADBYTE_RUNTIME_REFS_LINUX_PLACES_H

#include "runtime/record/Record.h"
#include "runtime/refs/Events.h"

namespace deadbyte::refs {

/// A word in a block. With no size, it is outside the heap.
struct Place {
  Site Allocated;
  size_t Size;
  size_t Offset;
};

/// How many of their innermost frames two stacks have in common, up to the most
/// that tell kinds of block apart.
unsigned sharedFrames(Site A, Site B);
constexpr unsigned TellingFrames = 8;

/// Made has just been interned as From.
void samplePlace(OriginId From, const Event &Made);

/// Adds "kept", if the origin's events name their holder.
void addPlaceOf(Record &Into, OriginId From);
/// Adds "emptied_by": the releases that have read other pointers from places
/// like this one. Type is that of the object which it points to.
void addEmptiers(Record &Into, const Place &Kept, LabelId Type);

} // namespace deadbyte::refs

#endif
