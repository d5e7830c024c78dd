// What `deadbyte run --preload` and the library that it preloads agree on.
//
// Every program gets a small shim in LD_PRELOAD. Where a pattern names the
// program, the shim starts it again with the runtime in front.
#ifndef DEADBYTE_ABI_PRELOAD_H
#define DEADBYTE_ABI_PRELOAD_H

#include <fnmatch.h>
#include <string.h>

namespace deadbyte {

/// Holds the folder of the two libraries and then the patterns, one a line.
constexpr char PreloadVariable[] = "DEADBYTE_PRELOAD";
constexpr char PreloadShimFile[] = "libdeadbyte-preload.so";
constexpr char PreloadRuntimeFile[] = "libdeadbyte.so";
constexpr char EveryProgram[] = "*";
constexpr size_t MaxPreloadBytes = 8192;

/// Whether a glob fits the last components of an executable's real path, or of
/// the name that it was called by.
inline bool namesProgram(const char *Pattern, const char *Path,
                         const char *CalledAs) {
  const char *const Names[] = {Path, CalledAs};
  for (const char *Name : Names) {
    while (Name) {
      if (fnmatch(Pattern, Name, 0) == 0)
        return true;
      if ((Name = strchr(Name, '/')))
        ++Name;
    }
  }
  return false;
}

} // namespace deadbyte

#endif
