#include "runtime/platform/Proc.h"
#include "abi/ProcStat.h"
#include "runtime/platform/Linux.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>

namespace deadbyte {

void forEachLine(const char *Path, FunctionRef<bool(Text)> Visit) {
  long File = systemCall(SYS_openat, AT_FDCWD, Path, O_RDONLY | O_CLOEXEC);
  if (failed(File))
    return;
  FixedOutput<512> Line;
  char Piece[KiB] = {};
  bool Wanted = true;
  while (Wanted) {
    long Size = systemCall(SYS_read, File, Piece, sizeof(Piece));
    if (Size <= 0 && Size != -EINTR)
      break;
    for (long I = 0; I < Size && Wanted; ++I) {
      if (Piece[I] != '\n') {
        Line << Piece[I];
        continue;
      }
      Wanted = Visit(Line.text());
      Line.clear();
    }
  }
  if (Wanted && !Line.text().empty())
    Visit(Line.text());
  systemCall(SYS_close, File);
}

void forEachNumberIn(const char *Folder, FunctionRef<void(int)> Visit) {
  const long Opened = systemCall(SYS_openat, AT_FDCWD, Folder,
                                 O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  alignas(dirent64) char Entries[8 * KiB];
  for (long Size = 0; (Size = systemCall(SYS_getdents64, Opened, Entries,
                                         sizeof(Entries))) > 0;) {
    for (long At = 0; At < Size;) {
      const auto *Entry = reinterpret_cast<const dirent64 *>(Entries + At);
      At += Entry->d_reclen;
      if (uint64_t Number = 0; Text(Entry->d_name).toNumber(Number))
        Visit(static_cast<int>(Number));
    }
  }
  systemCall(SYS_close, Opened);
}

Text skipBlanks(Text Line) {
  while (!Line.empty() && (Line[0] == ' ' || Line[0] == '\t'))
    Line = Line.dropFront(1);
  return Line;
}

uint64_t hexNumber(Text Digits) {
  FixedOutput<20> Prefixed;
  uint64_t Number = 0;
  (Prefixed << "0x" << Digits).text().toNumber(Number);
  return Number;
}

uint64_t statusNumber(const char *Path, Text Name, bool IsHex) {
  uint64_t Number = 0;
  forEachLine(Path, [&](Text Line) {
    if (Line.takeUntil(':') != Name)
      return true;
    Text Digits = skipBlanks(Line).takeUntil(' ');
    if (IsHex)
      Number = hexNumber(Digits);
    else
      Digits.toNumber(Number);
    return false;
  });
  return Number;
}

TaskStat readStat(const char *Path) {
  TaskStat Read;
  // The name in parentheses may hold anything, newlines too.
  forEachLine(Path, [&](Text Line) {
    while (Line.contains(")"))
      Line.takeUntil(')');
    for (unsigned Field = StatNameField; !Line.empty(); ++Field) {
      const Text Value = Line.takeUntil(' ');
      if (Field == StatStateField && !Value.empty())
        Read.State = Value[0];
      else if (Field == StatFlagsField)
        Value.toNumber(Read.Flags);
      else if (Field == StatBirthField)
        Value.toNumber(Read.Birth);
    }
    return true;
  });
  return Read;
}

} // namespace deadbyte
