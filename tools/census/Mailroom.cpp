#include "tools/census/Mailroom.h"
#include <random>

using namespace llvm;

namespace deadbyte {

static Error mailboxError() {
  return createFileError("the census's shared memory", errnoAsErrorCode());
}

/// Out of the way of the numbers that programs and scripts pick themselves.
static int moveAside(int Descriptor) {
  constexpr int Aside = 229;
  const int Moved = fcntl(Descriptor, F_DUPFD, Aside);
  if (Moved < 0)
    return Descriptor;
  ::close(Descriptor);
  return Moved;
}

Expected<std::unique_ptr<Mailroom>> Mailroom::open(Journal &Into, bool Nested) {
  const int Descriptor =
      moveAside(memfd_create("deadbyte-census", MFD_ALLOW_SEALING));
  if (Descriptor < 0 || fallocate(Descriptor, 0, 0, sizeof(Mailbox)) != 0 ||
      fcntl(Descriptor, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) != 0)
    return mailboxError();
  void *Memory = mmap(nullptr, sizeof(Mailbox), PROT_READ | PROT_WRITE,
                      MAP_SHARED, Descriptor, 0);
  if (Memory == MAP_FAILED)
    return mailboxError();

  std::random_device Random;
  Mailbox &Box = *static_cast<Mailbox *>(Memory);
  const CensusToken Token(getpid(), Descriptor, Random());
  Box.Token = Token.bits();
  // The outer census gets these records too, and has numbers of its own.
  Box.NextProcess =
      Nested ? std::uniform_int_distribution(1ULL << 32, 1ULL << 52)(Random)
             : 1;

  std::unique_ptr<Mailroom> Room(new Mailroom(Into, Box, Token));
  Room->Reader = std::thread([&Self = *Room] {
    Self.Box.Collector.begin();
    Self.Present.release();
    Self.serve();
  });
  Room->Present.acquire();
  return Room;
}

void Mailroom::noteTorn(uint64_t Sender, StringRef Why) {
  json::Object Fields{{"why", Why}};
  if (Sender != 0)
    Fields["process"] = Sender;
  Into.receive(makeRecord("torn", std::move(Fields)), false);
}

void Mailroom::take(const Mailbox::Slot &Piece) {
  if (Piece.Checksum != Piece.checksum() || Piece.Size > Mailbox::SlotBytes) {
    Overwritten = true;
    return;
  }
  Unfinished &Record = Partial[Piece.Message];
  Record.Sender = Piece.Sender;
  if (Record.Text.size() <= MaxRecordBytes)
    Record.Text.append(Piece.Bytes, Piece.Size);
  if (!(Piece.Flags & Mailbox::Last))
    return;
  Into.receive(Record.Text, Piece.Flags & Mailbox::Awaited);
  Partial.erase(Piece.Message);
}

/// Says whether there was anything to read.
bool Mailroom::drain() {
  // A piece with a later ticket may follow one that this pass has gone past.
  const uint64_t Horizon = __atomic_load_n(&Box.NextTicket, __ATOMIC_SEQ_CST);
  SmallVector<std::pair<uint64_t, unsigned>, Mailbox::SlotCount> Ready;
  bool Any = false;
  for (unsigned Index = 0; Index < Mailbox::SlotCount; ++Index) {
    const uint32_t State =
        __atomic_load_n(&Box.States[Index], __ATOMIC_SEQ_CST);
    if (State == Mailbox::Free || State == Mailbox::Claimed)
      continue;
    Any = true;
    const uint64_t Ticket = Box.Slots[Index].Ticket;
    const bool Sound =
        State == Mailbox::Full &&
        Ticket < __atomic_load_n(&Box.NextTicket, __ATOMIC_SEQ_CST);
    Overwritten |= !Sound;
    if (!Sound || Ticket < Horizon)
      Ready.emplace_back(Ticket, Index);
  }
  sort(Ready);
  for (const unsigned Index : make_second_range(Ready)) {
    const Mailbox::Slot Piece = Box.Slots[Index];
    take(Piece);
    __atomic_store_n(&Box.States[Index], Mailbox::Free, __ATOMIC_RELEASE);
    // Senders that find no free slot sleep on the last one.
    if (Piece.Flags & Mailbox::Awaited || Index == Mailbox::SlotCount - 1)
      wake(Box.States[Index]);
  }
  return Any;
}

void Mailroom::serve() {
  for (bool LastPass = false; !LastPass;) {
    const uint32_t Rung = __atomic_load_n(&Box.Doorbell, __ATOMIC_SEQ_CST);
    LastPass = Closing;
    while (drain()) {
    }
    Into.flush();
    if (!LastPass)
      nap(Box.Doorbell, Rung);
  }
  for (const Unfinished &Each : make_second_range(Partial))
    noteTorn(Each.Sender, "a record stops halfway");
  if (Overwritten || !Box.isOpen() || Box.Token != Token.bits())
    noteTorn(0, "a wild write in some process damaged the census's shared "
                "memory, so records may be lost");
}

void Mailroom::close() {
  if (Closing.exchange(true))
    return;
  Box.ring();
  Reader.join();
}

} // namespace deadbyte
