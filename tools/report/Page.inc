// The fixed parts of the HTML page.

static constexpr llvm::StringLiteral PageHead = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<style>
:root {
  color-scheme: light dark;
  --page: #fff; --panel: #f5f6f8; --text: #1c2128; --dim: #5b6470;
  --rule: #d3d8de; --bad: #c02430; --good: #17753a; --accent: #1560c4;
  --suspect: #9a5200; --faulty: #fddfe0; --suspected: #fdecc4; --plain: #dfe8f6;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #14171c; --panel: #1d2229; --text: #e2e7ee; --dim: #99a3b0;
    --rule: #37404b; --bad: #ff8a8f; --good: #62d186; --accent: #74b1ff;
    --suspect: #f2b84b; --faulty: #4d252b; --suspected: #47381a;
    --plain: #26354b;
  }
}
[hidden] { display: none !important; }
body {
  max-width: 1180px; margin: 0 auto; padding: 20px 20px 48px;
  background: var(--page); color: var(--text); overflow-wrap: anywhere;
  font: 14px/1.45 system-ui, sans-serif;
}
header {
  padding: 10px 16px; border-left: 5px solid var(--verdict); border-radius: 6px;
  background: var(--panel);
}
header.failed { --verdict: var(--bad); }
header.passed { --verdict: var(--good); }
h1 { font-size: 21px; margin: 0; }
h1 span { color: var(--verdict); }
h2 { font-size: 16px; margin: 18px 0 8px; }
h2 a { float: right; font-size: 13px; font-weight: 400; color: var(--accent); }
h3 { font: 13px/1.5 system-ui, sans-serif; margin: 12px 0 4px; }
h3 code { color: var(--dim); }
p { margin: 4px 0; }
pre, code, .tree, svg { font: 12px/1.5 ui-monospace, monospace; }
pre {
  margin: 0; padding: 6px 10px; overflow-x: auto; border-radius: 6px;
  background: var(--panel);
}
pre i { font-style: normal; color: var(--dim); user-select: none; }
mark { display: inline-block; min-width: 100%; color: inherit; }
.faulty mark { background: var(--faulty); }
.suspected mark { background: var(--suspected); }
.plain mark { background: var(--plain); }
#filters {
  position: sticky; top: 0; z-index: 1; display: flex; flex-wrap: wrap;
  align-items: center; gap: 6px; padding: 8px 0; background: var(--page);
}
input, button {
  padding: 4px 10px; border: 1px solid var(--rule); border-radius: 6px;
  font: inherit; background: var(--page); color: inherit;
}
input { flex: 1 1 280px; }
button[aria-pressed="true"] {
  border-color: var(--accent); background: var(--plain);
}
summary, button { cursor: pointer; }
.bad { color: var(--bad); }
.suspect { color: var(--suspect); }
.good { color: var(--good); }
.dim { color: var(--dim); }
.counters code { margin-right: 10px; white-space: nowrap; }
.problem { white-space: pre-wrap; }
.finding {
  margin-bottom: 6px; padding: 6px 12px; border: 1px solid var(--rule);
  border-radius: 6px; content-visibility: auto;
  contain-intrinsic-height: auto 21px;
}
.finding[open] > summary { margin-bottom: 8px; }
.where { float: right; margin-left: 16px; }
.columns {
  display: grid; gap: 0 20px;
  grid-template-columns: repeat(auto-fit, minmax(min(440px, 100%), 1fr));
}
.columns > * { min-width: 0; }
.more { margin-top: 10px; }
.tree details > :not(summary) { margin-left: 2ch; }
.tree div { padding-left: 2ch; }
.sums { float: right; color: var(--dim); }
.sums > * { display: inline-block; min-width: 64px; text-align: right; }
.sums b { color: var(--text); }
svg { max-width: 100%; }
svg text { fill: currentColor; }
svg .end { text-anchor: end; }
svg .middle { text-anchor: middle; }
svg rect { fill: var(--panel); stroke: var(--dim); }
svg path { fill: none; }
svg circle { fill: var(--accent); }
svg circle.suspect { fill: var(--suspect); }
svg .axis { stroke: var(--rule); }
svg .line { stroke: var(--accent); stroke-width: 1.5; }
svg .gap { stroke: var(--dim); stroke-dasharray: 3 3; }
svg .gap.suspect { stroke: var(--suspect); }
</style>
)";

// The page is complete without its script, which only adds the filters.
static constexpr llvm::StringLiteral PageFoot = R"(<script>
const filters = document.getElementById("filters");
if (filters) {
  const findings = [...document.querySelectorAll(".finding")];
  const input = filters.querySelector("input");
  const buttons = [...filters.querySelectorAll("button")];
  let texts, kind;
  const apply = () => {
    texts ??= findings.map((finding) => finding.textContent.toLowerCase());
    const words = input.value.toLowerCase().split(/\s+/);
    let shown = 0;
    findings.forEach((finding, i) => {
      const wanted = (!kind || finding.dataset.kind === kind) &&
        words.every((word) => texts[i].includes(word));
      finding.hidden = !wanted;
      shown += wanted;
    });
    for (const button of buttons)
      button.setAttribute("aria-pressed", button.value === kind);
    filters.querySelector("output").value = `${shown} of ${findings.length}`;
  };
  input.addEventListener("input", apply);
  for (const button of buttons)
    button.addEventListener("click", () => {
      kind = kind === button.value ? undefined : button.value;
      apply();
    });
  filters.hidden = false;
}
</script></body></html>
)";
