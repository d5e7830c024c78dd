// Call stacks: capturing them, and the depot that keeps each distinct one once.
#ifndef DEADBYTE_RUNTIME_STACK_STACK_H
#define DEADBYTE_RUNTIME_STACK_STACK_H

#include "runtime/base/Options.h"
#include "runtime/platform/Platform.h"

namespace deadbyte {

/// The registers of whoever called an entry point.
struct Caller {
#ifdef __linux__
  uintptr_t ReturnAddress;
  uintptr_t FramePointer;
  uintptr_t StackPointer;
  /// Whether the caller may be prebuilt code, which keeps no frame pointer.
  bool Foreign;
#else
  // The Guard lets in one call at a time and sets these, so none is passed on.
  static inline constinit uintptr_t ReturnAddress = 0;
  static inline constinit uintptr_t FramePointer = 0;
  static constexpr bool Foreign = false;
#endif
};

#ifdef __aarch64__
#define DEADBYTE_STACK_ON_ENTRY ::deadbyte::addressOf(__builtin_sponentry())
#else
#define DEADBYTE_STACK_ON_ENTRY                                                \
  (::deadbyte::addressOf(__builtin_frame_address(0)) + 2 * sizeof(void *))
#endif
#ifndef __linux__
#define DEADBYTE_CALLER_OF_KIND(Foreign) (::deadbyte::Caller{})
#else
#define DEADBYTE_CALLER_OF_KIND(Foreign)                                       \
  (::deadbyte::Caller{::deadbyte::addressOf(__builtin_return_address(0)),      \
                      *static_cast<uintptr_t *>(__builtin_frame_address(0)),   \
                      DEADBYTE_STACK_ON_ENTRY, Foreign})
#endif
/// For an entry point that only instrumented code calls.
#define DEADBYTE_CALLER DEADBYTE_CALLER_OF_KIND(false)
/// For one that any code may call.
#define DEADBYTE_FOREIGN_CALLER DEADBYTE_CALLER_OF_KIND(true)

/// A place inside an instruction, in a form that outlives its module.
#ifdef __linux__
struct Frame {
  uint64_t Offset : 48;
  /// For moduleAt(), or -1 when Offset is a bare address.
  int64_t Module : 16;
};
constexpr unsigned MaxStackDepth = MaxStackDepthOption;
#else
struct Frame {
  uintptr_t Offset;
  static constexpr int Module = 0;
};
constexpr unsigned MaxStackDepth = 8;
#endif

/// Frames that someone else owns, innermost first.
struct Frames {
  const Frame *Data = nullptr;
  unsigned Size = 0;
  const Frame *begin() const { return Data; }
  const Frame *end() const { return Data + Size; }
};

/// A stack and the thread that it was seen on. 0 is no site.
using Site = uint32_t;
constexpr unsigned SiteBits = IsHosted ? 26 : 10;
/// Stands for late threads once a program has started very many.
constexpr uint32_t UnknownThread = UINT32_MAX;

/// Fast: takes no lock when the stack has been seen before.
Site captureSite(const Caller &From);
Frames framesOf(Site Where);
uint32_t threadOf(Site Where);
/// The same for all threads that pass through the same calls.
Site withoutThread(Site Where);

/// A stack for a report. It follows the unwind tables all the way, takes no
/// lock that malloc takes, and leaves nothing in the depot.
class FullStack {
public:
  /// Interrupted says that ReturnAddress is the very instruction, as in a
  /// signal's context; LinkRegister is then that register, where there is one.
  explicit FullStack(const Caller &From, bool Interrupted = false,
                     uintptr_t LinkRegister = 0);
  Frames frames() const { return {Storage, Size}; }

private:
  Frame Storage[MaxStackDepth];
  unsigned Size = 0;
};

/// Taken before InternalMemoryLock.
extern constinit Mutex DepotLock;

} // namespace deadbyte

#endif
