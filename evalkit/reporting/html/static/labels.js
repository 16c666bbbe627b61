// A reviewer's labels: kept in the browser for this run, and saved as CSV.
const queues = JSON.parse(document.getElementById("review-data").textContent);
const STORAGE_KEY = `evalkit-review-${queues.run}`;

/** By sample id. `random` is set once the random order has passed the clip. */
const answers = new Map();
let queueName = "random";

function withStorage(use) {
  try {
    use(localStorage);
  } catch {
    document.getElementById("review-forgets").hidden = false;
  }
}

function recall() {
  withStorage((storage) => {
    const stored = JSON.parse(storage.getItem(STORAGE_KEY)) ?? { queueName, answers: [] };
    queueName = stored.queueName;
    answers.clear();
    for (const [id, answer] of stored.answers) answers.set(id, answer);
  });
  settle();
}

function remember() {
  withStorage((storage) => storage.setItem(STORAGE_KEY, JSON.stringify({ queueName, answers: [...answers] })));
}

function firstUnanswered(name = queueName) {
  const found = queues[name].findIndex(({ id }) => !answers.has(id));
  return found < 0 ? queues[name].length : found;
}

/** The random subset is the random order up to its first unanswered clip, whichever set a label was given in. */
function settle() {
  for (const { id } of queues.random.slice(0, firstUnanswered("random"))) answers.get(id).random = true;
  for (const { id, sha, example } of [...queues.random, ...queues.doubtful]) {
    if (answers.has(id)) Object.assign(answers.get(id), { sha, example });
  }
}

function setLabel(clip, label) {
  answers.set(clip.id, { random: false, ...answers.get(clip.id), label });
  settle();
  remember();
}

/** As `evalkit calibrate` counts: copies share an `example`, and a clip that cannot teach it has none. */
function labelCounts() {
  const all = [...answers.values()];
  const labelled = all.filter(({ label }) => label);
  const examples = (some) => new Set(some.map(({ example }) => example).filter(Boolean)).size;
  const garbled = examples(labelled.filter(({ label }) => label !== "correct"));
  return {
    random: all.filter(({ random }) => random).length,
    good: examples(labelled) - garbled,
    garbled,
    uncounted: labelled.length - examples(labelled),
    unsure: all.length - labelled.length,
  };
}

/** An apostrophe keeps a spreadsheet from running an id as a formula, and a reader from trimming it. */
function csvCell(text) {
  return `"${text.replace(/^['=+\-@\s]/, "'$&").replaceAll('"', '""')}"`;
}

function saveLabels() {
  const rows = [...answers].map(([id, { label, random, sha }]) =>
    [csvCell(id), label, random ? "random" : "doubtful", csvCell(sha ?? "")].join(","),
  );
  const file = new Blob([["id,label,subset,audio_sha256", ...rows, ""].join("\n")], { type: "text/csv" });
  Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: "labels.csv" }).click();
}
