file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
if(NOT sources)
  return()
endif()
