const all = (selector) => [...document.querySelectorAll(selector)];
const texts = (selector) => all(selector).map((each) => each.textContent);

log("background:", getComputedStyle(document.body).backgroundColor);
log("verdict:", texts("h1"));
log("faulty:", texts("[data-kind=use-after-free] .faulty mark"));
log("suspected:", texts("[data-kind=use-after-free] .suspected mark"));
log("marked:", texts("[data-kind=use-after-free] svg circle.suspect"));
log("balance:", texts("[data-kind=use-after-free] .tree .suspect").join(" > "));
log("objects in the cycle:", all("[data-kind=ref-cycle] svg rect").length);
log("processes:", texts("#processes + .tree :is(summary, div)").join("\n"));
const clipped = all("svg text").filter((text) => {
  const inner = text.getBoundingClientRect();
  const outer = text.ownerSVGElement.getBoundingClientRect();
  return !inner.width || inner.left < outer.left || inner.right > outer.right;
});
log("clipped labels:", clipped.length);
