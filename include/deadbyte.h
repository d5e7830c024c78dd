// The annotations and run-time calls that a program may use. In a build without
// deadbyte they all compile to nothing, so this file can be copied into a
// project and included everywhere.
#ifndef DEADBYTE_H
#define DEADBYTE_H

#ifdef __DEADBYTE__

#ifdef __cplusplus
extern "C" {
#endif
// NOLINTBEGIN(readability-identifier-naming)

/// Checks the pads and the poison of every block now. Returns the number of
/// findings, which can be above 0 only under halt_on_error=0.
int deadbyte_verify_heap(void);
/// Prints what Address points into, and who allocated and freed it.
void deadbyte_describe(const volatile void *Address);

/// Runs the leak check now and returns the number of definitely lost blocks.
unsigned long deadbyte_check_leaks(void);
/// Marks this moment, for deadbyte_report_since.
unsigned long long deadbyte_checkpoint(void);
/// Lists the blocks allocated since Checkpoint that still live, and the
/// reference counts that have drifted. Returns how many there are.
unsigned long deadbyte_report_since(unsigned long long Checkpoint);
/// Takes a block, and all that it holds, out of the leak check.
void deadbyte_ignore_block(const volatile void *Address);

/// Prints who retained and released a counted object.
void deadbyte_print_history(const volatile void *Object);
/// Labels this thread's next retains and releases, with a script and its line
/// for example. A null Name ends that.
void deadbyte_set_context(const char *Name, long Number);

/// Adds to a named counter, on which a census policy can set a minimum.
void deadbyte_count(const char *Name, unsigned long Amount);

// NOLINTEND(readability-identifier-naming)
#ifdef __cplusplus
}
#endif

#define DEADBYTE_ANNOTATE(Role, Text)                                          \
  __attribute__((annotate("deadbyte:" Role ":" Text)))

#else

#define deadbyte_verify_heap() 0
#define deadbyte_describe(Address) ((void)sizeof(Address))
#define deadbyte_check_leaks() 0UL
#define deadbyte_checkpoint() 0ULL
#define deadbyte_report_since(Checkpoint) (0UL * sizeof(Checkpoint))
#define deadbyte_ignore_block(Address) ((void)sizeof(Address))
#define deadbyte_print_history(Object) ((void)sizeof(Object))
#define deadbyte_set_context(Name, Number)                                     \
  ((void)(sizeof(Name) + sizeof(Number)))
#define deadbyte_count(Name, Amount) ((void)(sizeof(Name) + sizeof(Amount)))

#define DEADBYTE_ANNOTATE(Role, Text)

#endif

/// Leaves a function's own loads, stores and libc calls unchecked.
#define DEADBYTE_NO_CHECKS DEADBYTE_ANNOTATE("no_checks", "")

// Each of these says what a function does, as an entry of a rules file would.
// The name of the scheme or the heap comes first, and then key=value pairs:
//
//   DEADBYTE_RETAIN(obj, object=o, count=rc) void hold(struct obj *o);
//   DEADBYTE_ALLOC(slab, size=n, pool=s) void *get(struct slab *s, size_t n);
#define DEADBYTE_RETAIN(...) DEADBYTE_ANNOTATE("retain", #__VA_ARGS__)
#define DEADBYTE_RELEASE(...) DEADBYTE_ANNOTATE("release", #__VA_ARGS__)
#define DEADBYTE_RETURNS(...) DEADBYTE_ANNOTATE("returns", #__VA_ARGS__)
#define DEADBYTE_STEALS(...) DEADBYTE_ANNOTATE("steals", #__VA_ARGS__)
#define DEADBYTE_TEARDOWN(...) DEADBYTE_ANNOTATE("teardown", #__VA_ARGS__)
#define DEADBYTE_COLLECT(...) DEADBYTE_ANNOTATE("collect", #__VA_ARGS__)
#define DEADBYTE_TRAVERSE(...) DEADBYTE_ANNOTATE("traverse", #__VA_ARGS__)
#define DEADBYTE_VISIT(...) DEADBYTE_ANNOTATE("visit", #__VA_ARGS__)
#define DEADBYTE_SWEEP(...) DEADBYTE_ANNOTATE("sweep", #__VA_ARGS__)
#define DEADBYTE_AUDIT(...) DEADBYTE_ANNOTATE("audit", #__VA_ARGS__)
#define DEADBYTE_IGNORE(...) DEADBYTE_ANNOTATE("ignore", #__VA_ARGS__)
#define DEADBYTE_ALLOC(...) DEADBYTE_ANNOTATE("alloc", #__VA_ARGS__)
#define DEADBYTE_FREE(...) DEADBYTE_ANNOTATE("free", #__VA_ARGS__)
#define DEADBYTE_REALLOC(...) DEADBYTE_ANNOTATE("realloc", #__VA_ARGS__)
#define DEADBYTE_SIZE_OF(...) DEADBYTE_ANNOTATE("size_of", #__VA_ARGS__)
#define DEADBYTE_RESET(...) DEADBYTE_ANNOTATE("reset", #__VA_ARGS__)
#define DEADBYTE_MOVE(...) DEADBYTE_ANNOTATE("move", #__VA_ARGS__)
#define DEADBYTE_WALKER(...) DEADBYTE_ANNOTATE("walkers", #__VA_ARGS__)
// These are about a counted object if they have `object=`, or else a pool.
#define DEADBYTE_CREATE(...) DEADBYTE_ANNOTATE("create", #__VA_ARGS__)
#define DEADBYTE_DESTROY(...) DEADBYTE_ANNOTATE("destroy", #__VA_ARGS__)

// These go on a field:  struct cell { DEADBYTE_WATCH(cell) int uses; };
#define DEADBYTE_WATCH(...) DEADBYTE_ANNOTATE("watch", #__VA_ARGS__)
#define DEADBYTE_WEAK_LINK(...) DEADBYTE_ANNOTATE("weak_links", #__VA_ARGS__)

#endif
