# The compiler arguments that turn deadbyte on. Each target's folder gets them
# as three files in clang's config syntax: compile.args and link.args, which the
# wrappers and `deadbyte flags` read, and deadbyte.cfg, for --config.

# <LIBDIR> is lib/deadbyte, and <CFGDIR> the target's own folder. The headers
# have a copy there, since the prefix's include/ may hold anybody's.
set(DEADBYTE_COMPILE_ARGS
  -fplugin=<LIBDIR>/deadbyte.so
  -fpass-plugin=<LIBDIR>/deadbyte.so
  -D__DEADBYTE__
  -isystem<LIBDIR>/include)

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

  # A bare linker input in a config file makes `cc -v` link.
  set(input "^-(l|Wl,)")
  if(LLVM_VERSION_MAJOR GREATER 19)
    list(TRANSFORM arg_LINK PREPEND $ REGEX ${input})
    # An older clang stops at these, calling each a missing file. This one
    # makes its complaint say what is wrong.
    list(APPEND arg_LINK $-L/deadbyte-needs-clang-${LLVM_VERSION_MAJOR})
  else()
    # 19 has no `$`. The value of -u is no input, and the linker expands it.
    set(inputs ${arg_LINK})
    list(FILTER inputs INCLUDE REGEX ${input})
    list(FILTER arg_LINK EXCLUDE REGEX ${input})
    string(REGEX REPLACE "(-Wl)?," ";" inputs "${inputs}")
    deadbyte_write_lines(${folder}/linker.args __deadbyte_malloc ${inputs})
    list(APPEND arg_LINK -u@<CFGDIR>/linker.args)
  endif()
  deadbyte_write_lines(${folder}/deadbyte.cfg ${compile} ${arg_LINK})
endfunction()
