// What the GObject and Jansson presets add to a report.
// REQUIRES: libglib2.0-dev, libjansson-dev, pkgconf, native
// RUN: pkg-config --cflags --libs gobject-2.0 jansson > %t.flags
// RUN: %deadbyte_cc -O1 -fplugin-arg-deadbyte-rules=glib \
// RUN:   -fplugin-arg-deadbyte-rules=jansson %s @%t.flags -o %t
// DEFINE: %{name} =
// DEFINE: %{check} = %t %{name} 2>&1 | count 0 && \
// DEFINE:   not %t %{name} bug 2>&1 | FileCheck %s --check-prefix=%{name}
#include "Inputs/cases.h"
#include <glib-object.h>
#include <jansson.h>

// REDEFINE: %{name} = TYPE
// RUN: %{check}
// TYPE: references (GObject Page): 2 taken, 1 dropped
typedef GObject Page;
typedef GObjectClass PageClass;
G_DEFINE_TYPE(Page, page, G_TYPE_OBJECT)
static void page_class_init(PageClass *class) {}
static void page_init(Page *page) {}

APART void make(GType type, int leaks) {
  GObject *made = g_object_new(type, NULL);
  if (leaks)
    g_object_ref(made);
  g_object_unref(made);
}

// The release that is one too many is called by the library.
// REDEFINE: %{name} = CALLBACK
// RUN: %{check}
// CALLBACK: -1 g_object_unref libraries.c:[[#@LINE+6]] in callback, one too many
APART void callback(void) {
  GPtrArray *all = g_ptr_array_new_with_free_func(g_object_unref);
  GObject *made = g_object_new(G_TYPE_OBJECT, NULL);
  g_ptr_array_add(all, bug ? made : g_object_ref(made));
  g_object_unref(made);
  g_ptr_array_free(all, TRUE);
}

// REDEFINE: %{name} = BORROWED
// RUN: %{check}
// BORROWED: suspect: borrowed drops a reference that it only borrowed from json_object_get, at libraries.c:[[#@LINE+5]]
APART void borrowed(void) {
  json_t *whole = json_pack("{s:s}", "name", "text");
  json_t *name = json_object_get(whole, "name");
  if (bug)
    json_decref(name);
  json_decref(whole);
}

// REDEFINE: %{name} = RING
// RUN: %{check}
// RING-DAG: since ring libraries.c:[[#@LINE+4]]
// RING-DAG: since ring libraries.c:[[#@LINE+5]]
APART void ring(void) {
  json_t *a = json_array(), *b = json_array();
  json_array_append(a, b);
  if (bug)
    json_array_append(b, a);
  json_decref(a);
  json_decref(b);
}

// REDEFINE: %{name} = BOX
// RUN: %{check}
// BOX: deadbyte: release-after-free
// BOX: suspect: borrow_box drops a reference that it never took
APART void borrow_box(int *box) {
  if (bug)
    g_rc_box_release(box);
}
APART void box(void) {
  int *box = g_rc_box_new0(int);
  g_rc_box_release(g_rc_box_acquire(box));
  borrow_box(box);
  g_rc_box_release(box);
}

int main(int argc, char **argv) {
  CASE(BOX) box();
  CASE(TYPE) make(G_TYPE_OBJECT, 0), make(page_get_type(), bug);
  CASE(CALLBACK) callback();
  CASE(BORROWED) borrowed();
  CASE(RING) ring();
}
