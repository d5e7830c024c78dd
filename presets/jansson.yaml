# Jansson. Containers take and drop references inside the library.
refs:
  - name: json
    count: json_t.refcount
    immortal: -1
    wrappers: [json_array_append, json_array_insert, json_array_set,
               json_object_iter_set, json_object_set, json_object_set_nocheck,
               json_object_setn, json_object_setn_nocheck]
    retain:  [{function: json_incref, object: $0}]
    release: [{function: json_decref, object: $0}]
    steals:
      - {function: json_array_append_new, object: $1}
      - {function: json_array_insert_new, object: $2}
      - {function: json_array_set_new, object: $2}
      - {function: json_object_set_new, object: $2}
      - {function: json_object_set_new_nocheck, object: $2}
      - {function: json_object_setn_new, object: $3}
      - {function: json_object_setn_new_nocheck, object: $3}
      - {function: json_object_iter_set_new, object: $2}
    returns:
      - {function: json_array_get, reference: borrowed}
      - {function: "json_object_get*", reference: borrowed}
      - {function: json_object_iter_value, reference: borrowed}
      - {function: json_array, reference: new}
      - {function: json_copy, reference: new}
      - {function: json_deep_copy, reference: new}
      - {function: json_integer, reference: new}
      - {function: "json_load*", reference: new}
      - {function: json_object, reference: new}
      - {function: "json_*pack*", reference: new}
      - {function: json_real, reference: new}
      - {function: "json_*sprintf", reference: new}
      - {function: json_string, reference: new}
      - {function: json_string_nocheck, reference: new}
      - {function: "json_stringn*", reference: new}
