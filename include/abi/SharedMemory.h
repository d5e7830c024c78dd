// How a program and the tool wait for each other in memory that they share.
// Callers preserve errno where that matters.
#ifndef DEADBYTE_ABI_SHAREDMEMORY_H
#define DEADBYTE_ABI_SHAREDMEMORY_H

#include <linux/futex.h>
#include <pthread.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

namespace deadbyte {

constexpr unsigned NapsPerSecond = 100;

/// Sleeps while Word is Seen, for one nap at most.
inline void nap(uint32_t &Word, uint32_t Seen) {
  const timespec Limit = {0, 1'000'000'000 / NapsPerSecond};
  syscall(SYS_futex, &Word, FUTEX_WAIT, Seen, &Limit, nullptr, 0);
}

inline void wake(uint32_t &Word) {
  syscall(SYS_futex, &Word, FUTEX_WAKE, INT32_MAX, nullptr, nullptr, 0);
}

/// Says that a thread of the tool is alive. It is a robust mutex, so the kernel
/// marks it if the tool is killed.
class Presence {
public:
  /// Lasts until the calling thread ends.
  void begin() {
    pthread_mutexattr_t Robust;
    pthread_mutexattr_init(&Robust);
    pthread_mutexattr_setrobust(&Robust, PTHREAD_MUTEX_ROBUST);
    pthread_mutexattr_setpshared(&Robust, PTHREAD_PROCESS_SHARED);
    pthread_mutex_init(&Held, &Robust);
    pthread_mutex_lock(&Held);
  }

  bool lasts() const {
    return (__atomic_load_n(&Words[0], __ATOMIC_RELAXED) & FUTEX_TID_MASK) != 0;
  }

private:
  // A mutex's size differs between targets.
  union {
    pthread_mutex_t Held;
    uint32_t Words[16];
  };
};

} // namespace deadbyte

#endif
