// Opening a card and playing its clip.
const list = document.getElementById("list");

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
onCard("pause", (card) => showPlaying(card, false));
onCard("error", (card) => {
  showPlaying(card, false);
  card.querySelector(".sound .aside").textContent = "Cannot play this. Find the WAV in the run folder.";
  card.open = true;
});

list.addEventListener("click", (event) => {
  const card = event.target.closest(".clip");
  const picture = event.target.closest(".picture");
  if (event.target.matches(".play")) {
    event.preventDefault();
    const audio = playerOf(card);
    if (audio.paused) start(audio);
    else audio.pause();
  } else if (picture) {
    const box = picture.getBoundingClientRect();
    playerOf(card).currentTime = ((event.clientX - box.left) / box.width) * secondsOf(picture);
    start(playerOf(card));
  }
});
list.querySelectorAll("[open]").forEach((card) => scrollToFault(inflate(card)));
