// A vector and a hash map in the runtime's own memory, for trivially copyable
// elements. Neither has a destructor, so both can be globals: call release()
// on a local one. Neither locks.
#ifndef DEADBYTE_RUNTIME_PLATFORM_CONTAINERS_H
#define DEADBYTE_RUNTIME_PLATFORM_CONTAINERS_H

#include "runtime/base/Bytes.h"
#include "runtime/platform/Platform.h"

namespace deadbyte {

/// Moves the first Used bytes of an array of Old bytes to a larger one.
__attribute__((noinline)) inline void *enlarge(void *Data, size_t Used,
                                               size_t Old, size_t New) {
  void *Larger = allocateInternal(New);
  copyBytes(Larger, Data, Used);
  freeInternal(Data, Old);
  return Larger;
}

template <typename T> class Vector {
public:
  size_t size() const { return Size; }
  bool empty() const { return !Size; }
  T *begin() const { return Data; }
  T *end() const { return Data + Size; }
  T &operator[](size_t Index) const { return Data[Index]; }
  T &back() const { return Data[Size - 1]; }

  T &push(T Element) {
    T &Added = next() = Element;
    ++Size;
    return Added;
  }
  /// Makes room for one more element, which does not count yet.
  T &next() {
    if (Size == Capacity) [[unlikely]]
      reserve(max<size_t>(2 * Capacity, 4));
    return Data[Size];
  }
  T pop() { return Data[--Size]; }
  void truncate(size_t NewSize) { Size = NewSize; }
  void reserve(size_t Wanted) {
    if (Wanted <= Capacity)
      return;
    Data = static_cast<T *>(enlarge(static_cast<void *>(Data), Size * sizeof(T),
                                    Capacity * sizeof(T), Wanted * sizeof(T)));
    Capacity = Wanted;
  }
  void release() {
    freeZeroed(Data, Capacity);
    *this = {};
  }

private:
  T *Data = nullptr;
  size_t Size = 0;
  size_t Capacity = 0;
};

#ifdef __linux__
/// Keys are not zero. Inserting and erasing move the values.
template <typename Value, typename Key = uintptr_t> class Map {
public:
  size_t size() const { return Size; }

  Value *find(Key Wanted) const {
    if (!Size)
      return nullptr;
    Entry &Found = Entries[indexOf(Wanted)];
    return Found.Name ? &Found.Held : nullptr;
  }
  /// Adds a zeroed value if there is none.
  Value &operator[](Key Wanted) {
    if (4 * Size >= 3 * Capacity)
      grow();
    Entry &Found = Entries[indexOf(Wanted)];
    Size += !Found.Name;
    Found.Name = Wanted;
    return Found.Held;
  }
  void erase(Key Unwanted) {
    if (!find(Unwanted))
      return;
    size_t Mask = Capacity - 1;
    size_t Hole = indexOf(Unwanted);
    for (size_t I = (Hole + 1) & Mask; Entries[I].Name; I = (I + 1) & Mask) {
      if (((I - homeOf(Entries[I].Name)) & Mask) < ((I - Hole) & Mask))
        continue;
      Entries[Hole] = Entries[I];
      Hole = I;
    }
    Entries[Hole] = {};
    --Size;
  }
  /// Calls Visit(Key, Value &) with each entry, in no set order.
  template <typename Visitor> void forEach(Visitor Visit) const {
    for (size_t I = 0; I < Capacity; ++I)
      if (Entries[I].Name)
        Visit(Entries[I].Name, Entries[I].Held);
  }
  void release() {
    freeZeroed(Entries, Capacity);
    *this = {};
  }

private:
  struct Entry {
    Key Name;
    Value Held;
  };

  size_t homeOf(Key Name) const {
    return ((Name * GoldenRatio) >> 32) & (Capacity - 1);
  }
  size_t indexOf(Key Name) const {
    size_t I = homeOf(Name);
    while (Entries[I].Name && Entries[I].Name != Name)
      I = (I + 1) & (Capacity - 1);
    return I;
  }
  void grow() {
    Map Old = *this;
    Capacity = max<size_t>(2 * Capacity, 4);
    Entries = allocateZeroed<Entry>(Capacity);
    Old.forEach([&](Key Name, const Value &Held) {
      Entries[indexOf(Name)] = {Name, Held};
    });
    Old.release();
  }

  Entry *Entries = nullptr;
  size_t Size = 0;
  size_t Capacity = 0;
};
#else
/// A list, since a small heap may have no room for a table that doubles.
template <typename Value> class Map {
public:
  Value *find(uintptr_t Wanted) {
    Node *Found = linkTo(Wanted);
    return Found ? &Found->Held : nullptr;
  }
  Value &operator[](uintptr_t Wanted) {
    Node *&Link = linkTo(Wanted);
    if (!Link)
      Link = allocateZeroed<Node>();
    Link->Name = Wanted;
    return Link->Held;
  }
  void erase(uintptr_t Unwanted) {
    Node *&Link = linkTo(Unwanted);
    if (Node *Old = Link) {
      Link = Old->Next;
      freeZeroed(Old);
    }
  }
  template <typename Visitor> void forEach(Visitor Visit) const {
    for (Node *Each = First; Each; Each = Each->Next)
      Visit(Each->Name, Each->Held);
  }

private:
  struct Node {
    Node *Next;
    uintptr_t Name;
    Value Held;
  };

  Node *&linkTo(uintptr_t Name) {
    Node **Link = &First;
    while (*Link && (*Link)->Name != Name)
      Link = &(*Link)->Next;
    return *Link;
  }

  Node *First = nullptr;
};
#endif

} // namespace deadbyte

#endif
