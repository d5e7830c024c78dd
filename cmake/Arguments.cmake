# The compiler arguments that turn deadbyte on. Each target's folder gets them
# as three files in clang's config syntax: compile.args and link.args, which the
# wrappers and `deadbyte flags` read, and deadbyte.cfg, for --config.

# <LIBDIR> is lib/deadbyte, and <CFGDIR> the target's own folder. -idirafter,
# unlike -isystem, keeps the search order intact when the prefix is /usr.
set(DEADBYTE_COMPILE_ARGS
  -fplugin=<LIBDIR>/deadbyte.so
  -fpass-plugin=<LIBDIR>/deadbyte.so
  -D__DEADBYTE__
  -idirafter<LIBDIR>/../../include)

# One -Wl argument, because build systems reorder and merge separate ones.
set(DEADBYTE_LINK_ARGS
  -L<CFGDIR>
  -Wl,--build-id,--push-state,--no-as-needed,-ldeadbyte-link,--pop-state)

function(deadbyte_write_lines file)
  list(JOIN ARGN "\n" lines)
  file(CONFIGURE OUTPUT ${file} CONTENT "${lines}\n" @ONLY)
endfunction()

# deadbyte_write_arguments(FOLDER [COMPILE more...] LINK all...)
function(deadbyte_write_arguments folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "COMPILE;LINK")
  set(compile ${DEADBYTE_COMPILE_ARGS} ${arg_COMPILE})
  if(folder STREQUAL DEADBYTE_LIB_DIR)
    list(TRANSFORM compile REPLACE <LIBDIR> <CFGDIR>)
  else()
    list(TRANSFORM compile REPLACE <LIBDIR> <CFGDIR>/..)
  endif()
  deadbyte_write_lines(${folder}/compile.args ${compile})
  deadbyte_write_lines(${folder}/link.args ${arg_LINK})

  # A linker input in a config file makes `cc -v` link, unless it follows `$`.
  if(LLVM_VERSION_MAJOR GREATER 19)
    list(TRANSFORM arg_LINK PREPEND $ REGEX "^-(l|Wl,)")
    # An older clang stops at these, calling each a missing file. This one
    # makes its complaint say what is wrong.
    list(APPEND arg_LINK $-L/deadbyte-needs-clang-${LLVM_VERSION_MAJOR})
  endif()
  deadbyte_write_lines(${folder}/deadbyte.cfg ${compile} ${arg_LINK})
endfunction()
