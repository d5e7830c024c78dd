// A wildcard does not catch functions that make other things, even in a file
// that has never heard of the counted type.
// REQUIRES: libglib2.0-dev, pkgconf, native
// RUN: pkg-config --cflags --libs gobject-2.0 > %t.flags
// DEFINE: %{build} = %deadbyte_cc -fplugin-arg-deadbyte-rules=glib -Rpass=deadbyte %s @%t.flags -o %t
// RUN: %{build} 2>&1 | FileCheck %s --implicit-check-not=GObject
// RUN: %t 2>&1 | count 0
// RUN: %{build} -DOBJECTS 2>&1 | FileCheck %s --check-prefixes=CHECK,OBJECTS --implicit-check-not=GObject
// RUN: %t 2>&1 | count 0
// CHECK: remark: call to 'g_array_unref' hooked
// OBJECTS: remark: {{.*}}'g_thing_new' hooked {{.*}}GObject
#include <glib.h>

#ifdef OBJECTS
#include <glib-object.h>
typedef struct {
  GInitiallyUnowned parent;
} Thing;
Thing *g_thing_new(void);
#endif

int main(void) {
  g_string_free(g_string_new(NULL), TRUE);
  g_queue_free(g_queue_new());
  g_error_free(g_error_new_literal(G_FILE_ERROR, 0, "text"));
  g_array_unref(g_array_new(FALSE, FALSE, 1));
}

#ifdef OBJECTS
Thing *g_thing_new(void) { return NULL; }
#endif
