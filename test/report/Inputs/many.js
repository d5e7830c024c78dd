const all = (selector) => [...document.querySelectorAll(selector)];
const shown = () => all(".finding").filter((each) => each.checkVisibility());
const type = (text) => {
  all("input")[0].value = text;
  all("input")[0].dispatchEvent(new Event("input"));
};

log("title:", document.title);
log("background:", getComputedStyle(document.body).backgroundColor);
log("fetches:", all("[src], link, a:not([href^='#'])").length);
log("findings:", shown().length, "open:", all(".finding[open]").length);
log("note:", all("[data-kind=note] > summary")[0].textContent);
type("NUMBER 99 bytes");
log("typed:", shown().length, "|", all("output")[0].value);
type("");
all("button[value=overflow]")[0].click();
log("overflows:", shown().length);
all("button[value=overflow]")[0].click();
log("again:", shown().length);
log("too wide:", document.documentElement.scrollWidth > innerWidth);
