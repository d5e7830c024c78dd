// The fields of /proc/PID/stat that the runtime and the census read.
#ifndef DEADBYTE_ABI_PROCSTAT_H
#define DEADBYTE_ABI_PROCSTAT_H

namespace deadbyte {

constexpr unsigned StatNameField = 2;
constexpr unsigned StatStateField = 3;
constexpr unsigned StatFlagsField = 9;
constexpr unsigned StatBirthField = 22;

} // namespace deadbyte

#endif
