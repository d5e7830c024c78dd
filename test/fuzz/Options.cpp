/// LLVM's libraries are built without AddressSanitizer. Their BumpPtrAllocator
/// hands out, still poisoned, what the copy inlined into our code has poisoned.
// NOLINTNEXTLINE(*-reserved-identifier,readability-identifier-naming)
extern "C" const char *__asan_default_options() {
  return "allow_user_poisoning=0";
}
