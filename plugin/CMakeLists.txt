file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
if(NOT sources)
  return()
endif()
add_library(deadbyte-plugin MODULE ${sources})
target_link_libraries(deadbyte-plugin PRIVATE deadbyte-llvm-headers)
target_compile_options(deadbyte-plugin PRIVATE -fvisibility-inlines-hidden)
set_target_properties(deadbyte-plugin PROPERTIES
  PREFIX "" OUTPUT_NAME deadbyte LIBRARY_OUTPUT_DIRECTORY ${DEADBYTE_LIB_DIR})
