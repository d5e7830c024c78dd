// Reads records: the JSON lines that the runtime writes, alone in a file or in
// a saved log among other lines and behind prefixes such as timestamps.
#ifndef DEADBYTE_TOOLS_REPORT_RECORD_H
#define DEADBYTE_TOOLS_REPORT_RECORD_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/JSON.h"
#include <string>
#include <vector>

namespace deadbyte {

constexpr size_t MaxRecordBytes = size_t{16} << 20;
constexpr size_t MaxLogBytes = size_t{2} << 30;
constexpr unsigned MaxRecordNesting = 64;

/// An executable or shared library. Bare-metal records have no path.
struct Module {
  std::string Path;
  std::string BuildId;    ///< Lower-case hex; empty if the file has none.
  bool IsProgram = false; ///< The executable, not a library.
};

struct Record {
  std::string Origin; ///< "file:line", for messages.
  std::string Type;   ///< "finding", "note", or one of the census's types.
  std::vector<Module> Modules;
  llvm::json::Object Fields;
  std::string Text; ///< The JSON itself, on one line.

  /// An error that starts with Origin.
  llvm::Error error(const llvm::Twine &Cause) const;
};

/// Receives each record in turn, or the error for one that is torn, malformed,
/// too large or of another version. Reading goes on after an error.
using RecordHandler = llvm::function_ref<void(llvm::Expected<Record>)>;

/// Finds the records in Log and skips all other lines. Name is for messages.
void parseRecords(llvm::StringRef Log, llvm::StringRef Name,
                  RecordHandler Handle);

/// The same for a file, or for standard input if Path is "-". Fails only when
/// the file as a whole cannot be read.
llvm::Error readRecords(llvm::StringRef Path, RecordHandler Handle);

} // namespace deadbyte

#endif
