# Duktape 2, built from its source. Macros change the counts, which start at 0.
refs:
  - name: duktape
    runtime: duktape
    watch: [duk_heaphdr.h_refcount, duk_heaphdr_string.h_refcount]
    initial: 0
    weak_links: [duk_heaphdr.h_next, duk_heaphdr.h_prev]
    wrappers: ["duk_heaphdr_??cref*", "duk_tval_??cref*"]
    # Its reference pins a string, and is never dropped.
    ignore: [duk_heap_strtable_intern_literal_checked]
    # The collector has dropped all references among the garbage by the time
    # that it sweeps, so what is still counted then has been retained too often.
    teardown:
      - {function: duk__sweep_heap}
      - {function: duk__sweep_stringtable}
    # Later passes of the collector also mark objects that nothing refers to.
    traverse: [{function: duk__mark_roots_heap}]
    visit: [{function: duk__mark_heaphdr, object: h}]
    sweep: [{function: duk__sweep_stringtable}]
    # The objects that live until the end are freed by force.
    audit: [{function: duk__free_run_finalizers}]
