# The targets and functions of the Deadbyte package; see docs/building.md.
if(TARGET Deadbyte::Deadbyte)
  return()
endif()
cmake_policy(VERSION 3.16...3.25)

# Sets `result` to the folder of the runtime for the compiler's target.
function(_deadbyte_find_runtime prefix result)
  set(folder "${prefix}/lib/deadbyte")
  set(triple "${CMAKE_C_COMPILER_TARGET}")
  if(NOT triple)
    set(triple "${CMAKE_CXX_COMPILER_TARGET}")
  endif()
  string(REGEX REPLACE "-(unknown|pc)-" "-" triple "${triple}")
  if(triple AND NOT triple STREQUAL "${CMAKE_HOST_SYSTEM_PROCESSOR}-linux-gnu")
    if(NOT EXISTS "${folder}/${triple}/link.args")
      file(GLOB built RELATIVE "${folder}" "${folder}/*-*-*")
      list(JOIN built ", " built)
      message(FATAL_ERROR "deadbyte has no runtime for the target '${triple}'; "
        "besides this machine's, this copy has: ${built}. A target's runtime "
        "is built when its C library is installed: see docs/building.md")
    endif()
    string(APPEND folder "/${triple}")
  endif()
  set(${result} "${folder}" PARENT_SCOPE)
endfunction()

function(_deadbyte_add_targets)
  get_filename_component(prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." REALPATH)
  _deadbyte_find_runtime("${prefix}" folder)
  file(STRINGS "${folder}/compile.args" compile)
  file(STRINGS "${folder}/link.args" link)
  list(TRANSFORM compile REPLACE "<CFGDIR>" "${folder}")
  # As libraries, the arguments also pass through a static library to whatever
  # links it. CMake does not quote those.
  list(TRANSFORM link REPLACE "<CFGDIR>" "\"${folder}\"")

  add_library(Deadbyte::Deadbyte INTERFACE IMPORTED GLOBAL)
  set_target_properties(Deadbyte::Deadbyte PROPERTIES
    INTERFACE_COMPILE_OPTIONS "$<$<COMPILE_LANGUAGE:C,CXX>:${compile}>"
    INTERFACE_LINK_LIBRARIES "${link}")
  add_executable(Deadbyte::Tool IMPORTED GLOBAL)
  set_target_properties(Deadbyte::Tool PROPERTIES
    IMPORTED_LOCATION "${prefix}/bin/deadbyte")
endfunction()
_deadbyte_add_targets()

# deadbyte_add_rules(TARGET [PUBLIC|INTERFACE] PRESET_OR_FILE...)
function(deadbyte_add_rules target)
  set(scope PRIVATE)
  foreach(rules IN LISTS ARGN)
    if(rules MATCHES "^(PUBLIC|PRIVATE|INTERFACE)$")
      set(scope ${rules})
      continue()
    endif()
    if(rules MATCHES "[./]")
      get_filename_component(rules "${rules}" ABSOLUTE)
    endif()
    target_compile_options(${target} ${scope}
      "$<$<COMPILE_LANGUAGE:C,CXX>:-fplugin-arg-deadbyte-rules=${rules}>")
  endforeach()
endfunction()

# deadbyte_add_test(NAME name [POLICY file] COMMAND program arguments...)
function(deadbyte_add_test)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "NAME;POLICY" COMMAND)
  set(policy)
  if(arg_POLICY)
    get_filename_component(policy "${arg_POLICY}" ABSOLUTE)
    list(PREPEND policy --policy)
  endif()
  list(POP_FRONT arg_COMMAND program)
  if(TARGET "${program}")
    set(program $<TARGET_FILE:${program}>)
  endif()
  add_test(NAME "${arg_NAME}"
    COMMAND Deadbyte::Tool run ${policy} -- "${program}" ${arg_COMMAND})
endfunction()
