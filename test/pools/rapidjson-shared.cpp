// Since 1.1.0, copies of RapidJSON's allocator share one pool, which ends with the
// last of them. This class has that shape.
// RUN: %deadbyte_cxx -O1 -fplugin-arg-deadbyte-rules=rapidjson %s -o %t
// RUN: %python %S/../heap/Inputs/each_case.py %s %run %t
#include "../heap/Inputs/cases.h"
#include <utility>

class MemoryPoolAllocator {
public:
  MemoryPoolAllocator() : shared_(new Shared{1, 0, {}}) {}
  MemoryPoolAllocator(const MemoryPoolAllocator &Other) : shared_(Other.shared_) { ++shared_->refcount; }
  MemoryPoolAllocator(MemoryPoolAllocator &&Other) : shared_(std::exchange(Other.shared_, nullptr)) {}
  ~MemoryPoolAllocator() {
    if (shared_ && --shared_->refcount == 0)
      delete shared_;
  }
  void *Malloc(size_t Size) { return shared_->Bytes + std::exchange(shared_->Used, shared_->Used + Size); }
  void *Realloc(void *Old, size_t OldSize, size_t Size) { return memcpy(Malloc(Size), Old, OldSize); }
  void Clear() { shared_->Used = 0; }

private:
  struct Shared {
    size_t refcount, Used;
    char Bytes[256];
  } *shared_;
};

static void touch(void *Block) { *static_cast<volatile char *>(Block) = 1; }

// CASE: copied 8
// copied: deadbyte: use-after-free: {{.*}} 16-byte block of rapidjson
// copied: by destroy
CASE(copied) {
  auto *Pool = new MemoryPoolAllocator;
  void *Block = MemoryPoolAllocator(*Pool).Malloc(Size);
  touch(Block);
  Block = MemoryPoolAllocator(*Pool).Realloc(Block, Size, 2 * Size);
  touch(Block);
  delete Pool;
  if (Bug)
    touch(Block);
}

// CASE: moved 8
// moved: deadbyte: use-after-free: {{.*}} 8-byte block of rapidjson
// moved: by reset
CASE(moved) {
  auto *First = new MemoryPoolAllocator;
  void *Block = First->Malloc(Size);
  MemoryPoolAllocator Second(std::move(*First));
  delete First;
  if (Bug)
    Second.Clear();
  touch(Block);
}
