// The collector's side of the mailbox: a thread that puts the pieces of records
// together and into the journal.
#ifndef DEADBYTE_TOOLS_CENSUS_MAILROOM_H
#define DEADBYTE_TOOLS_CENSUS_MAILROOM_H

#include "abi/CensusToken.h"
#include "tools/census/Journal.h"
#include <atomic>
#include <map>
#include <semaphore>
#include <thread>

namespace deadbyte {

class Mailroom {
public:
  /// The journal is the mailroom's to use until it is closed. Children inherit
  /// the mailbox's descriptor.
  static llvm::Expected<std::unique_ptr<Mailroom>> open(Journal &Into,
                                                        bool Nested);
  ~Mailroom() { close(); }

  /// Reads what is left, and records what never came whole.
  void close();

  Mailbox &box() const { return Box; }
  CensusToken token() const { return Token; }

private:
  struct Unfinished {
    uint64_t Sender = 0;
    std::string Text;
  };

  Mailroom(Journal &Into, Mailbox &Box, CensusToken Token)
      : Into(Into), Box(Box), Token(Token) {}
  void serve();
  bool drain();
  void take(const Mailbox::Slot &Piece);
  void noteTorn(uint64_t Sender, llvm::StringRef Why);

  Journal &Into;
  Mailbox &Box;
  const CensusToken Token;
  /// By the ticket of the first piece.
  std::map<uint64_t, Unfinished> Partial;
  std::binary_semaphore Present{0};
  std::atomic<bool> Closing = false;
  bool Overwritten = false;
  std::thread Reader;
};

} // namespace deadbyte

#endif
