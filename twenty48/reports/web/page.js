"use strict";
const byId = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];
const { arms, replays } = JSON.parse(byId("data").textContent);

const marks = (mark) => all(`svg [id*="${mark}"]`);

function showArms() {
  for (const box of all("#arms input")) {
    for (const element of marks(box.value)) element.style.display = box.checked ? "" : "none";
  }
}

function nameArms() {
  for (const [mark, label] of Object.entries(arms)) {
    for (const element of marks(mark)) {
      element.appendChild(document.createElementNS("http://www.w3.org/2000/svg", "title")).textContent = label;
    }
  }
}

function startPlayer() {
  const ILLEGAL = 255;
  const LAST_MOVES = 20;
  const slider = byId("slider");
  const bytes = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  const count = (number) => number.toLocaleString("en");
  let game;
  let timer = null;

  function show(move) {
    slider.value = move; // which clamps it
    const at = slider.valueAsNumber;
    const over = at === game.moves.length;
    all("#board div").forEach((cell, i) => {
      const exponent = game.boards[game.cells * at + i];
      cell.dataset.exponent = exponent;
      cell.textContent = exponent ? 2 ** exponent : "";
      cell.style.fontSize = `${Math.min(2, 5.6 / cell.textContent.length)}rem`;
    });
    all(".move").forEach((row, i) => {
      const percent = over ? ILLEGAL : game.percent[4 * at + i];
      row.classList.toggle("chosen", game.moves[at] === i);
      row.querySelector("i").style.width = percent === ILLEGAL ? 0 : `${percent}%`;
      row.querySelector("output").textContent = percent === ILLEGAL ? "illegal" : `${percent}%`;
    });
    const progress = `Move ${count(at)} of ${count(game.moves.length)} · score ${count(game.scores[at])}`;
    byId("position").textContent = over ? `${progress} · game over` : progress;
    if (over) pause();
  }

  function pause() {
    clearInterval(timer);
    timer = null;
    byId("play").textContent = "Play";
  }

  function play() {
    if (slider.valueAsNumber === game.moves.length) show(0);
    timer = setInterval(() => show(slider.valueAsNumber + 1), 120);
    byId("play").textContent = "Pause";
  }

  function jump(move) {
    pause();
    show(move);
  }

  function load() {
    const replay = replays[byId("game").selectedIndex];
    game = { ...replay, boards: bytes(replay.boards), moves: bytes(replay.moves), percent: bytes(replay.percent) };
    const [rows, columns] = replay.shape;
    game.cells = rows * columns;
    byId("board").style.cssText = `--rows: ${rows}; --columns: ${columns}`;
    byId("board").replaceChildren(...Array.from({ length: game.cells }, () => document.createElement("div")));
    slider.max = game.moves.length;
    byId("origin").textContent = `Training seed ${replay.trainingSeed}, game seed ${replay.seed}`;
    jump(0);
  }

  byId("game").onchange = load;
  slider.oninput = () => jump(slider.valueAsNumber);
  byId("start").onclick = () => jump(0);
  byId("back").onclick = () => jump(slider.valueAsNumber - 1);
  byId("next").onclick = () => jump(slider.valueAsNumber + 1);
  byId("ending").onclick = () => jump(game.moves.length - LAST_MOVES);
  byId("play").onclick = () => (timer ? pause() : play());
  load();
}

for (const box of all("#arms input")) box.onchange = showArms;
nameArms();
if (replays.length) startPlayer();
