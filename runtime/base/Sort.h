// Sorting and binary search, for a runtime without the C++ library.
#ifndef DEADBYTE_RUNTIME_BASE_SORT_H
#define DEADBYTE_RUNTIME_BASE_SORT_H

#include "runtime/base/Basics.h"

namespace deadbyte {

/// Not stable. Less(A, B) says whether A belongs before B.
template <typename T, typename Order> void sort(T *Begin, T *End, Order Less) {
  while (End - Begin > 1) {
    // A scattered pivot, so that no ordinary input is quadratic.
    const size_t Count = End - Begin;
    const T Pivot = Begin[((Count * 0x9E3779B9) >> 8) % Count];
    T *Left = Begin;
    T *Right = End;
    while (Left < Right) {
      if (Less(*Left, Pivot)) {
        ++Left;
      } else if (Less(Pivot, Right[-1])) {
        --Right;
      } else {
        const T Moved = *Left;
        *Left++ = *--Right;
        *Right = Moved;
      }
    }
    if (Right - Begin < End - Left) {
      sort(Begin, Right, Less);
      Begin = Left;
    } else {
      sort(Left, End, Less);
      End = Right;
    }
  }
}

/// The first element for which IsBefore is false; all later ones must be so.
template <typename T, typename Test>
T *partitionPoint(T *Begin, T *End, Test IsBefore) {
  while (Begin < End) {
    T *Middle = Begin + ((End - Begin) / 2);
    if (IsBefore(*Middle))
      Begin = Middle + 1;
    else
      End = Middle;
  }
  return Begin;
}

} // namespace deadbyte

#endif
