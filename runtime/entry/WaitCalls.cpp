// The C library's calls that wait under a mask of their own. A handler that
// runs meanwhile may use freed memory, so SIGSEGV stays out of that mask.
#include "runtime/entry/Signals.h"
#include "runtime/libc/Next.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>

using namespace deadbyte;

namespace {
class WaitMask {
public:
  explicit WaitMask(const sigset_t *Asked) : Used(Asked) {
    if (Asked && (Asked->__val[0] & signalBit(SIGSEGV)) && isClaimed(SIGSEGV)) {
      Open.__val[0] = Asked->__val[0] & ~signalBit(SIGSEGV);
      Used = &Open;
    }
  }
  const sigset_t *get() const { return Used; }

private:
  const sigset_t *Used;
  sigset_t Open{};
};
} // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
DEADBYTE_ORIGINAL(originalSuspend, sigsuspend, __sigsuspend)
DEADBYTE_ORIGINAL(originalSelect, pselect, __pselect)

DEADBYTE_REPLACEABLE int sigsuspend(const sigset_t *Mask) {
  return originalSuspend()(WaitMask(Mask).get());
}

DEADBYTE_REPLACEABLE int pselect(int Count, fd_set *Read, fd_set *Write,
                                 fd_set *Urgent, const timespec *Limit,
                                 const sigset_t *Mask) {
  return originalSelect()(Count, Read, Write, Urgent, Limit,
                          WaitMask(Mask).get());
}

// A static C library has no second name for the rest.
#ifdef DEADBYTE_REPLACES_LIBC
DEADBYTE_REPLACEABLE int __ppoll_chk(pollfd *, nfds_t, const timespec *,
                                     const sigset_t *, size_t);

DEADBYTE_ORIGINAL(originalPoll, ppoll, )
DEADBYTE_ORIGINAL(originalFortifiedPoll, __ppoll_chk, )
DEADBYTE_ORIGINAL(originalEpoll, epoll_pwait, )
DEADBYTE_ORIGINAL(originalFinerEpoll, epoll_pwait2, )

/// Later, the first call might come from a signal handler.
__attribute__((constructor)) static void findOriginals() {
  originalSuspend();
  originalSelect();
  originalPoll();
  originalFortifiedPoll();
  originalEpoll();
  originalFinerEpoll();
}

DEADBYTE_REPLACEABLE int ppoll(pollfd *Files, nfds_t Count,
                               const timespec *Limit, const sigset_t *Mask) {
  return originalPoll()(Files, Count, Limit, WaitMask(Mask).get());
}

int __ppoll_chk(pollfd *Files, nfds_t Count, const timespec *Limit,
                const sigset_t *Mask, size_t Room) {
  return originalFortifiedPoll()(Files, Count, Limit, WaitMask(Mask).get(),
                                 Room);
}

DEADBYTE_REPLACEABLE int epoll_pwait(int Epoll, epoll_event *Events, int Count,
                                     int Limit, const sigset_t *Mask) {
  return originalEpoll()(Epoll, Events, Count, Limit, WaitMask(Mask).get());
}

DEADBYTE_REPLACEABLE int epoll_pwait2(int Epoll, epoll_event *Events, int Count,
                                      const timespec *Limit,
                                      const sigset_t *Mask) {
  return originalFinerEpoll()(Epoll, Events, Count, Limit,
                              WaitMask(Mask).get());
}
#endif
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
