cmake_minimum_required(VERSION 3.25)
project(User C)

if(URL)
  # Settings like these are for the user's code, and must not reach deadbyte's.
  add_compile_options(-DUSERS_OWN_FLAG)
  string(APPEND CMAKE_CXX_FLAGS " -DUSERS_OWN_FLAG")
  include(FetchContent)
  FetchContent_Declare(Deadbyte GIT_REPOSITORY ${URL} GIT_TAG main)
  FetchContent_MakeAvailable(Deadbyte)
else()
  find_package(Deadbyte 0.1 REQUIRED)
endif()

add_library(peek STATIC peek.c)
target_link_libraries(peek PRIVATE Deadbyte::Deadbyte)
add_executable(app app.c)
target_link_libraries(app PRIVATE peek)

add_executable(counted counted.c)
target_link_libraries(counted PRIVATE Deadbyte::Deadbyte)
deadbyte_add_rules(counted counted.yaml glib)

enable_testing()
deadbyte_add_test(NAME clean POLICY policy.yaml COMMAND app)
deadbyte_add_test(NAME swallowed COMMAND sh -c "./app stale; true")
