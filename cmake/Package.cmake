# Writes the files through which CMake and pkg-config find deadbyte. They name
# everything relative to themselves, so an installed copy can be moved.
include(CMakePackageConfigHelpers)

set(DEADBYTE_PACKAGE_DIR ${PROJECT_BINARY_DIR}/lib/cmake/Deadbyte)
deadbyte_ship(cmake/package *.cmake lib/cmake/Deadbyte)
configure_file(cmake/package/DeadbyteConfig.cmake.in
  ${DEADBYTE_PACKAGE_DIR}/DeadbyteConfig.cmake @ONLY)
write_basic_package_version_file(
  ${DEADBYTE_PACKAGE_DIR}/DeadbyteConfigVersion.cmake
  COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)

list(JOIN DEADBYTE_COMPILE_ARGS " " cflags)
list(JOIN DEADBYTE_LINK_ARGS " " libs)
string(REPLACE <LIBDIR> "\${pkglibdir}" cflags "${cflags}")
# Meson drops a -L that no -l needs, and keeps its long form.
string(REPLACE <CFGDIR> "\${pkglibdir} --library-directory=\${pkglibdir}"
  libs "${libs}")
configure_file(cmake/package/deadbyte.pc.in lib/pkgconfig/deadbyte.pc @ONLY)

configure_file(docs/deadbyte.1 share/man/man1/deadbyte.1 COPYONLY)
foreach(wrapper cc c++)
  deadbyte_write_lines(${PROJECT_BINARY_DIR}/share/man/man1/deadbyte-${wrapper}.1
    ".so man1/deadbyte.1")
endforeach()
