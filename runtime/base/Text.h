// A view of characters that someone else owns.
#ifndef DEADBYTE_RUNTIME_BASE_TEXT_H
#define DEADBYTE_RUNTIME_BASE_TEXT_H

#include "runtime/base/Basics.h"

namespace deadbyte {

#ifdef __linux__
class Text {
public:
  constexpr Text() = default;
  constexpr Text(const char *Data, size_t Size) : Data(Data), Size(Size) {}
  /// Null reads as the empty text.
  constexpr Text(const char *Terminated) : Data(Terminated) {
    while (Terminated && Terminated[Size])
      ++Size;
  }

  constexpr const char *data() const { return Data; }
  constexpr size_t size() const { return Size; }
  constexpr bool empty() const { return !Size; }
  constexpr const char *begin() const { return Data; }
  constexpr const char *end() const { return Data + Size; }
  constexpr char operator[](size_t Index) const { return Data[Index]; }
  constexpr Text dropFront(size_t Count) const {
    return {Data + Count, Size - Count};
  }

  bool operator==(Text Other) const {
    return Size == Other.Size && startsWith(Other);
  }
  bool startsWith(Text Prefix) const;
  bool contains(Text Part) const;
  /// Removes and returns all before the first Separator, which goes too.
  Text takeUntil(char Separator);
  /// Reads all of the text as a decimal number, or a hexadecimal one after 0x.
  bool toNumber(uint64_t &Number) const;

private:
  const char *Data = "";
  size_t Size = 0;
};
#else
/// Firmware has only terminated texts, so that one fits in a register.
class Text {
public:
  struct End {
    bool operator==(const char *At) const { return !At || !*At; }
  };

  constexpr Text(const char *Terminated = nullptr) : Data(Terminated) {}

  const char *data() const { return Data; }
  size_t size() const;
  bool empty() const { return Data == End(); }
  const char *begin() const { return Data; }
  static End end() { return {}; }
  char operator[](size_t Index) const { return Data[Index]; }
  Text dropFront(size_t Count) const { return Data + Count; }
  /// Null equals nothing.
  friend bool operator==(Text Left, Text Right);

private:
  const char *Data;
};
#endif

/// One of several terminated texts that lie end to end.
__attribute__((returns_nonnull)) const char *nthText(const char *First,
                                                     unsigned Index);

} // namespace deadbyte

#endif
