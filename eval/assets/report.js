// Room and model text enters the page only as text nodes.
const dialog = document.getElementById("rollout");
const rows = [...document.querySelectorAll("#rollouts tbody tr")];
const cellsOf = (row) => [...row.cells].map((cell) => cell.textContent);

function make(tag, children, properties = {}) {
  const element = Object.assign(document.createElement(tag), properties);
  for (const child of [children].flat()) element.append(child);
  return element;
}

async function unpack(text) {
  const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"))).json();
}

function section(title, children, open = false) {
  return make("details", [make("summary", title), ...(children.length ? children : ["Nothing is recorded."])], { open });
}

const labelled = (pairs) => pairs.flatMap(([label, text]) => [make("h4", label), make("pre", text || "(empty)")]);

function folderTable(folders) {
  const row = ([name, value]) =>
    make("tr", [make("th", name), make("td", `${(100 * value).toFixed(1)}%`), make("td", make("meter", [], { value }))]);
  return folders ? [make("table", Object.entries(folders).map(row))] : [];
}

async function show() {
  const id = decodeURIComponent(location.hash.slice(1));
  const packed = document.getElementById(`data-${id}`);
  if (!packed) return dialog.close();
  const found = await unpack(packed.textContent);
  const headings = cellsOf(document.querySelector("#rollouts thead tr"));
  const facts = rows.map(cellsOf).find((cells) => cells[0] === id).map((cell, n) => cell && `${headings[n]} ${cell}`);
  const tokens = found.tokens.map(([label, text]) => make(label === "trained" ? "mark" : "span", text));
  dialog.querySelector("article").replaceChildren(
    make("h2", id),
    make("p", [...facts.slice(1), found.error].filter(Boolean).join(" · ")),
    section("Memo", labelled(found.memo), true),
    section("Turns", labelled(found.turns), true),
    section("Sub-agent calls", labelled(found.calls)),
    section("Coverage by folder", folderTable(found.folders)),
    section("Verdicts", labelled(found.verdicts)),
    section("Tokens: the marked ones carry loss if this rollout is accepted", tokens.length ? [make("pre", tokens)] : []),
  );
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
}

dialog.addEventListener("close", () => history.replaceState(null, "", location.href.split("#")[0]));
document.getElementById("search").addEventListener("input", ({ target }) => {
  const words = target.value.toLowerCase().split(/\s+/);
  for (const row of rows) row.hidden = !words.every((word) => cellsOf(row).join(" ").toLowerCase().includes(word));
});
addEventListener("hashchange", show);
show();
