# Parsing LLVM's headers is most of the time that compiling and clang-tidy take,
# so they are precompiled. A compiler cache could not share the result.
function(deadbyte_precompile target)
  if(NOT CMAKE_CXX_COMPILER_LAUNCHER)
    set(headers map set llvm/ADT/StringExtras.h llvm/ADT/StringMap.h
      llvm/Support/Error.h llvm/Support/FileSystem.h llvm/Support/Path.h
      llvm/Support/raw_ostream.h ${ARGN})
    list(TRANSFORM headers REPLACE ".+" "<\\0>")
    target_precompile_headers(${target} PRIVATE ${headers})
    # An upgrade can give a header a new date that Ninja takes for an old one.
    target_compile_options(${target} PRIVATE -fpch-validate-input-files-content)
  endif()
endfunction()
