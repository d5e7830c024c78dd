file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.S)
list(FILTER sources EXCLUDE REGEX "/(bare|baremetal|preload|replica)/[^/]*$")

# The runtime's own frames carry no lines, whatever the build type.
add_compile_options(-O2 -g0 -fPIC -fvisibility=hidden -fno-rtti
  -fno-threadsafe-statics -fno-builtin -fno-omit-frame-pointer
  -momit-leaf-frame-pointer
  -fno-stack-protector -U_FORTIFY_SOURCE -ftls-model=initial-exec
  -fasynchronous-unwind-tables -flto=thin)
set(lto -O2 -flto=thin -Wl,--thinlto-cache-dir=${CMAKE_CURRENT_BINARY_DIR}/lto)
add_link_options(${lto} -nostdlib++ -static-libgcc
  LINKER:-z,now,-z,nodelete,-z,defs)

# LTO would see that the code it calls is "nounwind", and drop its catch.
set_source_files_properties(entry/CxxLibrary.cpp PROPERTIES
  COMPILE_OPTIONS "-fexceptions;-fno-lto")
# CxxLibrary.cpp's weak references take nothing out of a static C++ library.
# These names are in the same members, and a C program needs neither.
set(keep_cxx_library "EXTERN(_ZSt16__throw_bad_castv _ZSt7nothrow)")
# Nothing calls these, so --gc-sections would drop them.
set(keep_for_debugger
  "EXTERN(__deadbyte_inspect deadbyte_describe deadbyte_print_history)")

# Builds libdeadbyte.so and libdeadbyte.a into `folder`. Further arguments
# choose the target.
#
# Users link -ldeadbyte-link, a pair of linker scripts, so that the same
# arguments suit every kind of link. The shared library has no soname, so a
# program records its full path and needs no rpath, which -static-pie forbids.
# The archive has one member, so naming one symbol links all of it, once.
function(deadbyte_add_runtime name folder)
  add_library(${name} SHARED ${sources})
  target_compile_options(${name} PRIVATE ${ARGN})
  target_link_options(${name} PRIVATE ${ARGN})
  set_target_properties(${name} PROPERTIES
    OUTPUT_NAME deadbyte NO_SONAME ON LIBRARY_OUTPUT_DIRECTORY ${folder})
  deadbyte_write_lines(${folder}/libdeadbyte-link.so
    ${keep_cxx_library} "INPUT(libdeadbyte.so)")

  add_library(${name}-objects OBJECT ${sources})
  target_compile_options(${name}-objects PRIVATE ${ARGN})
  target_compile_definitions(${name}-objects PRIVATE DEADBYTE_STATIC)
  add_custom_command(OUTPUT ${name}.o
    COMMAND ${CMAKE_CXX_COMPILER} ${ARGN} ${lto} -fuse-ld=lld -r -nostdlib
      -Wl,--build-id=none $<TARGET_OBJECTS:${name}-objects> -o ${name}.o
    DEPENDS $<TARGET_OBJECTS:${name}-objects> ${name}-objects
    COMMAND_EXPAND_LISTS VERBATIM)
  add_library(${name}-static STATIC ${name}.o)
  set_target_properties(${name}-static PROPERTIES OUTPUT_NAME deadbyte
    LINKER_LANGUAGE CXX ARCHIVE_OUTPUT_DIRECTORY ${folder})
  deadbyte_write_lines(${folder}/libdeadbyte-link.a
    ${keep_cxx_library} ${keep_for_debugger} "EXTERN(__deadbyte_malloc)"
    "INPUT(libdeadbyte.a)")
endfunction()

# clang-tidy would check each file again for every further way it is compiled.
set(CMAKE_EXPORT_COMPILE_COMMANDS OFF)
deadbyte_add_runtime(deadbyte-runtime ${DEADBYTE_LIB_DIR})
set_target_properties(deadbyte-runtime PROPERTIES EXPORT_COMPILE_COMMANDS ON)

foreach(triple IN LISTS DEADBYTE_CROSS_TARGETS)
  set(folder ${DEADBYTE_LIB_DIR}/${triple})
  deadbyte_add_runtime(deadbyte-runtime-${triple} ${folder} --target=${triple})
  deadbyte_write_arguments(${folder} COMPILE --target=${triple}
    LINK --target=${triple} -fuse-ld=lld ${DEADBYTE_LINK_ARGS})
endforeach()

add_library(deadbyte-preload MODULE preload/Shim.cpp entry/ExecFamily.cpp
  base/Bytes.cpp base/Output.cpp base/Text.cpp libc/FindNext.cpp
  platform/Process.cpp)
target_link_options(deadbyte-preload PRIVATE LINKER:-z,initfirst)
set_target_properties(deadbyte-preload PROPERTIES EXPORT_COMPILE_COMMANDS ON
  LIBRARY_OUTPUT_DIRECTORY ${DEADBYTE_LIB_DIR})

# At an address that no ordinary program uses, since it takes on one's memory.
add_executable(deadbyte-replica replica/Replica.cpp)
target_link_options(deadbyte-replica PRIVATE
  -static -nostdlib -Qunused-arguments LINKER:--image-base=0x68000000)
set_target_properties(deadbyte-replica PROPERTIES EXPORT_COMPILE_COMMANDS ON
  RUNTIME_OUTPUT_DIRECTORY ${DEADBYTE_LIB_DIR})
