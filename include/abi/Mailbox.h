// The mailbox through which processes send records to `deadbyte run`.
//
// It is shared memory, so a process that has mapped it needs no descriptor, no
// file system and no privilege afterwards, and its forked children inherit it.
// Senders take no lock: posting is safe in a signal handler and after vfork,
// and a sender that is killed midway blocks nobody.
#ifndef DEADBYTE_ABI_MAILBOX_H
#define DEADBYTE_ABI_MAILBOX_H

#include "abi/SharedMemory.h"

#include <stddef.h>

namespace deadbyte {

/// Callers of the member functions preserve errno where that matters.
struct Mailbox {
  static constexpr unsigned SlotCount = 256;
  static constexpr unsigned SlotBytes = 2008;
  /// The collector looks every few milliseconds anyway. Waking it costs a
  /// context switch, which is worth it only once this many slots are in use.
  static constexpr unsigned BusySlots = 32;

  enum State : uint32_t { Free, Claimed, Full };
  enum Flags : uint16_t { First = 1, Last = 2, Awaited = 4 };

  /// One piece of a record.
  struct Slot {
    uint64_t Ticket;  ///< Orders all pieces from all senders.
    uint64_t Message; ///< The ticket of the record's first piece.
    uint64_t Sender;  ///< Its process number, or 0 for the collector.
    uint64_t Checksum;
    uint16_t Size;
    uint16_t Flags;
    char Bytes[SlotBytes];

    /// The senders are programs with suspected wild writes.
    uint64_t checksum() const {
      uint64_t Sum = Ticket ^ (Message << 20) ^ (Sender << 40) ^ Flags;
      for (unsigned I = 0; I < Size && I < SlotBytes; ++I)
        Sum = (Sum * 31) + static_cast<unsigned char>(Bytes[I]);
      return Sum;
    }
  };

  uint64_t Token; ///< See CensusToken.
  uint64_t NextProcess;
  uint64_t NextTicket;
  uint32_t Doorbell;
  uint32_t Watched; ///< Whether this census learns of every exec.
  Presence Collector;
  uint32_t States[SlotCount];
  Slot Slots[SlotCount];

  bool isOpen() const { return Collector.lasts(); }

  /// Sends one record; with Await, returns only when it has been handled.
  /// False if the collector has gone.
  bool post(const char *Bytes, size_t Size, bool Await, uint64_t Sender = 0) {
    uint64_t Message = 0;
    for (size_t Sent = 0; Sent < Size;) {
      unsigned Index = 0;
      if (!claim(Index))
        return false;
      Slot &Piece = Slots[Index];
      const size_t Length = Size - Sent < SlotBytes ? Size - Sent : SlotBytes;
      const uint64_t Ticket =
          __atomic_fetch_add(&NextTicket, 1, __ATOMIC_SEQ_CST);
      const bool IsLast = Sent + Length == Size;
      if (Sent == 0)
        Message = Ticket;
      Piece.Ticket = Ticket;
      Piece.Message = Message;
      Piece.Sender = Sender;
      Piece.Size = static_cast<uint16_t>(Length);
      Piece.Flags = (Sent == 0 ? First : 0) | (IsLast ? Last : 0) |
                    (IsLast && Await ? Awaited : 0);
      __builtin_memcpy(Piece.Bytes, Bytes + Sent, Length);
      Piece.Checksum = Piece.checksum();
      __atomic_store_n(&States[Index], Full, __ATOMIC_SEQ_CST);
      Sent += Length;
      if (IsLast && Await)
        return awaitHandling(Index, Ticket);
      if (Index == BusySlots)
        ring();
    }
    return true;
  }

  void ring() {
    __atomic_fetch_add(&Doorbell, 1, __ATOMIC_SEQ_CST);
    wake(Doorbell);
  }

private:
  bool claim(unsigned &Index) {
    while (isOpen()) {
      for (Index = 0; Index < SlotCount; ++Index) {
        uint32_t Expected = Free;
        if (__atomic_load_n(&States[Index], __ATOMIC_RELAXED) == Free &&
            __atomic_compare_exchange_n(&States[Index], &Expected, Claimed,
                                        false, __ATOMIC_ACQUIRE,
                                        __ATOMIC_RELAXED))
          return true;
      }
      ring();
      nap(States[SlotCount - 1], Full);
    }
    return false;
  }

  bool awaitHandling(unsigned Index, uint64_t Ticket) {
    ring();
    while (__atomic_load_n(&States[Index], __ATOMIC_ACQUIRE) == Full &&
           __atomic_load_n(&Slots[Index].Ticket, __ATOMIC_RELAXED) == Ticket) {
      if (!isOpen())
        return false;
      nap(States[Index], Full);
    }
    return true;
  }
};

} // namespace deadbyte

#endif
