# The compiler arguments that turn deadbyte on. Each target's folder gets them
# as three files in clang's config syntax: compile.args and link.args, which the
# wrappers and `deadbyte flags` read, and deadbyte.cfg, for --config.

# <LIBDIR> is lib/deadbyte, and <CFGDIR> the target's own folder. The headers
# have a copy there, since the prefix's include/ may hold anybody's.
set(DEADBYTE_COMPILE_ARGS
  -fplugin=<LIBDIR>/deadbyte.plugin
  -fpass-plugin=<LIBDIR>/deadbyte.plugin
  -D__DEADBYTE__
  -isystem<LIBDIR>/include)

# libFuzzer would otherwise bind these to the UBSan runtime that comes with it.
string(JOIN , wraps --wrap=__sanitizer_set_death_callback
  --wrap=__sanitizer_install_malloc_and_free_hooks)

# One -Wl argument, because build systems reorder and merge separate ones.
set(DEADBYTE_LINK_ARGS
  -L<CFGDIR>
  -Wl,--build-id,${wraps},--push-state,--no-as-needed,-ldeadbyte-link,--pop-state)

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

  # With a linker input in the config file, `cc -v` and precompiling a header
  # would link. The value of -u is no input, yet the linker expands an @file
  # there: its first word is the symbol, and the others are arguments.
  set(inputs ${arg_LINK})
  list(FILTER inputs INCLUDE REGEX "^-(l|Wl,)")
  list(FILTER arg_LINK EXCLUDE REGEX "^-(l|Wl,)")
  string(REGEX REPLACE "(-Wl)?," ";" inputs "${inputs}")
  list(FILTER inputs INCLUDE REGEX .)
  deadbyte_write_lines(${folder}/linker.args __deadbyte_malloc ${inputs})
  deadbyte_write_lines(${folder}/deadbyte.cfg
    ${compile} ${arg_LINK} -u@<CFGDIR>/linker.args)
endfunction()
