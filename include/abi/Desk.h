// Where a program that makes many reports leaves records for a tool that stays,
// and picks up their text. It is shared memory, so that neither side holds a
// descriptor of the other's.
#ifndef DEADBYTE_ABI_DESK_H
#define DEADBYTE_ABI_DESK_H

#include "abi/SharedMemory.h"

namespace deadbyte {

/// With this in its environment, the tool finds a desk at this descriptor.
constexpr char DeskVariable[] = "DEADBYTE_DESK_1=1";
constexpr int DeskDescriptor = 3;

struct Desk {
  /// Only the program leaves records, and only the tool their text. Either may
  /// close the desk, for good.
  enum Stage : uint32_t { Closed, Waiting, HasRecords };

  Presence Tool;
  uint32_t Now;
  /// The tool leaves when this process has gone.
  int32_t Program;
  /// Whether the text is for a terminal.
  uint32_t ForTerminal;
  /// Of the records, and then of their text.
  uint32_t Size;
  /// Of the fingerprints that follow the text.
  uint32_t AnswerSize;
  char Bytes[512 << 10];

  Stage stage() const {
    return static_cast<Stage>(__atomic_load_n(&Now, __ATOMIC_ACQUIRE));
  }

  /// False if the desk was at another stage than From.
  bool advance(Stage From, Stage To) {
    uint32_t Expected = From;
    if (!__atomic_compare_exchange_n(&Now, &Expected, To, false,
                                     __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
      return false;
    wake(Now);
    return true;
  }
};

} // namespace deadbyte

#endif
