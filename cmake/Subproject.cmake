# Gives a project that includes this one, through FetchContent say, the same
# targets and functions as find_package(Deadbyte).
include(${DEADBYTE_PACKAGE_DIR}/DeadbyteTargets.cmake)

# Without a custom target between them, Ninja would start to compile the user's
# files before the plugin is linked.
add_custom_target(deadbyte-parts)
foreach(folder plugin runtime tools)
  get_directory_property(parts DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  add_dependencies(deadbyte-parts ${parts})
endforeach()
add_dependencies(Deadbyte::Deadbyte deadbyte-parts)
