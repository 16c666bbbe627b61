// This runs before anything is painted, so that no verdict shows while the blind review loads.
const chooseView = () => document.documentElement.classList.toggle("reviewing", location.hash === "#review");
document.documentElement.classList.add("scripted");
addEventListener("hashchange", chooseView);
chooseView();
