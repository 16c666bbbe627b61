// The blind review: a clip and its text, with no id, verdict or reading.
const review = document.getElementById("review");
const part = (name) => document.getElementById(`review-${name}`);
const reviewAudio = review.querySelector("audio");
const stage = review.querySelector(".stage");
const isOpen = () => review.matches(".alone") || location.hash === "#review";
let place = 0;

/** A report holds each clip once, in its card. A page of its own has them beside the queues. */
function contentOf(clip) {
  if (queues.cards) return queues.cards[clip.card];
  const card = document.getElementById(`clip-${clip.card}`);
  return { text: card.querySelector(".text").textContent, sound: playerOf(card)?.src };
}

function showCounts() {
  const { random, good, garbled, uncounted, unsure } = labelCounts();
  const doubtful = queues.doubtful.filter(({ id }) => answers.has(id)).length;
  const enough = Math.min(good, garbled) >= queues.needed;
  part("random").value = `${random} of ${Math.max(random, queues.random.length)}`;
  // A count that rose in the random set would tell the listener that the panel doubts the last clip.
  part("doubtful").value = `${queueName === "doubtful" ? `${doubtful} of ` : ""}${queues.doubtful.length}`;
  part("counts").textContent = [
    `${good} good and ${garbled} garbled.`,
    enough ? "Enough to calibrate." : `A calibration needs ${queues.needed} of each.`,
    uncounted ? `Not counted, as copies or for want of a usable signal: ${uncounted}.` : "",
    unsure ? `Unsure: ${unsure}.` : "",
  ].join(" ");
  part("calibrate").hidden = !enough;
  part("measure").hidden = enough;
}

function showButtons(clip) {
  for (const button of review.querySelectorAll("[data-queue]")) button.ariaPressed = button.dataset.queue === queueName;
  for (const button of review.querySelectorAll("[data-label]")) {
    button.disabled = !clip;
    button.ariaPressed = button.dataset.label === answers.get(clip?.id)?.label;
  }
  part("back").disabled = place === 0;
  part("forward").disabled = place >= firstUnanswered();
  part("save").disabled = part("clear").disabled = answers.size === 0;
}

function goTo(next, { play = true } = {}) {
  place = next;
  const queue = queues[queueName];
  const clip = queue[place];
  const { text, sound } = clip ? contentOf(clip) : {};
  const done = queue.length ? "This set is done. Save your labels, or take the other set." : "This set has no clips.";
  pauseAll();
  showCounts();
  showButtons(clip);
  part("place").textContent = clip ? `Clip ${place + 1} of ${queue.length}` : done;
  part("text").textContent = text ?? "";
  part("clip").hidden = !clip;
  part("silent").hidden = Boolean(sound);
  part("again").disabled = reviewAudio.hidden = !sound;
  if (sound) reviewAudio.src = sound;
  if (sound && play) start(reviewAudio);
}

/** A player keeps keys to itself, and Space would press a clicked button again. So neither keeps the focus. */
function takeKeys() {
  stage.focus({ preventScroll: true });
}

function route() {
  if (!isOpen()) return reviewAudio.pause();
  goTo(firstUnanswered());
  takeKeys();
}

for (const button of review.querySelectorAll("[data-label]")) {
  button.onclick = ({ detail: clicks }) => {
    if (clicks > 1) return; // The second click of a double click would label the next clip unheard.
    const correcting = place < firstUnanswered();
    setLabel(queues[queueName][place], button.dataset.label);
    goTo(correcting ? place + 1 : firstUnanswered());
  };
}
for (const button of review.querySelectorAll("[data-queue]")) {
  button.onclick = () => {
    queueName = button.dataset.queue;
    remember();
    goTo(firstUnanswered());
    takeKeys();
  };
}
part("back").onclick = () => goTo(place - 1);
part("forward").onclick = () => goTo(place + 1);
part("again").onclick = () => goTo(place);
part("save").onclick = saveLabels;
part("clear").onclick = () => {
  if (!confirm("Clear every label of this run from this browser?")) return;
  answers.clear();
  remember();
  goTo(0);
};

reviewAudio.addEventListener("focus", takeKeys);
review.addEventListener("click", ({ target, detail: clicks }) => {
  if (clicks && target.closest("[data-key], #review-clear")) takeKeys();
});
addEventListener("keydown", (event) => {
  if (!isOpen() || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === " " && event.target.matches("button")) return;
  const keys = [...review.querySelectorAll("[data-key]")];
  const button = keys.find(({ dataset }) => dataset.key.toLowerCase() === event.key.toLowerCase());
  if (!button) return;
  event.preventDefault();
  if (!event.repeat) button.click();
});
addEventListener("storage", ({ key }) => {
  if (key !== STORAGE_KEY) return;
  recall(); // Another tab has labelled, and this one must not write over it.
  if (isOpen()) goTo(firstUnanswered(), { play: false });
});
addEventListener("hashchange", route);
recall();
route();
