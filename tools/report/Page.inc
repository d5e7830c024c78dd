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
  --mark: #fde7e8;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #14171c; --panel: #1d2229; --text: #e2e7ee; --dim: #99a3b0;
    --rule: #37404b; --bad: #ff8a8f; --good: #62d186; --accent: #74b1ff;
    --mark: #44242a;
  }
}
body {
  max-width: 1100px; margin: 0 auto; padding: 16px 20px 48px;
  background: var(--page); color: var(--text); overflow-wrap: anywhere;
  font: 15px/1.45 system-ui, sans-serif;
}
h1 { font-size: 22px; margin: 0 0 4px; }
h2 { font-size: 17px; margin: 22px 0 8px; }
h3 { font-size: 13px; margin: 12px 0 4px; color: var(--dim); }
p { margin: 4px 0; }
pre, code, .tree, svg { font: 12px/1.5 ui-monospace, monospace; }
pre {
  margin: 0; padding: 8px 10px; overflow-x: auto; border-radius: 6px;
  background: var(--panel);
}
mark {
  display: inline-block; min-width: 100%; color: inherit;
  background: var(--mark);
}
input {
  box-sizing: border-box; width: 100%; margin-bottom: 8px; padding: 6px 10px;
  border: 1px solid var(--rule); border-radius: 6px; font: inherit;
  background: var(--page); color: inherit;
}
summary { cursor: pointer; }
.bad, .suspect { color: var(--bad); }
.good { color: var(--good); }
.dim { color: var(--dim); }
.counters code { margin-right: 10px; white-space: nowrap; }
.finding {
  margin-bottom: 6px; padding: 7px 12px; border: 1px solid var(--rule);
  border-radius: 8px;
}
.columns {
  display: grid; gap: 0 20px;
  grid-template-columns: repeat(auto-fit, minmax(min(440px, 100%), 1fr));
}
.columns > * { min-width: 0; }
.more { margin-top: 10px; }
.tree details > :not(summary) { margin-left: 2ch; }
.tree div { padding-left: 2ch; }
svg { max-width: 100%; }
svg text { fill: currentColor; }
svg .end { text-anchor: end; }
svg rect { fill: var(--panel); stroke: var(--dim); }
svg path { fill: none; }
svg circle { fill: var(--accent); }
svg circle.suspect { fill: var(--bad); }
svg .axis { stroke: var(--rule); }
svg .line { stroke: var(--accent); stroke-width: 1.5; }
svg .gap { stroke: var(--dim); stroke-dasharray: 3 3; }
svg .gap.suspect { stroke: var(--bad); }
</style>
)";

// The page is complete without its script, which only adds the filter.
static constexpr llvm::StringLiteral PageFoot = R"(<script>
const filter = document.getElementById("filter");
const findings = [...document.querySelectorAll(".finding")];
let texts;
if (findings.length > 1) {
  filter.hidden = false;
  filter.addEventListener("input", () => {
    texts ??= findings.map((finding) => finding.textContent.toLowerCase());
    const words = filter.value.toLowerCase().split(/\s+/);
    findings.forEach((finding, i) => {
      finding.hidden = !words.every((word) => texts[i].includes(word));
    });
  });
}
</script></body></html>
)";
