# The build tree is laid out like an installed copy, so the same relative paths
# find the plugin, the runtime and the presets in both.
set(DEADBYTE_BIN_DIR ${PROJECT_BINARY_DIR}/bin)
set(DEADBYTE_LIB_DIR ${PROJECT_BINARY_DIR}/lib/deadbyte)

# Copies the files under the source folder `from` that match a glob into the
# folder `to` of the layout.
function(deadbyte_ship from glob to)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS
    RELATIVE ${PROJECT_SOURCE_DIR}/${from} ${PROJECT_SOURCE_DIR}/${from}/${glob})
  list(FILTER files EXCLUDE REGEX __pycache__)
  foreach(file IN LISTS files)
    configure_file(${PROJECT_SOURCE_DIR}/${from}/${file}
      ${PROJECT_BINARY_DIR}/${to}/${file} COPYONLY)
  endforeach()
endfunction()

deadbyte_ship(include deadbyte*.h include)
deadbyte_ship(include deadbyte*.h lib/deadbyte/include)
deadbyte_ship(presets *.yaml share/deadbyte/presets)
deadbyte_ship(share * share/deadbyte)
