# Picks the newest supported LLVM that is installed, unless LLVM_DIR names one,
# and the compiler that goes with it. Runs before project().
set(DEADBYTE_LLVM_VERSIONS 22 19)

# A project that includes this one has chosen its compiler already.
string(REGEX MATCH "^[0-9]+" chosen
  "${CMAKE_C_COMPILER_VERSION}${CMAKE_CXX_COMPILER_VERSION}")
if(NOT chosen IN_LIST DEADBYTE_LLVM_VERSIONS)
  set(chosen)
endif()

foreach(version ${chosen} ${DEADBYTE_LLVM_VERSIONS})
  set(folder /usr/lib/llvm-${version}/lib/cmake/llvm)
  if(NOT LLVM_DIR AND EXISTS ${folder})
    set(LLVM_DIR ${folder} CACHE PATH "The folder that holds LLVMConfig.cmake")
  endif()
endforeach()
if(NOT LLVM_DIR)
  message(FATAL_ERROR "deadbyte found no supported LLVM. Install it with "
    "`./dev build`, or give the folder of LLVMConfig.cmake as -DLLVM_DIR.")
endif()

file(REAL_PATH ${LLVM_DIR} folder)
get_filename_component(DEADBYTE_LLVM_PREFIX ${folder}/../../.. ABSOLUTE)
if(NOT CMAKE_C_COMPILER)
  set(CMAKE_C_COMPILER ${DEADBYTE_LLVM_PREFIX}/bin/clang)
endif()
if(NOT CMAKE_CXX_COMPILER)
  set(CMAKE_CXX_COMPILER ${DEADBYTE_LLVM_PREFIX}/bin/clang++)
endif()
