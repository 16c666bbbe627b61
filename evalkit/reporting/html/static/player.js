// Opening a card and playing its clip.
const list = document.getElementById("list");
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
  return inflate(card).querySelector("audio");
}

function scrollToFault(card) {
  const word = card.querySelector(".spoken .named") ?? card.querySelector(".picture .flaw");
  if (!word) return;
  const scroller = word.closest(".scroller");
  scroller.scrollLeft = word.offsetLeft - scroller.clientWidth / 2;
}

/** Play a fault with a little of what surrounds it, and bring its words into view. */
function playFault(card, mark) {
  const audio = playerOf(card);
  if (!audio) return;
  const script = card.querySelector(".script");
  const words = script?.querySelector(`[data-from="${mark.dataset.from}"]`);
  if (words && words !== mark) script.scrollTop = words.offsetTop - script.clientHeight / 2;
  audio.currentTime = Math.max(Number(mark.dataset.from) - AROUND_FAULT_S, 0);
  stopsAt.set(audio, Number(mark.dataset.until) + AROUND_FAULT_S);
  start(audio);
}

function followPlayback(card, audio) {
  const picture = card.querySelector(".picture");
  if (!picture) return;
  const scroller = picture.closest(".scroller");
  const head = picture.appendChild(Object.assign(document.createElement("i"), { className: "playhead" }));
  (function move() {
    if (audio.paused) return head.remove();
    const x = (audio.currentTime / secondsOf(picture)) * picture.clientWidth;
    head.style.left = `${x}px`;
    if (x < scroller.scrollLeft || x > scroller.scrollLeft + scroller.clientWidth) scroller.scrollLeft = x;
    requestAnimationFrame(move);
  })();
}

function secondsOf(picture) {
  return Number(picture.parentElement.style.getPropertyValue("--seconds"));
}

/** These events do not bubble, so they are caught on their way down. A reference clip's are not the card's. */
function onCard(type, handle) {
  list.addEventListener(type, ({ target }) => target.closest(".reference") || handle(target.closest(".clip"), target), true);
}

function showPlaying(card, playing) {
  const button = card.querySelector(".play");
  button.classList.toggle("playing", playing);
  button.ariaLabel = `${playing ? "Pause" : "Play"} ${card.querySelector(".id").textContent}`;
}

onCard("toggle", (card) => card.open && scrollToFault(inflate(card)));
onCard("play", (card, audio) => {
  showPlaying(card, true);
  followPlayback(card, audio);
});
onCard("timeupdate", (card, audio) => audio.currentTime >= stopsAt.get(audio) && audio.pause());
onCard("pause", (card, audio) => {
  showPlaying(card, false);
  if (audio.paused) stopsAt.delete(audio);
});
onCard("error", (card) => {
  showPlaying(card, false);
  card.querySelector(".sound .aside").textContent = "Cannot play this. Find the WAV in the run folder.";
  card.open = true;
});

list.addEventListener("click", (event) => {
  const card = event.target.closest(".clip");
  const picture = event.target.closest(".picture");
  const mark = event.target.closest("[data-from]");
  if (mark) {
    playFault(card, mark);
  } else if (event.target.matches(".play")) {
    event.preventDefault();
    const audio = playerOf(card);
    if (audio.paused) start(audio);
    else audio.pause();
  } else if (picture) {
    stopsAt.delete(playerOf(card));
    const box = picture.getBoundingClientRect();
    playerOf(card).currentTime = ((event.clientX - box.left) / box.width) * secondsOf(picture);
    start(playerOf(card));
  }
});
list.addEventListener("keydown", (event) => {
  if (!event.target.matches("[data-from]") || !["Enter", " "].includes(event.key)) return;
  event.preventDefault();
  event.target.click();
});
list.querySelectorAll("[open]").forEach((card) => scrollToFault(inflate(card)));
