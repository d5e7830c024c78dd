set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${DEADBYTE_BIN_DIR})
add_compile_options(-ffunction-sections -fdata-sections)
find_package(Threads REQUIRED)

# LLVM and the C++ library are linked statically: loading them would take longer
# than most runs of these tools.
add_link_options(-static-libstdc++ -static-libgcc)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp ../common/*.cpp)
list(FILTER sources EXCLUDE REGEX "/tools/(Main.cpp|wrapper/[^/]*)$")
add_library(deadbyte-tool-objects OBJECT ${sources})
target_link_libraries(deadbyte-tool-objects PUBLIC deadbyte-llvm-headers
  LLVMDebugInfoDWARF LLVMObject LLVMDemangle LLVMSupport
  Threads::Threads)
deadbyte_precompile(deadbyte-tool-objects llvm/Support/CommandLine.h
  llvm/Support/FormatVariadic.h llvm/Support/JSON.h)
set_property(SOURCE support/Install.cpp APPEND PROPERTY COMPILE_DEFINITIONS
  DEADBYTE_CLANG="${DEADBYTE_CLANG}")

add_executable(deadbyte Main.cpp)
target_link_libraries(deadbyte PRIVATE deadbyte-tool-objects)
target_compile_definitions(deadbyte PRIVATE
  DEADBYTE_VERSION="${PROJECT_VERSION}")

# The same code for the wrappers and the tests, which take only what they use.
add_library(deadbyte-tools STATIC)
target_link_libraries(deadbyte-tools PUBLIC deadbyte-tool-objects)

find_library(DEADBYTE_CLANG_OPTIONS NAMES clangOptions clangDriver REQUIRED
  PATHS ${LLVM_LIBRARY_DIRS} NO_DEFAULT_PATH)
file(GLOB sources CONFIGURE_DEPENDS wrapper/*.cpp)
add_executable(deadbyte-cc ${sources})
target_link_libraries(deadbyte-cc PRIVATE
  deadbyte-tools ${DEADBYTE_CLANG_OPTIONS} LLVMOption)
# A copy and not a link, so that it knows its name however it is reached.
add_custom_command(TARGET deadbyte-cc POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E copy
    $<TARGET_FILE:deadbyte-cc> ${DEADBYTE_BIN_DIR}/deadbyte-c++
  BYPRODUCTS ${DEADBYTE_BIN_DIR}/deadbyte-c++ VERBATIM)
