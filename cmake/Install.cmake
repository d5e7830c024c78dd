# What `cmake --install` copies, and the .deb and tarball that cpack makes.
install(DIRECTORY
  ${PROJECT_BINARY_DIR}/bin ${PROJECT_BINARY_DIR}/include
  ${PROJECT_BINARY_DIR}/lib ${PROJECT_BINARY_DIR}/share
  DESTINATION . USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE)
file(GLOB pages CONFIGURE_DEPENDS *.md)
install(FILES ${pages} DESTINATION share/doc/deadbyte)
install(FILES LICENSE DESTINATION share/doc/deadbyte RENAME copyright)
install(DIRECTORY docs examples DESTINATION share/doc/deadbyte)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_NAME deadbyte)
set(CPACK_PACKAGE_FILE_NAME
  deadbyte-${PROJECT_VERSION}-llvm${LLVM_VERSION_MAJOR}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The deadbyte developers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY
  "finds heap and reference-count bugs in C and C++")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "A Clang plugin and a small runtime that check malloc, custom allocators\n"
  "and reference counts, and name the line at fault.")
list(JOIN CPACK_DEBIAN_PACKAGE_DESCRIPTION "" CPACK_DEBIAN_PACKAGE_DESCRIPTION)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_DEPENDS
  "clang-${LLVM_VERSION_MAJOR}, libc6 (>= 2.36), libstdc++6, libzstd1, zlib1g")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "gdb, lld-${LLVM_VERSION_MAJOR}")
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
