cmake_minimum_required(VERSION 3.25)

include(cmake/SelectLLVM.cmake)
project(Deadbyte VERSION 0.1.0 LANGUAGES C CXX ASM)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_package(LLVM REQUIRED CONFIG)

# The build tree is laid out like an installed copy, so the same relative paths
# find the plugin, the runtime and the presets in both.
set(DEADBYTE_BIN_DIR ${PROJECT_BINARY_DIR}/bin)
set(DEADBYTE_LIB_DIR ${PROJECT_BINARY_DIR}/lib/deadbyte)
configure_file(include/deadbyte.h include/deadbyte.h COPYONLY)

add_compile_options(-Wall -Wextra -Werror -fno-exceptions)
include_directories(${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)

add_subdirectory(plugin)
add_subdirectory(runtime)
add_subdirectory(tools)

enable_testing()
add_subdirectory(test)
