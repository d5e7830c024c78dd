// An interpreter: Duktape runs objects, closures, strings, sorting and JSON.
// FLAGS: /usr/share/duktape/duktape.c -isystem/usr/share/duktape -w -lm
#include <duktape.h>
#include <stdio.h>

static const char Script[] =
    "function tree(d) { return d ? {l: tree(d - 1), r: tree(d - 1)} : {}; }"
    "function count(t) { return t.l ? 1 + count(t.l) + count(t.r) : 1; }"
    "function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }"
    "var sum = 0, seed = 1;"
    "for (var round = 0; round < 56; round++) {"
    "  sum += count(tree(13)) + fib(22);"
    "  var words = [], seen = {};"
    "  for (var i = 0; i < 4000; i++) {"
    "    seed = (seed * 16807) % 2147483647;"
    "    words.push('w' + (seed % 3000).toString(36));"
    "  }"
    "  words.sort();"
    "  words.forEach(function (w) { seen[w] = (seen[w] || 0) + 1; });"
    "  sum += Object.keys(JSON.parse(JSON.stringify(seen))).length;"
    "  sum += words.join(' ').replace(/w(\\d+)/g, '<$1>').split('<').length;"
    "}"
    "sum";

int main(void) {
  duk_context *Context = duk_create_heap_default();
  duk_eval_string(Context, Script);
  printf("%.0f\n", duk_get_number(Context, -1));
  duk_destroy_heap(Context);
}
