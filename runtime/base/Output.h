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
/// escaped as U+F700 plus their value, which a reader can undo.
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
  Output(const Output &) = delete;
  Output &operator=(const Output &) = delete;

  Output &operator<<(char Character) { return append(Character), *this; }
  Output &operator<<(Text Characters) { return append(Characters), *this; }
  Output &operator<<(const char *Characters) {
    return *this << Text(Characters);
  }
  Output &operator<<(Hex Number) { return put('x', Number.Value), *this; }
  Output &operator<<(ByteCount Count) { return put('b', Count.Value), *this; }
  template <typename Integer>
    requires(__is_integral(Integer))
  Output &operator<<(Integer Number) {
    return put(__is_signed(Integer) ? 'd' : 'u', Number), *this;
  }
  /// Takes less code than a chain of <<, which firmware needs. The directives
  /// are %u and %d for numbers, %x for Hex, %b for ByteCount, %c and %s.
  template <typename... Types>
  DEADBYTE_ALWAYS_INLINE Output &format(const char *Pattern, Types... Values) {
    return formatWords(Pattern, Argument(Values).Word...), *this;
  }
  /// Two hexadecimal digits.
  Output &hexByte(unsigned char Byte);

  char *data() const { return Buffer; }
  size_t size() const { return Size; }
  size_t capacity() const { return Capacity; }
  void clear() { Size = 0; }

#ifdef __linux__
  /// Called when the buffer is full, to empty it or to swap in a larger one.
  /// What still does not fit is dropped.
  using Overflow = void (*)(Output &);
  constexpr Output(char *Buffer, size_t Capacity, Overflow WhenFull = nullptr)
      : Buffer(Buffer), Capacity(Capacity), WhenFull(WhenFull) {}

  Output &operator<<(Quoted Characters);
  Text text() const { return {Buffer, Size}; }
  /// The text with a zero after it, which may take the last character's place.
  const char *terminated();
  /// Goes on in another buffer, into which the text is copied.
  void moveTo(char *NewBuffer, size_t NewCapacity);

private:
  char *Buffer;
  size_t Capacity;
  size_t Size = 0;
  Overflow WhenFull;
#define DEADBYTE_STATIC_IF_BARE
#else
  /// In firmware all share one buffer, which spares every task's stack and the
  /// code that would pass them on. So nothing that could report, such as an
  /// allocation, may come between the making of one and the use of its text.
  DEADBYTE_OUTLINE_IF_BARE Output() { clear(); }
  static Text text() { return Buffer; }

private:
  static constexpr size_t Capacity = 128;
  static inline constinit char Buffer[Capacity + 1] = {};
  static inline constinit size_t Size = 0;
#define DEADBYTE_STATIC_IF_BARE static
#endif

  DEADBYTE_STATIC_IF_BARE void append(char Character);
  DEADBYTE_STATIC_IF_BARE void append(Text Characters);
  DEADBYTE_STATIC_IF_BARE void formatWords(const char *Pattern, ...);
  DEADBYTE_STATIC_IF_BARE void put(char Directive, uintptr_t Word);
  DEADBYTE_STATIC_IF_BARE void digits(uintptr_t Number, unsigned Base);
#undef DEADBYTE_STATIC_IF_BARE
};

inline constexpr char HexDigits[] = "0123456789abcdef";

#ifdef __linux__
/// An Output that carries its buffer.
template <size_t Bytes> class FixedOutput : public Output {
public:
  FixedOutput() : Output(Storage, Bytes) {}
  explicit FixedOutput(Overflow WhenFull) : Output(Storage, Bytes, WhenFull) {}

private:
  char Storage[Bytes];
};
#else
template <size_t Bytes> using FixedOutput = Output;
#endif

} // namespace deadbyte

#endif
