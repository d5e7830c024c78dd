// Runs the script named on the command line in Duktape, whose source is linked.
#include <duktape.h>
#include <stdio.h>

/// Only the build that finds the partners has it.
__attribute__((weak)) duk_context *follow_heap(void);

static duk_ret_t print(duk_context *ctx) {
  puts(duk_to_string(ctx, 0));
  return 0;
}

int main(int argc, char **argv) {
  static char text[1 << 16];
  FILE *file = fopen(argv[1], "r");
  fread(text, 1, sizeof text - 1, file);
  fclose(file);
  duk_context *ctx = follow_heap ? follow_heap() : duk_create_heap_default();
  duk_push_c_function(ctx, print, 1);
  duk_put_global_string(ctx, "print");
  int status = duk_peval_string(ctx, text);
  if (status)
    puts(duk_safe_to_string(ctx, -1));
  duk_pop(ctx);
  duk_destroy_heap(ctx);
  return status;
}
