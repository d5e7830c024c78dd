#include "common/ReadFile.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace deadbyte {

std::string describeLimit(size_t Bytes) {
  return Bytes >> 30 ? std::to_string(Bytes >> 30) + " GiB"
                     : std::to_string(Bytes >> 20) + " MiB";
}

static Error readOpened(sys::fs::file_t File, size_t MaxBytes,
                        std::string &Into) {
  sys::fs::file_status Status;
  if (std::error_code Failed = sys::fs::status(File, Status))
    return errorCodeToError(Failed);
  std::array<char, 65536> Piece;
  while (std::max<uint64_t>(Status.getSize(), Into.size()) <= MaxBytes) {
    Into.reserve(Status.getSize());
    Expected<size_t> Size = sys::fs::readNativeFile(File, Piece);
    if (!Size || *Size == 0)
      return Size.takeError();
    Into.append(Piece.data(), *Size);
  }
  return createStringError("the file is larger than " +
                           describeLimit(MaxBytes));
}

Expected<std::string> readFile(StringRef Path, size_t MaxBytes) {
  const bool IsStdin = Path == "-";
  Expected<sys::fs::file_t> File = IsStdin
                                       ? sys::fs::getStdinHandle()
                                       : sys::fs::openNativeFileForRead(Path);
  if (!File)
    return createFileError(Path, File.takeError());
  std::string Text;
  Error Failed = readOpened(*File, MaxBytes, Text);
  if (!IsStdin)
    std::ignore = sys::fs::closeFile(*File);
  if (Failed)
    return createFileError(nameOfInput(Path), std::move(Failed));
  return Text;
}

} // namespace deadbyte
