# The runtimes for Cortex-M, built when picolibc is installed.
if(NOT DEADBYTE_CROSS)
  return()
endif()
find_path(DEADBYTE_PICOLIBC_INCLUDE picolibc.h NO_DEFAULT_PATH
  PATHS /usr/lib/picolibc/arm-none-eabi/include
  DOC "The headers of picolibc for arm-none-eabi")
if(NOT DEADBYTE_PICOLIBC_INCLUDE)
  message(STATUS "deadbyte: skipping the runtimes for Cortex-M: they need "
    "picolibc-arm-none-eabi")
  return()
endif()

set(runtime ${PROJECT_SOURCE_DIR}/runtime)
file(GLOB own_sources CONFIGURE_DEPENDS ${runtime}/baremetal/*.cpp)
file(GLOB shared_sources CONFIGURE_DEPENDS
  ${runtime}/base/*.cpp ${runtime}/block/*.cpp
  ${runtime}/libc/Check.cpp ${runtime}/pool/*.cpp ${runtime}/refs/*.cpp
  ${runtime}/entry/Memory.cpp ${runtime}/entry/Refs.cpp)
list(REMOVE_ITEM shared_sources
  ${runtime}/base/Bytes.cpp ${runtime}/base/Options.cpp)
file(GLOB bare_refs CONFIGURE_DEPENDS ${runtime}/refs/bare/*.cpp)
list(APPEND own_sources ${bare_refs})

# A block that strdup allocates gets its stack through this file's frames.
set_source_files_properties(${runtime}/entry/Memory.cpp PROPERTIES
  COMPILE_OPTIONS "-fno-omit-frame-pointer;-fno-optimize-sibling-calls")

# The observers stay visible so that the optimiser keeps calls through them
# indirect. The firmware's link can then drop the layers that it never starts.
set(visible "__deadbyte_*,deadbyte_*,__wrap_*,*Observers*")
set(wrapped malloc calloc realloc free memalign aligned_alloc
  malloc_usable_size)
list(TRANSFORM wrapped PREPEND --wrap=)
string(JOIN , wrapped ${wrapped})

add_custom_target(deadbyte-firmware ALL)

# Builds a runtime for `triple`, which also serves the later cores that follow.
# It is optimised for size as one module, and has a section for each function.
# The passes that are turned off trade size for speed even at -Oz, and a string
# that one function uses goes beside its code, so that it needs no address.
function(deadbyte_add_firmware_runtime triple)
  set(name deadbyte-runtime-${triple})
  set(code --target=${triple} -Oz -g0 -ffunction-sections -fdata-sections
    -fno-unwind-tables -fomit-frame-pointer)
  add_library(${name}-own OBJECT ${own_sources})
  add_library(${name}-shared OBJECT ${shared_sources})
  foreach(part ${name}-own ${name}-shared)
    target_compile_options(${part} PRIVATE ${code} -flto
      "SHELL:-Xclang -disable-llvm-passes" -fshort-enums -fno-rtti
      -fno-threadsafe-statics -fno-builtin -fno-stack-protector -nostdlibinc
      -ftls-model=local-exec -isystem${DEADBYTE_PICOLIBC_INCLUDE})
    set_target_properties(${part} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  endforeach()
  set(objects $<TARGET_OBJECTS:${name}-own> $<TARGET_OBJECTS:${name}-shared>)

  set(copies)
  foreach(each ${triple} ${ARGN})
    set(folder ${DEADBYTE_LIB_DIR}/${each})
    deadbyte_write_arguments(${folder}
      COMPILE --target=${each} -idirafter${DEADBYTE_PICOLIBC_INCLUDE}
      LINK -L<CFGDIR>
        -Wl,${wrapped},-z,noexecstack,--whole-archive,-ldeadbyte,--no-whole-archive)
    list(APPEND archives ${folder}/libdeadbyte.a)
    list(APPEND copies COMMAND ${LLVM_TOOLS_BINARY_DIR}/llvm-ar rcs
      ${folder}/libdeadbyte.a ${name}.o)
  endforeach()
  add_custom_command(OUTPUT ${archives}
    COMMAND ${LLVM_TOOLS_BINARY_DIR}/llvm-link ${objects} -o ${name}.bc
    COMMAND ${LLVM_TOOLS_BINARY_DIR}/opt ${name}.bc -o ${name}-optimised.bc
      -internalize-public-api-list=${visible}
      "-passes=internalize,default<Oz>,default<Oz>,mergefunc"
      -inline-threshold=20 -enable-pre=false -enable-load-pre=false
      -jump-threading-threshold=0 -bonus-inst-threshold=0 -replexitval=never
    # On its own, since the plugin would instrument in a default pipeline.
    COMMAND ${LLVM_TOOLS_BINARY_DIR}/opt ${name}-optimised.bc -o ${name}-small.bc
      -load-pass-plugin=$<TARGET_FILE:deadbyte-passes> -passes=deadbyte-shrink
    COMMAND ${LLVM_TOOLS_BINARY_DIR}/llc ${name}-small.bc -o ${name}.o
      -filetype=obj -function-sections -data-sections -machine-outliner-reruns=2
      -enable-ipra -disable-machine-licm -enable-shrink-wrap=false -disable-lsr
      -arm-promote-constant -arm-promote-constant-max-total=512
      -disable-block-placement -disable-machine-sink
      -disable-constant-hoisting -tail-merge-size=2
      -global-merge-group-by-use=false
      -phi-elim-split-all-critical-edges
    ${copies}
    DEPENDS ${objects} ${name}-own ${name}-shared deadbyte-passes
    COMMAND_EXPAND_LISTS VERBATIM)
  add_custom_target(${name} DEPENDS ${archives})
  add_dependencies(deadbyte-firmware ${name})
endfunction()

deadbyte_add_firmware_runtime(thumbv6m-none-eabi thumbv8m.base-none-eabi)
deadbyte_add_firmware_runtime(thumbv7m-none-eabi thumbv7em-none-eabi
  thumbv8m.main-none-eabi)
deadbyte_add_firmware_runtime(thumbv7em-none-eabihf thumbv8m.main-none-eabihf)
# clang-tidy sees these files once, and the shared ones with the main runtime.
set_target_properties(deadbyte-runtime-thumbv7m-none-eabi-own PROPERTIES
  EXPORT_COMPILE_COMMANDS ON)
