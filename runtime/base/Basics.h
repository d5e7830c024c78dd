// The few types and helpers that every layer of the runtime uses.
#ifndef DEADBYTE_RUNTIME_BASE_BASICS_H
#define DEADBYTE_RUNTIME_BASE_BASICS_H

#include <stddef.h>
#include <stdint.h>

#define DEADBYTE_EXPORT extern "C" __attribute__((visibility("default")))
/// For a name that is another library's, and that a program may define itself.
#define DEADBYTE_REPLACEABLE DEADBYTE_EXPORT __attribute__((weak))
#define DEADBYTE_ALWAYS_INLINE inline __attribute__((always_inline))
#ifdef __linux__
#define DEADBYTE_INLINE DEADBYTE_ALWAYS_INLINE
#define DEADBYTE_OUTLINE_IF_BARE
#define DEADBYTE_INLINE_IF_BARE
#define DEADBYTE_COLD __attribute__((noinline, cold))
#else
#define DEADBYTE_INLINE inline
/// These two are for where the optimiser's own choice takes more flash.
#define DEADBYTE_OUTLINE_IF_BARE __attribute__((noinline))
#define DEADBYTE_INLINE_IF_BARE __attribute__((always_inline))
#define DEADBYTE_COLD
#endif

namespace deadbyte {

/// False on bare metal, where flash is scarce and one lock covers everything.
#ifdef __linux__
constexpr bool IsHosted = true;
#else
constexpr bool IsHosted = false;
#endif

constexpr size_t KiB = 1024;
constexpr size_t MiB = KiB * KiB;

/// A multiplier that spreads the bits of a word.
constexpr uintptr_t GoldenRatio =
    0x9E3779B97F4A7C15 >> (64 - (8 * sizeof(uintptr_t)));

template <typename T> constexpr T min(T A, T B) { return B < A ? B : A; }
template <typename T> constexpr T max(T A, T B) { return A < B ? B : A; }

constexpr bool isPowerOfTwo(uintptr_t N) { return N && !(N & (N - 1)); }
/// Step must be a power of two, here and in roundUp.
constexpr uintptr_t roundDown(uintptr_t N, uintptr_t Step) {
  return N & ~(Step - 1);
}
constexpr uintptr_t roundUp(uintptr_t N, uintptr_t Step) {
  return roundDown(N + Step - 1, Step);
}
constexpr unsigned floorLog2(uintptr_t N) {
  return (8 * sizeof(N)) - 1 - __builtin_clzl(N);
}

/// Numbers the sizes above 16 in four steps to each doubling.
constexpr unsigned stepOfSize(size_t Size) {
  unsigned Log = floorLog2(Size - 1);
  return (Log * 4) + (((Size - 1) >> (Log - 2)) & 3);
}
/// The largest size with that step.
constexpr size_t sizeOfStep(unsigned Step) {
  return size_t{5 + (Step % 4)} << ((Step / 4) - 2);
}

inline uintptr_t addressOf(const volatile void *Pointer) {
  return reinterpret_cast<uintptr_t>(Pointer);
}
template <typename T = unsigned char>
DEADBYTE_ALWAYS_INLINE T *pointerTo(uintptr_t Address) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<T *>(Address);
}

/// Keeps a pointer where the leak check can see it, up to this point.
DEADBYTE_INLINE void keepAlive(const void *Pointer) {
  asm volatile("" : : "g"(Pointer) : "memory");
}

/// The same value, of which the optimiser then knows nothing.
template <typename T> DEADBYTE_INLINE T opaque(T Value) {
  asm("" : "+r"(Value));
  return Value;
}

#ifdef __linux__
template <typename T> T loadRelaxed(const T &From) {
  return __atomic_load_n(&From, __ATOMIC_RELAXED);
}
template <typename T> T loadAcquire(const T &From) {
  return __atomic_load_n(&From, __ATOMIC_ACQUIRE);
}
template <typename T, typename V> void storeRelaxed(T &To, V Value) {
  __atomic_store_n(&To, Value, __ATOMIC_RELAXED);
}
template <typename T, typename V> void storeRelease(T &To, V Value) {
  __atomic_store_n(&To, Value, __ATOMIC_RELEASE);
}
template <typename T, typename V> T fetchAdd(T &To, V Amount) {
  return __atomic_fetch_add(&To, Amount, __ATOMIC_RELAXED);
}
#else
template <typename T> T loadRelaxed(const T &From) { return From; }
template <typename T> T loadAcquire(const T &From) { return From; }
template <typename T, typename V> void storeRelaxed(T &To, V Value) {
  To = Value;
}
template <typename T, typename V> void storeRelease(T &To, V Value) {
  To = Value;
}
template <typename T, typename V> T fetchAdd(T &To, V Amount) {
  return (To += Amount) - Amount;
}
#endif

/// A callable that its callee only borrows.
template <typename Signature> class FunctionRef;
template <typename Result, typename... Arguments>
class FunctionRef<Result(Arguments...)> {
public:
  template <typename Callable>
  FunctionRef(const Callable &Target)
      : Object(&Target), Call([](const void *Self, Arguments... Values) {
          return (*static_cast<const Callable *>(Self))(Values...);
        }) {}
#ifndef __linux__
  /// To hold a callable of one word takes less code than to point to it.
  template <typename Callable>
    requires(sizeof(Callable) == sizeof(void *))
  FunctionRef(const Callable &Target)
      : Object(__builtin_bit_cast(const void *, Target)),
        Call([](const void *Self, Arguments... Values) {
          return __builtin_bit_cast(Callable, Self)(Values...);
        }) {}
#endif
  Result operator()(Arguments... Values) const {
    return Call(Object, Values...);
  }

private:
  const void *Object;
  Result (*Call)(const void *, Arguments...);
};

} // namespace deadbyte

#endif
