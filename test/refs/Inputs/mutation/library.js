// A second workload for Duktape, on which the diagnosis was never tuned.
var notes = [];
function Book(title, year) { this.title = title; this.year = year; this.loans = []; }
Book.prototype = {
  get age() { return { years: 2000 - this.year }; },
  set owner(who) { this.keeper = [who]; },
  toString: function () { return this.title + "(" + this.year + ")"; },
  valueOf: function () { return this.year; }
};

function parse(source) {
  var words = source.match(/[()]|[^\s()]+/g), at = 0;
  return (function item() {
    var word = words[at++], list = [];
    if (word !== "(") return word;
    while (words[at] !== ")") list.push(item());
    at++;
    return list;
  })();
}

function depth(tree, most) {
  if (!(tree instanceof Array)) return most;
  return depth(tree[tree.length - 1], most + 1);
}

function renamed(first, second) {
  first = { was: first };
  arguments[1] = [second];
  delete arguments[0];
  return function (extra) { second = [second, extra]; return second; };
}

function lend(book, day) {
  try {
    try {
      if (day % 3 == 0) throw new TypeError("closed on " + day);
      if (day % 3 == 1) return { lent: book };
      book.missing.call();
    } finally {
      book.loans[day % 2] = { day: day };
    }
  } catch (problem) {
    var later = function () { return problem.message; };
    problem = { name: problem.name, message: later() };
    return later;
  }
}

function shelve(day) {
  var shelf = [], byTitle = Object.create(null), i, key;
  for (i = 0; i < 7; i++) byTitle["b" + i] = shelf[i] = new Book("b" + i + day, 1990 - i * day % 5);
  shelf.sort();
  shelf[0].owner = "reader" + day;
  shelf[0].owner = shelf[1].age;
  notes.push(shelf[0] + shelf[1], shelf[2] < shelf[3], shelf[4] == shelf[5], -shelf[6], "" + [shelf[0]]);
  notes.push(typeof lend(shelf.shift(), day), lend(shelf.pop(), day + 1), shelf.indexOf(null));
  shelf.splice(2, 1, [day], { spare: day });
  shelf = shelf.slice(1).concat(shelf.reverse()).filter(Boolean);
  delete shelf[1];
  shelf.length = 3;
  shelf[5000] = shelf[0];
  shelf.length = 2;
  for (key in byTitle) if (key > "b3") delete byTitle[key]; else byTitle[key] = key + day;
  byTitle.b0 += "!";
  byTitle.count = [1];
  byTitle.count++;

  var card = {}, getter = function () { return shelf; };
  Object.defineProperty(card, "on", { value: [day], configurable: true });
  Object.defineProperty(card, "on", { get: getter, set: getter });
  Object.defineProperty(card, "on", { get: function () {}, set: function (x) {} });
  Object.defineProperty(card, "off", { get: getter, set: getter, configurable: true });
  Object.defineProperty(card, "on", { value: "v" + day, writable: true });
  Object.defineProperty(card, "on", { value: {} });
  delete card.off;
  Object.setPrototypeOf(card, shelf[0] || {});
  Object.setPrototypeOf(card, Object.seal({ base: day }));
  notes.push(Object.getOwnPropertyDescriptor(card, "on"), void card, !card, card && day);

  notes.push(depth(parse("(a (b" + day + " (c d)))"), 0), renamed("x" + day, {})([]));
  with (card) { var held = function () { return base; }; notes.push(held(), eval("var fresh = [base]; fresh")); }
  var bound = Book.bind({}, "bound" + day).bind(null);
  notes.push(new bound(day).title, Math.max.apply(null, [day, 1]), Reflect.construct(Book, ["r" + day, 1]).year);

  var raw = new ArrayBuffer(16), view = new DataView(raw, 4), plain = Uint8Array.allocPlain(4);
  view.setInt16(0, day);
  notes.push(new Int32Array(raw).subarray(1, 2)[0], Object(plain).buffer.byteLength, Buffer.concat([new Buffer("n" + day)]).slice(1).length);
  notes.push(Duktape.dec("jx", Duktape.enc("jx", { p: plain, s: ["j" + day] })), CBOR.decode(CBOR.encode([{ c: "c" + day }])));
  var watched = new Proxy(card, { deleteProperty: function (t, k) { return delete t[k]; } });
  watched["w" + day] = [];
  delete watched["w" + day];

  var clerk = new Duktape.Thread(function (request) {
    try { for (;;) request = Duktape.Thread.yield({ done: request }); } catch (stop) { return [stop]; }
  });
  notes.push(Duktape.Thread.resume(clerk, shelf), Duktape.Thread.resume(clerk, "q" + day));
  if (day % 2) notes.push(Duktape.Thread.resume(clerk, { stop: day }, true));

  var slip = { shelf: shelf };
  slip.copy = { of: slip };
  Duktape.fin(slip, function (gone) { notes.push(gone.shelf.length); });
  return new Date(day).toJSON() + Symbol("s" + day).toString();
}

for (var day = 0; day < 4; day++) {
  notes = [notes.length, shelve(day)];
  if (day == 2) Duktape.gc();
}
print(notes[0]);
