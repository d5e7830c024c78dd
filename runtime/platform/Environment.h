// Reads DEADBYTE_OPTIONS into Settings.
#ifndef DEADBYTE_RUNTIME_PLATFORM_ENVIRONMENT_H
#define DEADBYTE_RUNTIME_PLATFORM_ENVIRONMENT_H

namespace deadbyte {

/// Does its work once. It can be called before the C library has started, as
/// malloc can. A bad option ends the process.
void loadOptions();

} // namespace deadbyte

#endif
