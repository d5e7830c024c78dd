// Collects at awkward moments: past the marker's recursion limit, inside
// finalizers that rescue their objects, in a coroutine and while errors are made.
var chain = null, rescued = [];
for (var i = 0; i < 1000; i++) chain = { next: chain, text: "t" + i % 7 };

function doom(i) {
  var a = { chain: chain }, b = { other: a };
  if (i % 3) a.other = b;
  Duktape.fin(a, function (dying) {
    Duktape.gc();
    if (i % 2) rescued.push(dying);
  });
}
for (i = 0; i < 12; i++) {
  doom(i);
  if (i % 4 == 0) Duktape.gc();
}
rescued = [];

Duktape.errCreate = function (error) { Duktape.gc(); return error; };
var thread = new Duktape.Thread(function (first) {
  try { Duktape.Thread.yield([first]); } finally { Duktape.gc(); }
});
Duktape.Thread.resume(thread, {});
try { Duktape.Thread.resume(thread, new Error("stop"), true); } catch (error) {}
try { eval("function ("); } catch (error) {}
print("done");
