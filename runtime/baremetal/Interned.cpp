#include "runtime/platform/Interned.h"
#include "runtime/base/Bytes.h"
#include "runtime/platform/Platform.h"

#include <string.h>

namespace deadbyte {

unsigned Interned::add(uintptr_t Word, const void *Bytes, size_t Size,
                       unsigned Limit) {
  Interned *Each = this;
  for (unsigned Number = 1; Number <= Limit; ++Number) {
    Interned *&Link = Each->Next;
    if (!Link) {
      Link = static_cast<Interned *>(allocateIfPossible(sizeof(*this) + Size));
      if (!Link)
        break;
      Link->Word = Word;
      Link->Size = Size;
      copyBytes(Link + 1, Bytes, Size);
    }
    Each = Link;
    if (Each->Word == Word && Each->Size == Size &&
        !memcmp(Each + 1, Bytes, Size))
      return Number;
  }
  return 0;
}

DEADBYTE_OUTLINE_IF_BARE const Interned &
Interned::operator[](unsigned Number) const {
  const Interned *Found = this;
  while (Number--)
    Found = Found->Next;
  return *Found;
}

} // namespace deadbyte
