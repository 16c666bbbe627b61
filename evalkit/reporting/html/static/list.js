// Filtering, sorting and searching the clips.
const controls = document.querySelector(".controls");
const fields = controls.elements;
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
  const words = [textOf(".id"), textOf(".says"), card.dataset.case, card.dataset.find].join(" ").toLowerCase();
  return { ...card.dataset, card, rank, kinds, words, id: textOf(".id") };
});

function filter() {
  const terms = fields.search.value.toLowerCase().split(/\s+/);
  let shown = 0;
  for (const entry of entries) {
    const wanted =
      (!fields.show.value || entry.kinds.includes(fields.show.value)) &&
      (!fields.case.value || entry.case === fields.case.value) &&
      terms.every((term) => entry.words.includes(term));
    entry.card.hidden = !wanted;
    shown += wanted;
  }
  fields.count.value = `${shown.toLocaleString("en")} of ${entries.length.toLocaleString("en")} shown`;
}

function sort() {
  const order = ORDERS[fields.sort.value];
  for (const { card } of entries.sort((a, b) => order(a, b) || a.rank - b.rank)) list.append(card);
}

for (const name of [...new Set(entries.map((entry) => entry.case))].filter(Boolean).sort(byName)) {
  fields.case.add(new Option(name, name));
}
for (const link of document.querySelectorAll("a[data-case], a[data-show]")) {
  link.addEventListener("click", () => {
    fields.search.value = "";
    fields.show.value = link.dataset.show ?? "";
    fields.case.value = link.dataset.case ?? "";
    filter();
  });
}
controls.addEventListener("input", ({ target }) => (target === fields.sort ? sort() : filter()));
controls.addEventListener("submit", (event) => event.preventDefault());
filter();
