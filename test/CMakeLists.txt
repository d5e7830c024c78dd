configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

# What only tests need is left out of an ordinary build.
add_custom_target(test-programs)
add_test(NAME build-test-programs COMMAND
  ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR} --target test-programs)
set_tests_properties(build-test-programs PROPERTIES FIXTURES_SETUP programs)

function(add_lit_suite name)
  add_test(NAME ${name}
    COMMAND ${DEADBYTE_LIT} -sv ${ARGN} ${CMAKE_CURRENT_BINARY_DIR})
  set_tests_properties(${name} PROPERTIES FIXTURES_REQUIRED programs)
endfunction()

find_program(DEADBYTE_LIT NAMES lit lit.py NO_DEFAULT_PATH
  PATHS ${LLVM_TOOLS_BINARY_DIR} ${DEADBYTE_LLVM_PREFIX}/build/utils/lit)
if(DEADBYTE_LIT)
  add_lit_suite(lit)
  foreach(triple IN LISTS DEADBYTE_CROSS_TARGETS)
    add_lit_suite(lit-${triple} --param target=${triple})
  endforeach()
  add_custom_target(check-deadbyte USES_TERMINAL VERBATIM
    COMMAND ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR}
    COMMAND ${CMAKE_CTEST_COMMAND} --verbose)
else()
  message(STATUS "deadbyte: skipping the tests: lit is not installed")
endif()

# Tests link the tool's code and these parts of the plugin, which need no Clang.
file(GLOB parsers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/plugin/rules/*.cpp)

find_package(GTest QUIET)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS unit/*.cpp)
if(GTest_FOUND)
  add_executable(deadbyte-unittests EXCLUDE_FROM_ALL ${sources} ${parsers})
  target_compile_options(deadbyte-unittests PRIVATE -O0)
  # With libc++ installed, its cxxabi.h lies among LLVM's headers and clashes.
  target_compile_definitions(deadbyte-unittests PRIVATE GTEST_HAS_CXXABI_H_=0)
  target_link_libraries(deadbyte-unittests PRIVATE
    deadbyte-tools GTest::gtest_main)
  deadbyte_precompile(deadbyte-unittests gtest/gtest.h llvm/Support/JSON.h)
  set_target_properties(deadbyte-unittests PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY unit)
  add_dependencies(test-programs deadbyte-unittests)
endif()

option(DEADBYTE_FUZZ "Build the libFuzzer targets in test/fuzz" OFF)
if(DEADBYTE_FUZZ)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize=vptr
    -fno-sanitize-recover=all)
  target_compile_options(deadbyte-tool-objects PUBLIC
    -gline-tables-only -fsanitize=fuzzer-no-link ${sanitizers})
  target_link_options(deadbyte-tool-objects PUBLIC ${sanitizers})
  add_library(fuzz-parsers STATIC ${parsers})
  target_link_libraries(fuzz-parsers PUBLIC deadbyte-tools)
  foreach(name policy records rules)
    add_executable(${name} fuzz/${name}.cpp fuzz/Options.cpp)
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
    target_link_libraries(${name} PRIVATE fuzz-parsers)
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY fuzz)
  endforeach()
  target_sources(records PRIVATE fuzz/JsonMutator.cpp)
endif()
