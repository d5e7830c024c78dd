#pragma clang diagnostic ignored "-Wmacro-redefined"

#define CASE static __attribute__((optnone, no_sanitize("address")))
#define READ(T, At) touch(At, sizeof(T))
#define WRITE READ
#define READ_UNALIGNED READ
#define WRITE_UNALIGNED READ
#define ATOMIC_LOAD READ
#define ATOMIC_ADD READ
#define ATOMIC_SWAP READ
#define COPY_FROM touch
#define COPY_TO touch
#define FILL touch
#define COMPARE touch
#define FREE() modelFree()
