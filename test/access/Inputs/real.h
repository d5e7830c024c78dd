#define CASE static
#define USE(Value)                                                             \
  ({                                                                           \
    u64 Words[4] = {0};                                                        \
    memcpy(Words, (void *)&Value, sizeof Value);                               \
    Sum += Words[0] + Words[1] + Words[2] + Words[3];                          \
  })
#define READ(T, At) ({ T Value = *(T *)(At); USE(Value); })
#define WRITE(T, At) ({ T Value; memset((void *)&Value, 7, sizeof Value); *(T *)(At) = Value; })
#define READ_UNALIGNED(T, At) ({ T Value; memcpy(&Value, At, sizeof Value); USE(Value); })
#define WRITE_UNALIGNED(T, At) ({ T Value; memset(&Value, n, sizeof Value); memcpy(At, &Value, sizeof Value); })
#define ATOMIC_LOAD(T, At) Sum += __atomic_load_n(At, __ATOMIC_ACQUIRE)
#define ATOMIC_ADD(T, At) __atomic_fetch_add(At, 1, __ATOMIC_RELAXED)
#define ATOMIC_SWAP(T, At) __sync_bool_compare_and_swap(At, 1, 2)
#define COPY_FROM(At, Size) memcpy(Scratch, At, Size)
#define COPY_TO(At, Size) memmove(At, Flags, Size)
#define FILL(At, Size) memset(At, 1, Size)
#define COMPARE(At, Size) Sum += !memcmp(At, Flags, Size)
#define FREE() freeBlock()
