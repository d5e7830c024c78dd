// The records of a run in progress, in the order in which they came. One thread
// at a time may use it.
#ifndef DEADBYTE_TOOLS_CENSUS_JOURNAL_H
#define DEADBYTE_TOOLS_CENSUS_JOURNAL_H

#include "tools/report/Symbolizer.h"

namespace deadbyte {

struct Mailbox;

/// One line of JSON, without its newline.
std::string makeRecord(llvm::StringRef Type, llvm::json::Object Fields);
/// Sends a record of the collector's own, in order with those of the processes.
void postRecord(Mailbox &To, llvm::StringRef Type, llvm::json::Object Fields);

class Journal {
public:
  /// Outer, if set, belongs to the census that this one runs under.
  Journal(Symbolizer &Symbols, Mailbox *Outer)
      : Symbols(Symbols), Outer(Outer) {}

  /// Also keeps the records in a directory, in place of an earlier run's.
  llvm::Error saveIn(llvm::StringRef Directory);

  /// Adds a record that concerns this census alone.
  void add(llvm::StringRef Line);
  /// Adds a record from the mailbox. The sender of an Awaited one stands still,
  /// so that its files are there to be read.
  void receive(llvm::StringRef Line, bool Awaited);
  void flush();

  llvm::StringRef text() const { return Text; }
  uint64_t count() const { return Count; }
  /// Why records were lost, or "".
  const std::string &failure() const { return Failure; }

private:
  void secureModules(llvm::StringRef Line);

  Symbolizer &Symbols;
  Mailbox *Outer;
  std::string Text;
  uint64_t Count = 0;
  std::string Path;
  std::unique_ptr<llvm::raw_fd_ostream> File;
  size_t Saved = 0;
  std::string Failure;
};

} // namespace deadbyte

#endif
