// Opening a card and playing its clip. A long recording has a player for the whole, and one for each excerpt.
const AROUND_FAULT_S = 0.7;
/** The time at which each player is to stop, while it plays a fault. */
const stopsAt = new WeakMap();

/** Turn a card's markup, which was escaped when the page was written, into elements. */
function inflate(card) {
  const stored = card.querySelector("noscript");
  if (stored) stored.outerHTML = stored.textContent;
  const reference = card.querySelector("[data-reference]:not([src])");
  if (reference) reference.src = document.getElementById(`reference-${reference.dataset.reference}`).src;
  return card;
}

function playerOf(card) {
  return inflate(card).querySelector(".sound audio");
}

function secondsOf(sound) {
  return Number(sound.dataset.seconds);
}

function scrollToMarks(card) {
  for (const scroller of inflate(card).querySelectorAll(".scroller")) {
    const mark = scroller.querySelector(".mark:not(.is-flawed)") ?? scroller.querySelector(".mark");
    if (mark) scroller.scrollLeft = mark.offsetLeft - scroller.clientWidth / 2;
  }
}

/** Choose the excerpt that holds most of this span. If the page has the whole, only one that holds it all will do. */
function playerFor(card, from, until) {
  const whole = playerOf(card);
  const needed = whole?.preload === "none" ? from : until;
  const reach = (part) => Math.min(Number(part.dataset.start) + secondsOf(part) + 0.02, until + AROUND_FAULT_S);
  const parts = [...card.querySelectorAll(".excerpt, .undrawn")].filter((part) => part.dataset.start <= from && needed <= reach(part));
  return parts.reverse().sort((a, b) => reach(b) - reach(a))[0]?.querySelector("audio") ?? whole;
}

/** Play a fault with a little of what surrounds it, and bring its words and its excerpt into view. */
function playFault(card, mark) {
  const [from, until] = [Number(mark.dataset.from), Number(mark.dataset.until)];
  const audio = playerFor(card, from, until);
  if (!audio) return;
  const script = card.querySelector(".script");
  const words = script?.querySelector(`[data-from="${mark.dataset.from}"]`);
  if (words && words !== mark) script.scrollTop = words.offsetTop - script.clientHeight / 2;
  const sound = audio.closest(".sound");
  if (sound.matches(".excerpt")) sound.parentElement.scrollTop = sound.offsetTop;
  const offset = Number(sound.dataset.start ?? 0);
  const startsAt = Math.max(from - offset - AROUND_FAULT_S, 0);
  audio.currentTime = startsAt;
  stopsAt.set(audio, until - offset + AROUND_FAULT_S);
  audio.onplaying = () => requireSeeking(audio, startsAt);
  start(audio);
}

/** From a server without range requests, a browser plays a file from its start, which would pass for the fault. */
function requireSeeking(audio, wanted) {
  audio.onplaying = null;
  if (audio.seekable.length && audio.seekable.end(0) >= Math.min(wanted, audio.duration)) return;
  audio.pause();
  explain(audio, "This server cannot play from the middle of a recording. Open the page as a file, beside the run folder.");
}

function explain(audio, problem) {
  const note = audio.closest(".sound").querySelector(".aside") ?? audio.closest(".evidence").querySelector(".aside");
  note.textContent = problem;
  note.classList.add("notice");
}

function playFrom(picture, clientX) {
  const sound = picture.closest(".sound");
  const audio = sound.querySelector("audio");
  const box = picture.getBoundingClientRect();
  stopsAt.delete(audio);
  audio.currentTime = ((clientX - box.left) / box.width) * secondsOf(sound);
  start(audio);
}

function followPlayback(audio) {
  const sound = audio.closest(".sound");
  const picture = sound.querySelector(".picture");
  if (!picture) return;
  const scroller = picture.closest(".scroller");
  const head = picture.appendChild(Object.assign(document.createElement("i"), { className: "playhead" }));
  (function move() {
    if (audio.paused) return head.remove();
    const x = (audio.currentTime / secondsOf(sound)) * picture.clientWidth;
    head.style.left = `${x}px`;
    if (x < scroller.scrollLeft || x > scroller.scrollLeft + scroller.clientWidth) scroller.scrollLeft = x;
    requestAnimationFrame(move);
  })();
}

function playingIn(card) {
  return [...card.querySelectorAll(".sound audio")].find((audio) => !audio.paused && !audio.error);
}

function showPlaying(card) {
  const playing = Boolean(playingIn(card));
  const button = card.querySelector(".play");
  button.classList.toggle("playing", playing);
  button.ariaLabel = `${playing ? "Pause" : "Play"} ${card.querySelector(".id").textContent}`;
}

/** These events do not bubble, so they are caught on their way down. */
function onCard(type, selector, handle) {
  const listener = ({ target }) => target.matches(selector) && handle(target.closest(".clip"), target);
  document.body.addEventListener(type, listener, true);
}

onCard("toggle", ".clip[open]", scrollToMarks);
onCard("play", ".sound audio", (card, audio) => {
  showPlaying(card);
  followPlayback(audio);
});
onCard("timeupdate", ".sound audio", (card, audio) => audio.currentTime >= stopsAt.get(audio) && audio.pause());
onCard("pause", ".sound audio", (card, audio) => {
  showPlaying(card);
  if (audio.paused) stopsAt.delete(audio);
});
onCard("error", ".sound audio", (card, audio) => {
  showPlaying(card);
  explain(audio, "Cannot play this. Find the WAV in the run folder.");
  card.open = true;
});

document.body.addEventListener("click", (event) => {
  const card = event.target.closest(".clip");
  const picture = event.target.closest(".picture");
  const mark = event.target.closest("[data-from]");
  if (mark) {
    playFault(card, mark);
  } else if (event.target.matches(".play")) {
    event.preventDefault();
    if (playingIn(card)) pauseAll();
    else start(playerOf(card));
  } else if (picture) {
    playFrom(picture, event.clientX);
  }
});
document.body.addEventListener("keydown", (event) => {
  if (!event.target.matches("[data-from]") || !["Enter", " "].includes(event.key)) return;
  event.preventDefault();
  event.target.click();
});
document.querySelectorAll(".clip[open]").forEach(scrollToMarks);
