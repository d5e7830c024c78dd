// Goes through many parts of the language and its library.
var log = [];
function Shape(name) { this.name = name; }
Shape.prototype.describe = function () { return this.name + ":" + this.area(); };
function Square(side) { Shape.call(this, "square" + side); this.side = side; }
Square.prototype = Object.create(Shape.prototype);
Square.prototype.area = function () { return this.side * this.side; };

function counter(label) {
  var state = { count: 0, label: label };
  return function () { state.count++; return state.label + state.count; };
}

function rest() {
  arguments[0] = { replaced: true };
  return Array.prototype.slice.call(arguments, 1);
}

function guarded(value) {
  try {
    if (value % 2) throw new RangeError("odd " + value);
    return { even: value };
  } catch (error) {
    return { message: error.message };
  } finally {
    log.push("finally" + value);
  }
}

function round(n) {
  var shapes = [];
  for (var i = 0; i < 5; i++) shapes.push(new Square(i + n));
  shapes.sort(function (a, b) { return b.side - a.side; });
  log.push(shapes.map(function (s) { return s.describe(); }).join());
  shapes.splice(1, 2, { area: Math.random });
  shapes.reverse();
  shapes.unshift(shapes.pop());
  shapes.length = 1;

  var next = counter("c" + n);
  log.push(next(), next(), rest("a" + n, [n], {}).length, guarded(n));
  var table = { one: [1], two: { deep: "x" + n } };
  for (var key in table) table[key + n] = JSON.stringify(table[key]);
  table.one = "replaced" + n;
  delete table.two;
  Object.defineProperty(table, "lazy", {
    get: function () { return [n]; }, set: function (v) {}, configurable: true });
  table.lazy = table.lazy;
  Object.defineProperty(table, "lazy", { get: function () {}, set: function () {} });
  Object.defineProperty(table, "lazy", { value: { plain: n }, writable: true });
  Object.defineProperty(table, "lazy", { value: { other: n } });
  Object.setPrototypeOf(table, { inherited: n });
  log.push(JSON.parse(JSON.stringify(table), function (k, v) { return v; }));
  log.push(("item " + n + " and more").replace(/(\w+) (\d+)/g, "$2 $1").split(" "));
  with ({ scoped: "w" + n }) log.push(eval("scoped + typeof table"));
  log.push(next.bind({ self: n }, [n]).apply(null, [{}]));

  var bytes = new Uint8Array(new ArrayBuffer(8)).subarray(2);
  bytes[0] = n;
  log.push(Duktape.enc("hex", bytes), new DataView(bytes.buffer).getUint8(2));
  log.push(new Proxy({ target: n }, { get: function (t, k) { return k + t.target; } }).x);

  var thread = new Duktape.Thread(function (first) {
    var second = Duktape.Thread.yield({ got: first });
    return [first, second];
  });
  log.push(Duktape.Thread.resume(thread, "t" + n), Duktape.Thread.resume(thread, {}));

  var a = { name: "a" + n }, b = { other: a };
  a.other = b;
  Duktape.fin({ doomed: n }, function (o) { log.push("fin" + o.doomed); });
  switch ("k" + n % 2) { case "k0": log.push(new Date(0).toISOString()); }
  return (function tail(k, list) { return k ? tail(k - 1, [list]) : list; })(3, []);
}

for (var n = 0; n < 4; n++) {
  log.push(round(n));
  Duktape.gc();
}
print(JSON.stringify(log).length);
