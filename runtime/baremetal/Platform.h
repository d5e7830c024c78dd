// What platform/Platform.h offers besides, on bare metal.
#ifndef DEADBYTE_RUNTIME_BAREMETAL_PLATFORM_H
#define DEADBYTE_RUNTIME_BAREMETAL_PLATFORM_H

#include "runtime/platform/Platform.h"

namespace deadbyte::bare {

/// Writes the first line of a report.
void announce(Text Kind, Text Headline);

} // namespace deadbyte::bare

#endif
