set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${DEADBYTE_LIB_DIR})
set(CMAKE_SHARED_MODULE_PREFIX "")
add_compile_options(-fvisibility-inlines-hidden -ffunction-sections)
add_link_options(LINKER:-z,defs)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp ../common/*.cpp)
list(FILTER sources EXCLUDE REGEX /loader/Loader.cpp$)
find_library(DEADBYTE_CLANG_LIBRARY clang-cpp REQUIRED
  PATHS ${LLVM_LIBRARY_DIRS} NO_DEFAULT_PATH)
add_library(deadbyte-passes MODULE ${sources})
target_link_libraries(deadbyte-passes PRIVATE
  deadbyte-llvm-headers ${DEADBYTE_CLANG_LIBRARY} LLVM)
deadbyte_precompile(deadbyte-passes clang/AST/ASTContext.h clang/AST/Attr.h
  clang/AST/ExprCXX.h clang/Lex/Preprocessor.h llvm/Analysis/LoopInfo.h
  llvm/IR/IRBuilder.h llvm/IR/IntrinsicInst.h llvm/IR/Module.h
  llvm/IR/PassManager.h)

add_library(deadbyte-plugin MODULE loader/Loader.cpp)
target_link_libraries(deadbyte-plugin PRIVATE deadbyte-llvm-headers)
target_compile_definitions(deadbyte-plugin PRIVATE
  LLVM_DISABLE_ABI_BREAKING_CHECKS_ENFORCING)
set_target_properties(deadbyte-plugin PROPERTIES OUTPUT_NAME deadbyte)
add_dependencies(deadbyte-plugin deadbyte-passes)
