// Filtering, sorting and searching the clips. The address holds the view: #clips?show=wrong&sort=id&clip=ID.
const controls = document.querySelector(".controls");
const fields = controls.elements;
const DEFAULT_VIEW = { search: "", show: "", case: "", sort: "rank", clip: "" };
const MENUS = ["search", "show", "case", "sort"];
const GARBLED = ["wrong", "broken", "degraded"];
const byName = new Intl.Collator("en", { numeric: true }).compare;
const ORDERS = {
  rank: (a, b) => a.rank - b.rank,
  p: (a, b) => b.p - a.p,
  doubt: (a, b) => Math.abs(a.p - 0.5) - Math.abs(b.p - 0.5),
  order: (a, b) => a.order - b.order,
  seconds: (a, b) => b.seconds - a.seconds,
  id: (a, b) => byName(a.id, b.id),
};

const entries = [...list.children].map((card, rank) => {
  const textOf = (part) => card.querySelector(part).textContent;
  const kinds = [textOf(".verdict"), ...[...card.querySelector(".flags").children].map((flag) => flag.textContent)];
  if (GARBLED.includes(kinds[0])) kinds.push("garbled");
  if (card.querySelector(".flags .flaw")) kinds.push("flawed");
  const shown = [".id", ".says", ".p"].map(textOf);
  const words = [...kinds, ...shown, card.dataset.case, card.dataset.find].join(" ").toLowerCase();
  return { ...card.dataset, card, rank, kinds, words, id: textOf(".id") };
});

let view = DEFAULT_VIEW;

function addressOf(wanted) {
  const changed = Object.keys(DEFAULT_VIEW).filter((key) => wanted[key] && wanted[key] !== DEFAULT_VIEW[key]);
  const query = new URLSearchParams(changed.map((key) => [key, wanted[key]]));
  return changed.length ? `#clips?${query}` : "#clips";
}

function filter() {
  const terms = view.search.toLowerCase().split(/\s+/);
  const matches = (entry) =>
    (!view.show || entry.kinds.includes(view.show)) &&
    (!view.case || entry.case === view.case) &&
    terms.every((term) => entry.words.includes(term));
  for (const entry of entries) entry.card.hidden = !(matches(entry) || entry.id === view.clip);
  const shown = entries.filter(({ card }) => !card.hidden).length;
  const absent = view.clip && !entries.some(({ id }) => id === view.clip) ? `${view.clip} is not on this page. ` : "";
  fields.count.value = `${absent}${shown.toLocaleString("en")} of ${entries.length.toLocaleString("en")} shown`;
}

function sort() {
  const order = ORDERS[view.sort];
  for (const { card } of entries.sort((a, b) => order(a, b) || a.rank - b.rank)) list.append(card);
}

/** A menu gains a choice that it lacks, as from another run's address, so that it always names what is shown. */
function showMenus() {
  for (const name of MENUS) {
    const field = fields[name];
    if (field.value !== view[name]) field.value = view[name];
    if (field.value !== view[name]) field.add?.(new Option(view[name], view[name], false, true));
  }
}

function showView(next) {
  const previous = view;
  view = { ...next, sort: Object.hasOwn(ORDERS, next.sort) ? next.sort : DEFAULT_VIEW.sort };
  showMenus();
  if (view.sort !== previous.sort) sort();
  filter();
  for (const link of document.querySelectorAll("nav a[href^='#clips']")) link.setAttribute("href", addressOf(view));
}

/** `how` is pushState for a step that Back undoes, and otherwise replaceState. */
function changeView(changes, how) {
  showView({ ...view, ...changes });
  history[how]({ visited: true }, "", addressOf(view));
}

function measureBar() {
  document.documentElement.style.setProperty("--bar", `${controls.offsetHeight}px`);
}

/** A link to another part of the page keeps the view. On a return, the browser restores the scrolling. */
function followAddress() {
  const [, part, query] = location.hash.match(/^#?([^?]*)\??(.*)/);
  if (part !== "clips" && part !== "") return;
  showView({ ...DEFAULT_VIEW, ...Object.fromEntries(new URLSearchParams(query)) });
  const card = entries.find(({ id }) => id === view.clip)?.card;
  if (card) inflate(card).open = true;
  if (part === "" || history.state?.visited) return;
  history.replaceState({ visited: true }, "");
  measureBar();
  (card ?? document.getElementById("clips")).scrollIntoView();
  card?.querySelector("summary").focus({ preventScroll: true });
}

for (const name of [...new Set(entries.map((entry) => entry.case))].filter(Boolean).sort(byName)) {
  fields.case.add(new Option(name, name));
}
for (const link of document.querySelectorAll("a[data-case], a[data-show], a[data-clip]")) {
  link.setAttribute("href", addressOf(link.dataset));
}
controls.addEventListener("input", ({ target }) => {
  const typingOn = target === fields.search && view.search;
  changeView({ [target.name]: target.value, clip: "" }, typingOn ? "replaceState" : "pushState");
});
controls.addEventListener("submit", (event) => event.preventDefault());
list.addEventListener("click", ({ target }) => {
  if (!target.closest("summary") || target.matches(".play")) return;
  const { id, card } = entries.find((entry) => entry.card.contains(target));
  if (!card.open || id === view.clip) changeView({ clip: card.open ? "" : id }, "replaceState");
});
addEventListener("click", ({ target }) => {
  if (!target.matches("a[href^='#clips']") || target.hash !== location.hash) return;
  history.replaceState(null, ""); // The address will not change, and the link must still lead there.
  followAddress();
});
new ResizeObserver(measureBar).observe(controls);
addEventListener("hashchange", followAddress);
showView(DEFAULT_VIEW);
followAddress();
