// An allocator with every role, and a counted object from malloc.
// Only main itself may leave out its return value, which nothing here reads.
#pragma clang diagnostic ignored "-Wreturn-type"
#define main useEveryRole
#include "../roles.c"
#undef main
#define main useReferences
#define FIXED
#include "../../../examples/firmware/queue.c"
#undef main
