set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${DEADBYTE_LIB_DIR})
set(CMAKE_SHARED_MODULE_PREFIX "")
add_compile_options(-fvisibility-inlines-hidden -ffunction-sections)
add_link_options(LINKER:-z,defs)

file(GLOB_RECURSE frontend CONFIGURE_DEPENDS
  ClangAction.cpp CompilerCache.cpp frontend/*.cpp)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp ../common/*.cpp)
list(FILTER sources EXCLUDE REGEX /loader/Loader.cpp$)
list(REMOVE_ITEM sources ${frontend})

add_library(deadbyte-pass-objects OBJECT ${sources})
set_target_properties(deadbyte-pass-objects PROPERTIES
  POSITION_INDEPENDENT_CODE ON)
target_link_libraries(deadbyte-pass-objects PUBLIC deadbyte-llvm-headers LLVM)
deadbyte_precompile(deadbyte-pass-objects llvm/Analysis/LoopInfo.h
  llvm/IR/IRBuilder.h llvm/IR/IntrinsicInst.h llvm/IR/Module.h
  llvm/IR/PassManager.h)

# The whole plugin, for clang.
find_library(DEADBYTE_CLANG_LIBRARY clang-cpp REQUIRED
  PATHS ${LLVM_LIBRARY_DIRS} NO_DEFAULT_PATH)
add_library(deadbyte-clang MODULE ${frontend})
target_link_libraries(deadbyte-clang PRIVATE
  deadbyte-pass-objects ${DEADBYTE_CLANG_LIBRARY})
deadbyte_precompile(deadbyte-clang clang/AST/ASTContext.h clang/AST/Attr.h
  clang/AST/ExprCXX.h clang/Lex/Preprocessor.h)

# The passes alone, for opt: Clang's library defines options that opt has too.
add_library(deadbyte-passes MODULE)
target_link_libraries(deadbyte-passes PRIVATE deadbyte-pass-objects)

add_library(deadbyte-plugin MODULE loader/Loader.cpp)
target_link_libraries(deadbyte-plugin PRIVATE deadbyte-llvm-headers)
target_compile_definitions(deadbyte-plugin PRIVATE
  LLVM_DISABLE_ABI_BREAKING_CHECKS_ENFORCING)
# Meson takes any argument that ends in .so for a library.
set_target_properties(deadbyte-plugin PROPERTIES
  OUTPUT_NAME deadbyte SUFFIX .plugin)
add_dependencies(deadbyte-plugin deadbyte-clang deadbyte-passes)
