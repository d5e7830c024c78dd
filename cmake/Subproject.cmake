# Gives a project that includes this one, through FetchContent say, the same
# targets and functions as find_package(Deadbyte).
include(${DEADBYTE_PACKAGE_DIR}/DeadbyteTargets.cmake)

# Without a custom target between them, Ninja would start to compile the user's
# files before the plugin is linked.
add_custom_target(deadbyte-parts)
add_dependencies(deadbyte-parts deadbyte deadbyte-plugin deadbyte-preload
  deadbyte-runtime deadbyte-runtime-static)
add_dependencies(Deadbyte::Deadbyte deadbyte-parts)
