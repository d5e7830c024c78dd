#include <deadbyte_firmware.h>

DEADBYTE_SET_OPTION(trace, "refs")
