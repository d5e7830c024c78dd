// Checks the blocks of a malloc that is not ours. The host may free any of them
// unseen, so nothing that is known of a live block can convict, and it gets no
// pads. But a block that instrumented code frees is ours until we pass it on:
// it is poisoned and held back like any other.
#ifndef DEADBYTE_RUNTIME_ENTRY_HOSTBLOCKS_H
#define DEADBYTE_RUNTIME_ENTRY_HOSTBLOCKS_H

#include "runtime/stack/Stack.h"

namespace deadbyte::host {

/// These stand for a call of Named, which is all that they do unless it is the
/// host's own function.
void *malloc(const Caller &By, void *(*Named)(size_t), size_t Size);
void *calloc(const Caller &By, void *(*Named)(size_t, size_t), size_t Count,
             size_t Size);
void *realloc(const Caller &By, void *(*Named)(void *, size_t), void *Block,
              size_t Size);
void free(const Caller &By, void (*Named)(void *), void *Block);

/// Whether an operator new or delete is known to call only malloc or free.
bool isPlainOperator(uintptr_t Function);
/// Notes the result of such a new, and stands for such a delete.
void *noteNew(const Caller &By, void *Block, size_t Size);
void holdDeleted(const Caller &By, void *Block);

} // namespace deadbyte::host

#endif
