#include "tools/census/Relay.h"
#include "llvm/Support/FileSystem.h"
#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <sys/eventfd.h>
#include <unistd.h>

using namespace llvm;

namespace deadbyte {

static std::error_code writeAll(int Descriptor, StringRef Bytes) {
  raw_fd_ostream OS(Descriptor, /*shouldClose=*/false, /*unbuffered=*/true);
  OS << Bytes;
  const std::error_code Failed = OS.error();
  OS.clear_error();
  return Failed;
}

static std::string pathOf(int Descriptor) {
  return "/proc/self/fd/" + std::to_string(Descriptor);
}

static bool openEnds(int Target, int &ReadEnd, int &WriteEnd) {
  termios Modes{};
  if (tcgetattr(Target, &Modes) == 0) {
    // The real terminal will translate the newlines.
    Modes.c_oflag &= ~OPOST;
    winsize Size{};
    ioctl(Target, TIOCGWINSZ, &Size);
    return openpty(&ReadEnd, &WriteEnd, nullptr, &Modes, &Size) == 0 &&
           fcntl(ReadEnd, F_SETFD, FD_CLOEXEC) == 0 &&
           fcntl(WriteEnd, F_SETFD, FD_CLOEXEC) == 0;
  }
  int Ends[2] = {-1, -1};
  const bool Made = pipe2(Ends, O_CLOEXEC) == 0;
  ReadEnd = Ends[0];
  WriteEnd = Ends[1];
  return Made;
}

Relay::Relay(int CopyFile)
    : CopyFile(CopyFile), StopEvent(eventfd(0, EFD_CLOEXEC)) {}

Expected<std::unique_ptr<Relay>> Relay::open(StringRef Path) {
  int File = -1;
  SmallString<128> Temporary;
  if (const std::error_code Failed =
          Path.empty()
              ? sys::fs::createTemporaryFile("deadbyte", "log", File, Temporary)
              : sys::fs::openFileForWrite(Path, File))
    return createFileError(Path.empty() ? Temporary.str() : Path, Failed);
  if (Path.empty())
    std::ignore = sys::fs::remove(Temporary);

  std::unique_ptr<Relay> Made(new Relay(File));
  Made->Streams.push_back({STDOUT_FILENO});
  if (!sys::fs::equivalent(pathOf(STDOUT_FILENO), pathOf(STDERR_FILENO)))
    Made->Streams.push_back({STDERR_FILENO});
  for (Stream &Each : Made->Streams) {
    if (!openEnds(Each.Target, Each.ReadEnd, Each.WriteEnd))
      return createFileError("the command's output", errnoAsErrorCode());
    Each.Pump = std::thread([&Self = *Made, &Each] { Self.pump(Each); });
  }
  return Made;
}

Relay::~Relay() {
  finish();
  close(StopEvent);
  close(CopyFile);
}

void Relay::connect() const {
  dup2(Streams.front().WriteEnd, STDOUT_FILENO);
  dup2(Streams.back().WriteEnd, STDERR_FILENO);
}

std::string Relay::path() const { return pathOf(CopyFile); }

void Relay::keep(StringRef Lines) {
  const std::scoped_lock Held(CopyLock);
  if (!CopyFailure)
    CopyFailure = writeAll(CopyFile, Lines);
}

void Relay::pump(const Stream &From) {
  constexpr size_t MaxLineBytes = size_t{1} << 20;
  std::vector<char> Buffer(size_t{1} << 16);
  // The copy gets whole lines, so that the two streams cannot mix within one.
  std::string Line;
  while (true) {
    pollfd Waits[] = {{From.ReadEnd, POLLIN, 0}, {StopEvent, POLLIN, 0}};
    if (poll(Waits, std::size(Waits), -1) < 0)
      continue;
    const ssize_t Size =
        Waits[0].revents ? read(From.ReadEnd, Buffer.data(), Buffer.size()) : 0;
    if (Size <= 0)
      break;
    const StringRef Piece(Buffer.data(), Size);
    Line += Piece;
    const size_t Whole =
        Line.size() > MaxLineBytes ? Line.size() : Line.rfind('\n') + 1;
    keep({Line.data(), Whole});
    Line.erase(0, Whole);
    // Closing the pipe hands the lost reader's SIGPIPE on to the command.
    if (writeAll(From.Target, Piece) == std::errc::broken_pipe)
      break;
  }
  if (!Line.empty())
    keep(Line + '\n');
  close(From.ReadEnd);
}

std::string Relay::finish() {
  for (Stream &Each : Streams)
    close(std::exchange(Each.WriteEnd, -1));
  eventfd_write(StopEvent, 1);
  for (Stream &Each : Streams)
    if (Each.Pump.joinable())
      Each.Pump.join();
  return CopyFailure ? "the copy of the output: " + CopyFailure.message() : "";
}

} // namespace deadbyte
