file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
if(NOT sources)
  return()
endif()
add_library(deadbyte-plugin MODULE ${sources})
target_include_directories(deadbyte-plugin SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
set_target_properties(deadbyte-plugin PROPERTIES
  PREFIX "" OUTPUT_NAME deadbyte LIBRARY_OUTPUT_DIRECTORY ${DEADBYTE_LIB_DIR})
