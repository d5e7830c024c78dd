#include "tools/census/Journal.h"
#include "abi/Abi.h"
#include "abi/Mailbox.h"
#include "common/ReadFile.h"
#include "tools/census/Ledger.h"
#include "tools/census/Proc.h"
#include "llvm/Support/FileSystem.h"
#include <sys/file.h>

using namespace llvm;

namespace deadbyte {

std::string makeRecord(StringRef Type, json::Object Fields) {
  std::string Line;
  raw_string_ostream OS(Line);
  OS << json::Value(std::move(Fields));
  // Readers find a record by its first key.
  return ("{\"deadbyte\":" + Twine(RecordVersion) + ",\"type\":\"" + Type +
          "\"," + StringRef(Line).drop_front())
      .str();
}

void postRecord(Mailbox &To, StringRef Type, json::Object Fields) {
  const std::string Line = makeRecord(Type, std::move(Fields));
  To.post(Line.data(), Line.size(), /*Await=*/false);
}

Error Journal::saveIn(StringRef Directory) {
  if (const std::error_code Failed = sys::fs::create_directories(
          Directory, /*IgnoreExisting=*/true, sys::fs::all_all))
    return createFileError(Directory, Failed);
  Path = (Directory + "/" + RecordsFile).str();
  int Descriptor = -1;
  if (const std::error_code Failed =
          sys::fs::openFileForWrite(Path, Descriptor, sys::fs::CD_OpenAlways))
    return createFileError(Path, Failed);
  File = std::make_unique<raw_fd_ostream>(Descriptor, /*shouldClose=*/true);
  if (flock(Descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    return createStringError("another census is writing to " + Directory +
                             "; give each its own --out");
  std::ignore = sys::fs::resize_file(Descriptor, 0);
  return Error::success();
}

void Journal::add(StringRef Line) {
  ++Count;
  if (Text.size() + Line.size() >= MaxLogBytes) {
    Failure =
        "the run has more than " + describeLimit(MaxLogBytes) + " of records";
    return;
  }
  Text += Line;
  Text += '\n';
}

void Journal::secureModules(StringRef Line) {
  parseRecords(Line, "", [&](Expected<Record> Read) {
    if (!Read)
      return consumeError(Read.takeError());
    const auto Pid =
        static_cast<int>(Read->Fields.getInteger("pid").value_or(0));
    for (const Module &Each : Read->Modules)
      Symbols.secure(
          Each, procPath(Pid, Each.IsProgram ? "exe" : "root" + Each.Path));
  });
}

void Journal::receive(StringRef Line, bool Awaited) {
  add(Line);
  if (Awaited)
    secureModules(Line);
  if (Outer)
    Outer->post(Line.data(), Line.size(), Awaited);
}

void Journal::flush() {
  if (!File)
    return;
  *File << text().drop_front(std::exchange(Saved, Text.size()));
  File->flush();
  if (File->has_error())
    Failure = Path + ": " + File->error().message();
  File->clear_error();
}

} // namespace deadbyte
