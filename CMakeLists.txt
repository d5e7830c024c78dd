cmake_minimum_required(VERSION 3.25)

include(cmake/SelectLLVM.cmake)
project(Deadbyte VERSION 0.1.0 LANGUAGES C CXX ASM)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
if(NOT PROJECT_IS_TOP_LEVEL)
  # The including project's settings, a sanitizer say, are for its own code.
  foreach(flags C CXX ASM EXE_LINKER MODULE_LINKER SHARED_LINKER)
    set(CMAKE_${flags}_FLAGS "")
  endforeach()
  set(CMAKE_CXX_VISIBILITY_PRESET default)
  set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)
  set_directory_properties(PROPERTIES COMPILE_DEFINITIONS "" COMPILE_OPTIONS ""
    INCLUDE_DIRECTORIES "" LINK_LIBRARIES "" LINK_OPTIONS "")
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(cmake/ImportLLVM.cmake)

include(cmake/Layout.cmake)
include(cmake/Arguments.cmake)
include(cmake/CrossTargets.cmake)
include(cmake/Precompile.cmake)

add_compile_options(-Wall -Wextra -Werror -fno-exceptions)
add_link_options(-fuse-ld=lld LINKER:--build-id,--gc-sections,--as-needed)
include_directories(${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)

deadbyte_write_arguments(${DEADBYTE_LIB_DIR} LINK ${DEADBYTE_LINK_ARGS})

add_subdirectory(plugin)
add_subdirectory(runtime)
add_subdirectory(tools)
include(cmake/BareMetal.cmake)
include(cmake/Package.cmake)

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Install.cmake)
  enable_testing()
  add_subdirectory(test)
else()
  include(cmake/Subproject.cmake)
endif()
