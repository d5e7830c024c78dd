# GObject, and GLib's own counted types, whose counts are private. The runtime
# has GLib allocate them with malloc.
refs:
  - name: GObject
    runtime: glib
    count: _GObject.ref_count
    retain:  [{function: g_object_ref, object: $0}]
    release: [{function: g_object_unref, object: $0}]
    returns:
      - {function: "g_*_new*", reference: new}
      - {function: g_list_model_get_item, reference: new}
      - {function: g_list_model_get_object, reference: new}
      - {function: g_object_new, reference: new}
      - {function: g_weak_ref_get, reference: new}

  - name: glib
    retain:
      - {function: g_array_ref, object: $0}
      - {function: g_async_queue_ref, object: $0}
      - {function: g_atomic_rc_box_acquire, object: $0}
      - {function: g_byte_array_ref, object: $0}
      - {function: g_bytes_ref, object: $0}
      - {function: g_closure_ref, object: $0}
      - {function: g_date_time_ref, object: $0}
      - {function: g_hash_table_ref, object: $0}
      - {function: g_io_channel_ref, object: $0}
      - {function: g_key_file_ref, object: $0}
      - {function: g_main_context_ref, object: $0}
      - {function: g_main_loop_ref, object: $0}
      - {function: g_mapped_file_ref, object: $0}
      - {function: g_match_info_ref, object: $0}
      - {function: g_param_spec_ref, object: $0}
      - {function: g_ptr_array_ref, object: $0}
      - {function: g_rc_box_acquire, object: $0}
      - {function: g_ref_string_acquire, object: $0}
      - {function: g_regex_ref, object: $0}
      - {function: g_source_ref, object: $0}
      - {function: g_time_zone_ref, object: $0}
      - {function: g_tree_ref, object: $0}
      - {function: g_uri_ref, object: $0}
      - {function: g_variant_builder_ref, object: $0}
      - {function: g_variant_dict_ref, object: $0}
      - {function: g_variant_ref, object: $0}
    release:
      - {function: g_array_unref, object: $0}
      - {function: g_async_queue_unref, object: $0}
      - {function: g_atomic_rc_box_release, object: $0}
      - {function: g_atomic_rc_box_release_full, object: $0}
      - {function: g_byte_array_unref, object: $0}
      - {function: g_bytes_unref, object: $0}
      - {function: g_closure_unref, object: $0}
      - {function: g_date_time_unref, object: $0}
      - {function: g_hash_table_unref, object: $0}
      - {function: g_io_channel_unref, object: $0}
      - {function: g_key_file_unref, object: $0}
      - {function: g_main_context_unref, object: $0}
      - {function: g_main_loop_unref, object: $0}
      - {function: g_mapped_file_unref, object: $0}
      - {function: g_match_info_unref, object: $0}
      - {function: g_param_spec_unref, object: $0}
      - {function: g_ptr_array_unref, object: $0}
      - {function: g_rc_box_release, object: $0}
      - {function: g_rc_box_release_full, object: $0}
      - {function: g_ref_string_release, object: $0}
      - {function: g_regex_unref, object: $0}
      - {function: g_source_unref, object: $0}
      - {function: g_time_zone_unref, object: $0}
      - {function: g_tree_unref, object: $0}
      - {function: g_uri_unref, object: $0}
      - {function: g_variant_builder_unref, object: $0}
      - {function: g_variant_dict_unref, object: $0}
      - {function: g_variant_unref, object: $0}
