# Sets `problem` to a message if an enabled language is not compiled by that
# major version of clang, or else to nothing.
function(deadbyte_check_compiler major clang problem)
  set(${problem} "" PARENT_SCOPE)
  foreach(language C CXX)
    set(id "${CMAKE_${language}_COMPILER_ID}")
    set(version "${CMAKE_${language}_COMPILER_VERSION}")
    if(CMAKE_${language}_COMPILER_LOADED
        AND NOT "${id} ${version}" MATCHES "^Clang ${major}\\.")
      string(CONCAT text
        "deadbyte needs clang-${major}, but the ${language} compiler is "
        "${id} ${version}. Configure a new build folder with\n"
        "  -DCMAKE_C_COMPILER=${clang} -DCMAKE_CXX_COMPILER=${clang}++")
      set(${problem} "${text}" PARENT_SCOPE)
    endif()
  endforeach()
endfunction()
