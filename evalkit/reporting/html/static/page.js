// What every page does: one sound at a time, and commands to copy. A page's scripts follow, in one module.
const otherTabs = new BroadcastChannel("evalkit-playing");

function pauseAll(except) {
  for (const player of document.querySelectorAll("audio, video")) if (player !== except) player.pause();
}

/** A refusal to play is no fault: the browser wants a click first, or another clip has taken over. */
function start(audio) {
  audio.play().catch(() => {});
}

function playAlone({ target }) {
  pauseAll(target);
  otherTabs.postMessage("playing");
}

async function copyCommand(button) {
  const code = button.previousElementSibling;
  getSelection().selectAllChildren(code);
  try {
    await navigator.clipboard.writeText(code.textContent);
    button.textContent = "Copied";
  } catch {
    button.textContent = "Press Ctrl+C"; // A page that is served over plain HTTP has no clipboard.
  }
}

addEventListener("play", playAlone, true);
otherTabs.onmessage = () => pauseAll();
document.body.addEventListener("click", ({ target }) => {
  if (target.matches(".command button")) copyCommand(target);
});
document.body.addEventListener("focusin", ({ target }) => {
  if (target.matches(".command code")) getSelection().selectAllChildren(target);
});
document.body.addEventListener("focusout", ({ target }) => {
  if (target.matches(".command button")) target.textContent = "Copy";
});
