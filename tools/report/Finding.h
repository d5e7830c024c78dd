// A finding or note record, validated and with its stacks in source terms.
#ifndef DEADBYTE_TOOLS_REPORT_FINDING_H
#define DEADBYTE_TOOLS_REPORT_FINDING_H

#include "tools/report/RefStory.h"
#include "tools/report/Symbolizer.h"

namespace deadbyte {

/// Where, and on which thread, something happened. Thread 0 is main.
struct Event {
  std::optional<uint64_t> Thread;
  Stack Frames;
};

struct BlockFacts {
  uint64_t Address = 0;
  uint64_t Size = 0;
  uint64_t Serial = 0; ///< 0 if unknown.
  std::string Heap;
  bool Live = true;
  Event Allocated;
  Event Freed;
  std::string FreedBy;
};

/// Spoiled poison or pads, and what should be there.
struct SpoiledBytes {
  uint64_t Address = 0;
  std::string Actual;
  std::string Expected;
};

struct LeakFacts {
  /// Blocks from one allocation stack that are lost through the leaked ones.
  struct Held {
    uint64_t Blocks = 0;
    uint64_t Bytes = 0;
    Stack Frames;
  };
  bool Definite = true;
  uint64_t Blocks = 0;
  uint64_t Bytes = 0;
  std::vector<Held> Holds;
};

struct Finding {
  std::string Kind; ///< A name from Kinds.def; empty for a note.
  std::string Headline;
  uint64_t Pid = 0;
  std::string Program;
  std::optional<uint64_t> Address;
  Event At;
  std::string Function; ///< The library call that made the access.
  std::string Found;    ///< When it came to light, such as "at exit".
  uint64_t Signal = 0;
  std::vector<std::string> Notes;
  /// For each of the user's modules that gave no source lines, the reason.
  std::vector<std::string> MissingSymbols;
  std::optional<BlockFacts> Block;
  std::optional<SpoiledBytes> Bytes;
  std::optional<LeakFacts> Leak;
  std::optional<RefStory> Refs;

  bool isNote() const { return Kind.empty(); }
  /// The stack that locates the finding: the faulty call's, or the block's own
  /// for a leak or for damage that was found later.
  const Stack &primaryStack() const;
  /// Equal for the same fault in any process or run: it is made of the kind and
  /// of places in the source, not of addresses, serials or pids.
  std::string fingerprint() const;
};

/// Reads a record whose type is "finding" or "note".
llvm::Expected<Finding> readFinding(const Record &From, Symbolizer &Symbols);

} // namespace deadbyte

#endif
