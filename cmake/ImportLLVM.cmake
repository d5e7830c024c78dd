# Finds the LLVM that SelectLLVM.cmake chose, and checks that the compiler is
# its clang.
set(CMAKE_DISABLE_FIND_PACKAGE_CURL ON)
set(CMAKE_DISABLE_FIND_PACKAGE_LibEdit ON)
find_package(LLVM REQUIRED CONFIG)

if(NOT LLVM_VERSION_MAJOR IN_LIST DEADBYTE_LLVM_VERSIONS)
  list(JOIN DEADBYTE_LLVM_VERSIONS " or " supported)
  message(FATAL_ERROR "deadbyte needs LLVM ${supported}, but ${LLVM_DIR} "
    "holds ${LLVM_PACKAGE_VERSION}. Choose another with -DLLVM_DIR.")
endif()

set(DEADBYTE_CLANG ${LLVM_TOOLS_BINARY_DIR}/clang)
include(${CMAKE_CURRENT_LIST_DIR}/package/CheckCompiler.cmake)
deadbyte_check_compiler(${LLVM_VERSION_MAJOR} ${DEADBYTE_CLANG} problem)
if(problem)
  message(FATAL_ERROR "${problem}")
endif()

# LLVM's static libraries name zlib, but its packages bring only the library
# and not the files through which CMake finds it.
if(LLVM_ENABLE_ZLIB AND NOT TARGET ZLIB::ZLIB)
  add_library(ZLIB::ZLIB INTERFACE IMPORTED)
  target_link_libraries(ZLIB::ZLIB INTERFACE -l:libz.so.1)
endif()

add_library(deadbyte-llvm-headers INTERFACE)
target_include_directories(deadbyte-llvm-headers SYSTEM INTERFACE
  ${LLVM_INCLUDE_DIRS})
