# Picks the newest supported LLVM that is installed, unless LLVM_DIR names one,
# and the compiler that goes with it. Runs before project().
foreach(version 22 19)
  if(NOT LLVM_DIR AND EXISTS /usr/lib/llvm-${version}/lib/cmake/llvm)
    set(LLVM_DIR /usr/lib/llvm-${version}/lib/cmake/llvm CACHE PATH
        "The folder that holds LLVMConfig.cmake")
  endif()
endforeach()
get_filename_component(DEADBYTE_LLVM_PREFIX ${LLVM_DIR}/../../.. ABSOLUTE)
if(NOT CMAKE_CXX_COMPILER)
  set(CMAKE_C_COMPILER ${DEADBYTE_LLVM_PREFIX}/bin/clang)
  set(CMAKE_CXX_COMPILER ${DEADBYTE_LLVM_PREFIX}/bin/clang++)
endif()
