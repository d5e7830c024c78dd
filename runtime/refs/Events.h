// What the hooks report: the births and deaths of counted objects, and the
// changes of their counts. All of it is thread-safe. An event in a signal
// handler that has interrupted another is dropped, and shows as a gap.
#ifndef DEADBYTE_RUNTIME_REFS_EVENTS_H
#define DEADBYTE_RUNTIME_REFS_EVENTS_H

#include "runtime/block/Block.h"
#include "runtime/refs/Directory.h"

#ifdef __linux__
#include "runtime/platform/Linux.h"
#endif

namespace deadbyte::refs {

struct Event {
  const RefRule &Rule;
  uintptr_t Object;
  intptr_t Change;
  [[no_unique_address]] Caller From;
  uintptr_t Holder = 0;
#ifdef __linux__
  /// Whether the wrappers round the hook have been inlined.
  bool IsOptimised = false;
#endif

  uintptr_t key() const { return keyOf(Rule, Object); }
  /// A watched field's rule serves for changes both ways.
  RefAction action() const {
    return Rule.Action == RefAction::Retain && Change < 0 ? RefAction::Release
                                                          : Rule.Action;
  }
  /// What the event does to the real count.
  intptr_t realChange() const {
    return Rule.Action == RefAction::HandOver ? 0 : Change;
  }
};

struct ThreadFacts {
  /// The teardown that is running, and its stack pointer.
  const RefRule *Teardown;
  uintptr_t TeardownStack;
  LabelId Context;
  bool IsBusy;
};
#ifdef __linux__
inline constinit thread_local ThreadFacts Local{};
#else
inline constinit ThreadFacts Local{};
#endif

/// Whether an event now could wait for a lock that its own thread holds.
inline bool isInterrupting() {
#ifdef __linux__
  return Local.IsBusy || holdsRuntimeLock();
#else
  // The entry points have seen to that.
  return false;
#endif
}

/// Marks the time in which this thread may hold one of this layer's locks.
class Busy {
public:
  Busy() { set(true); }
  ~Busy() { set(false); }
  Busy(const Busy &) = delete;
  Busy &operator=(const Busy &) = delete;

  /// For code that ends in a tail call.
  static void set(bool Value) {
    if (!IsHosted)
      return;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    Local.IsBusy = Value;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
  }
};

void noteChange(const Event &Made);
/// Bits are about to be stored in the field that holds the count.
void noteStore(Event Made, uint64_t Bits);
void noteCreate(const Event &Made);
/// The destroying function has returned, so the object must not be read.
void noteDestroy(const Event &Made);
/// Ends the history of the object at Key, whose count is Count.
void noteDeath(uintptr_t Key, intptr_t Count, const Block *Owner);

/// Follows the marking of an entry as dead. Needs a Busy.
void closeHistory(uintptr_t Key, Entry Ended);
/// Keeps the logs of the latest objects to die, within a budget. Needs a Busy.
void retire(uintptr_t Key, History Own);

/// Has the heaps tell this layer of their blocks.
void observeHeaps();

/// The origin of an event, with Depth frames. Slow.
OriginId internEvent(const Event &Made, unsigned Depth);
/// The origin of the birth of Made's object at Where. Slow.
OriginId internBirth(const Event &Made, Site Where, int32_t References);

} // namespace deadbyte::refs

#endif
