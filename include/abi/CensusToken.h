// How a process finds the mailbox of the census that it runs under.
//
// The token names the collector's pid and the descriptor of its mailbox. It
// travels as the soft RLIMIT_LOCKS, which Linux has not enforced since 2.4 and
// which survives `env -i`, closed descriptors and setsid, and for launchers
// that reset limits also in the environment. Outside a census, looking for it
// costs one system call.
#ifndef DEADBYTE_ABI_CENSUSTOKEN_H
#define DEADBYTE_ABI_CENSUSTOKEN_H

#include "abi/Mailbox.h"
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

namespace deadbyte {

constexpr char CensusVariable[] = "DEADBYTE_CENSUS";

/// Records keep this much of a command line.
constexpr size_t MaxCommandBytes = 1024;

class CensusToken {
public:
  constexpr explicit CensusToken(uint64_t Bits = 0) : Bits(Bits) {}
  /// The nonce tells this census from a later one that gets the same pid.
  constexpr CensusToken(uint64_t Pid, uint64_t Descriptor, uint64_t Nonce)
      : Bits(Tag << 56 | (Nonce & 0xFFFFFF) << 32 | Descriptor << 22 | Pid) {}

  /// The token that a process carries in its limits; 0 is the caller.
  static CensusToken of(int Pid) {
    uint64_t Limits[2] = {};
    syscall(SYS_prlimit64, Pid, RLIMIT_LOCKS, nullptr, Limits);
    return CensusToken(Limits[0]);
  }
  /// Fails where the hard limit was lowered; the environment remains.
  void giveTo(int Pid) const {
    const uint64_t Limits[2] = {Bits, RLIM64_INFINITY};
    syscall(SYS_prlimit64, Pid, RLIMIT_LOCKS, Limits, nullptr);
  }

  bool isValid() const { return Bits >> 56 == Tag; }
  uint64_t bits() const { return Bits; }
  unsigned pid() const { return Bits & 0x3FFFFF; }
  unsigned descriptor() const { return (Bits >> 22) & 0x3FF; }

  /// Maps the mailbox, or returns null. The inherited descriptor serves a
  /// process that has changed its user, root or namespaces, and /proc one whose
  /// descriptors were closed.
  Mailbox *attach() const {
    if (Mailbox *Inherited = map(static_cast<int>(descriptor())))
      return Inherited;
    char Buffer[32] = {};
    char *Path = Buffer + sizeof(Buffer) - 1;
    prepend(Path, "/fd/", descriptor());
    prepend(Path, "/proc/", pid());
    struct stat File{};
    if (stat(Path, &File) != 0 || !hasMailboxSize(File))
      return nullptr;
    const long Opened = syscall(SYS_openat, AT_FDCWD, Path, O_RDWR | O_CLOEXEC);
    Mailbox *Reopened = map(static_cast<int>(Opened));
    syscall(SYS_close, Opened);
    return Reopened;
  }

private:
  /// Changes with the layout of the mailbox.
  static constexpr uint64_t Tag = 0x5B;

  static bool hasMailboxSize(const struct stat &File) {
    return S_ISREG(File.st_mode) && File.st_size == sizeof(Mailbox);
  }

  static void prepend(char *&Path, const char *Prefix, unsigned Number) {
    do
      *--Path = static_cast<char>('0' + (Number % 10));
    while ((Number /= 10) != 0);
    for (size_t Left = __builtin_strlen(Prefix); Left != 0;)
      *--Path = Prefix[--Left];
  }

  /// The program may have reused the number for a file of its own.
  Mailbox *map(int Descriptor) const {
    struct stat File{};
    uint64_t Found = 0;
    if (fstat(Descriptor, &File) != 0 || !hasMailboxSize(File) ||
        syscall(SYS_pread64, Descriptor, &Found, sizeof(Found), 0L) < 0 ||
        Found != Bits)
      return nullptr;
    const long Address =
        syscall(SYS_mmap, nullptr, sizeof(Mailbox), PROT_READ | PROT_WRITE,
                MAP_SHARED, Descriptor, 0L);
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return Address == -1 ? nullptr : reinterpret_cast<Mailbox *>(Address);
  }

  uint64_t Bits;
};

} // namespace deadbyte

#endif
