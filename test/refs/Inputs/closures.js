// Closures that share their constants live until the heap is destroyed.
var kept = [];
for (var i = 0; i < 300; i++) {
  var holder = { name: "n" + i, get: function () { return ["constant", holder]; } };
  holder.self = holder;
  if (i % 10 == 0)
    Duktape.fin(holder, function (dying) { if (kept.length < 9) kept.push(dying); });
  if (i % 50 == 0)
    Duktape.gc();
}
print("done");
