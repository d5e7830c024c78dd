# Sets DEADBYTE_CROSS_TARGETS to the other Linux targets that get a runtime:
# those whose C library and C++ headers are installed.
option(DEADBYTE_CROSS "Build runtimes for other targets too"
  ${PROJECT_IS_TOP_LEVEL})
set(DEADBYTE_CROSS_TARGETS)
if(NOT DEADBYTE_CROSS OR CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  return()
endif()

set(triple aarch64-linux-gnu)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/probe/Probe.cpp
  CONTENT "#include <new>\n#include <stdlib.h>\nint main() {}\n")
execute_process(
  COMMAND ${CMAKE_CXX_COMPILER} --target=${triple} -fuse-ld=lld Probe.cpp
  WORKING_DIRECTORY ${PROJECT_BINARY_DIR}/probe
  RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
if(failed)
  message(STATUS "deadbyte: skipping the runtime for ${triple}: it needs "
    "libc6-dev-arm64-cross and libstdc++-12-dev-arm64-cross")
else()
  list(APPEND DEADBYTE_CROSS_TARGETS ${triple})
endif()
