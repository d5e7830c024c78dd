// Reads the files of /proc, with no memory but a little stack.
#ifndef DEADBYTE_RUNTIME_PLATFORM_PROC_H
#define DEADBYTE_RUNTIME_PLATFORM_PROC_H

#include "runtime/base/Output.h"

namespace deadbyte {

/// The path of a file about one of this process's threads.
struct TaskFile : FixedOutput<64> {
  TaskFile(int Id, Text Name) {
    *this << "/proc/self/task/" << Id << '/' << Name;
  }
};

/// Calls Visit with each line of a file, cut at 512 bytes, until it returns
/// false. A file that cannot be opened has no lines.
void forEachLine(const char *Path, FunctionRef<bool(Text)> Visit);

/// Calls Visit with each name in a folder that is a number, in the kernel's
/// order.
void forEachNumberIn(const char *Folder, FunctionRef<void(int)> Visit);

Text skipBlanks(Text Line);
/// Digits without a prefix; 0 if they are no number.
uint64_t hexNumber(Text Digits);

/// The number after "Name:" in a status file, or 0.
uint64_t statusNumber(const char *Path, Text Name, bool IsHex = false);

/// From a stat file; all 0 if it cannot be read.
struct TaskStat {
  char State = 0;
  uint64_t Flags = 0;
  uint64_t Birth = 0;
};
TaskStat readStat(const char *Path);

} // namespace deadbyte

#endif
