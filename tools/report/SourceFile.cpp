#include "tools/report/SourceFile.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace deadbyte {

SourceFile::SourceFile(StringRef Spelling,
                       std::optional<MD5::MD5Result> Checksum,
                       sys::TimePoint<> Built)
    : Checksum(Checksum), Built(Built) {
  SmallString<256> Tidy(Spelling);
  sys::path::remove_dots(Tidy, /*remove_dot_dot=*/true);
  // ".." after a symbolic link cannot be removed by looking at the text.
  SmallString<256> Real;
  if (Tidy != Spelling && !sys::fs::exists(Tidy) &&
      !sys::fs::real_path(Spelling, Real))
    Tidy = Real;
  Path = Tidy.str();
}

void SourceFile::load() {
  // Opening a pipe, as in `cc <(generate)`, could block for ever.
  sys::fs::file_status Status;
  if (sys::fs::status(Path, Status) || !sys::fs::is_regular_file(Status) ||
      (!Checksum && Status.getLastModificationTime() > Built))
    return;
  auto Read = MemoryBuffer::getFile(Path, /*IsText=*/false,
                                    /*RequiresNullTerminator=*/false,
                                    /*IsVolatile=*/true);
  if (!Read)
    return;
  Contents = std::move(*Read);
  StringRef Text = Contents->getBuffer();
  if (!Checksum || MD5::hash(arrayRefFromStringRef(Text)) == *Checksum)
    Text.split(Lines, '\n');
}

std::optional<StringRef> SourceFile::line(unsigned Number) {
  if (!std::exchange(Loaded, true))
    load();
  if (Number == 0 || Number > Lines.size())
    return std::nullopt;
  return Lines[Number - 1].rtrim();
}

} // namespace deadbyte
