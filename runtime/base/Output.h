// Formats text into a buffer without allocating.
#ifndef DEADBYTE_RUNTIME_BASE_OUTPUT_H
#define DEADBYTE_RUNTIME_BASE_OUTPUT_H

#include "runtime/base/Text.h"

namespace deadbyte {

/// Prints as 0x and hexadecimal digits.
struct Hex {
  uintptr_t Value;
};
/// Prints as a JSON string, with its quotes. Bytes that are not UTF-8 are
/// escaped as U+F700 plus their value, which a reader can undo. Firmware leaves
/// them as they are.
struct Quoted {
  Text Value;
};
/// Prints as "1 byte" or "N bytes".
struct ByteCount {
  uintptr_t Value;
};

/// An integer, a text or another object, as the one word that a pattern takes
/// for it.
class Argument {
public:
  template <typename Integer>
    requires(__is_integral(Integer))
  explicit Argument(Integer Number) : Word(static_cast<uintptr_t>(Number)) {}
  template <typename Object>
    requires(__is_class(Object))
  explicit Argument(const Object &Borrowed) : Word(addressOf(&Borrowed)) {}
#ifdef __linux__
  explicit Argument(Text Characters)
      : Word(addressOf(&Held)), Held(Characters) {}
  static Text textOf(uintptr_t Word) { return *pointerTo<Text>(Word); }
#else
  explicit Argument(Text Characters) : Word(addressOf(Characters.data())) {}
  static Text textOf(uintptr_t Word) { return pointerTo<char>(Word); }
#endif
  Argument(const Argument &) = delete;
  Argument &operator=(const Argument &) = delete;

  const uintptr_t Word;

private:
  [[maybe_unused]] Text Held;
};

class Output {
public:
  /// Called when the buffer is full, to empty it or to swap in a larger one.
  /// What still does not fit is dropped.
  using Overflow = void (*)(Output &);

  constexpr Output(char *Buffer, size_t Capacity, Overflow WhenFull = nullptr)
      : Buffer(Buffer), Capacity(Capacity), WhenFull(WhenFull) {}
  Output(const Output &) = delete;
  Output &operator=(const Output &) = delete;

  Output &operator<<(char Character);
  Output &operator<<(Text Characters);
  Output &operator<<(const char *Characters) {
    return *this << Text(Characters);
  }
  Output &operator<<(Hex Number);
  Output &operator<<(Quoted Characters);
  Output &operator<<(ByteCount Count);
  template <typename Integer>
    requires(__is_integral(Integer))
  Output &operator<<(Integer Number) {
    if constexpr (__is_signed(Integer))
      if (Number < 0)
        return (*this << '-').digits(-static_cast<uintptr_t>(Number), 10);
    return digits(Number, 10);
  }
  /// Takes less code than a chain of <<, which firmware needs. The directives
  /// are %u and %d for numbers, %x for Hex, %b for ByteCount, %c and %s.
  template <typename... Types>
  DEADBYTE_ALWAYS_INLINE Output &format(const char *Pattern, Types... Values) {
    return formatWords(Pattern, Argument(Values).Word...);
  }
  /// Two hexadecimal digits.
  Output &hexByte(unsigned char Byte);

#ifdef __linux__
  Text text() const { return {Buffer, Size}; }
#else
  DEADBYTE_OUTLINE_IF_BARE Text text() const {
    Buffer[Size] = '\0';
    return Buffer;
  }
#endif
  char *data() const { return Buffer; }
  size_t size() const { return Size; }
  /// The text with a zero after it, which may take the last character's place.
  const char *terminated();
  size_t capacity() const { return Capacity; }
  void clear() { Size = 0; }
  /// Goes on in another buffer, into which the text is copied.
  void moveTo(char *NewBuffer, size_t NewCapacity);

private:
  Output &formatWords(const char *Pattern, ...);
  Output &put(char Directive, uintptr_t Word);
  Output &digits(uintptr_t Number, unsigned Base);

  char *Buffer;
  size_t Capacity;
  size_t Size = 0;
  Overflow WhenFull;
};

/// An Output that carries its buffer.
template <size_t Bytes> class FixedOutput : public Output {
public:
  FixedOutput() : Output(Storage, Bytes) {}
  explicit FixedOutput(Overflow WhenFull) : Output(Storage, Bytes, WhenFull) {}

private:
  /// Firmware's texts need a terminator.
  char Storage[Bytes + !IsHosted];
};

} // namespace deadbyte

#endif
