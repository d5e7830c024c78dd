// REQUIRES: libapr1-dev
// RUN: %deadbyte_cc -O2 -I/usr/include/apr-1.0 -fplugin-arg-deadbyte-rules=apr %s -o %t -lapr-1
// RUN: %python %S/Inputs/expect.py %s any %t
#include "Inputs/cases.h"
#include <apr_general.h>
#include <apr_strings.h>
#include <apr_tables.h>
#include <assert.h>

static apr_pool_t *new_pool(apr_pool_t *parent) {
  apr_pool_t *pool;
  apr_initialize();
  apr_pool_create(&pool, parent);
  return pool;
}

// EXPECT(any) after_clear: use-after-free: read of 1 byte, 0 bytes into a freed 40-byte block of apr
static void after_clear(void) {
  apr_pool_t *pool = new_pool(NULL);
  char *p = apr_pcalloc(pool, 40);
  apr_pool_clear(pool);
  // The library's own blocks reuse the pool's memory.
  char *text = apr_psprintf(pool, "%s %d", apr_pstrdup(pool, "word"), 7);
  *(int *)apr_array_push(apr_array_make(pool, 1, sizeof(int))) = 1;
  sink = *(bug ? p : text);
  apr_pool_destroy(pool);
}

// EXPECT(any) after_parent: use-after-free: write of 1 byte, 0 bytes into a freed 24-byte block of apr
static void after_parent(void) {
  apr_pool_t *parent = new_pool(NULL), *other = new_pool(NULL);
  char *p = apr_palloc(new_pool(new_pool(parent)), 24);
  apr_pool_destroy(bug ? parent : other);
  *p = 1;
}

// EXPECT(any) overflow: overflow: write of 1 byte, 0 bytes after a 10-byte block of apr
static void overflow(void) { ((char *)apr_palloc(new_pool(NULL), 10))[9 + bug] = 1; }

static apr_status_t check_text(void *text) {
  assert(!strcmp(text, "alive"));
  return APR_SUCCESS;
}
static void cleanups(void) {
  apr_pool_t *parent = new_pool(NULL), *child = new_pool(parent);
  apr_pool_cleanup_register(child, strcpy(apr_palloc(parent, 6), "alive"),
                            check_text, apr_pool_cleanup_null);
  apr_pool_clear(parent);
  // The child's address may now be that of a pool with another parent.
  char *p = apr_palloc(new_pool(NULL), 8);
  apr_pool_destroy(parent);
  *p = 1;
}

RUN_CASES(CASE(after_clear), CASE(after_parent), CASE(overflow), CASE(cleanups))
