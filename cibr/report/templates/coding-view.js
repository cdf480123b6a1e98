// Drawing the page. Text goes in as text nodes, and never as markup.
const $ = (id) => document.getElementById(id);
const NEAR = 60; // Seconds on the lower bar.
const KINDS = {
  unlike: ["#0072b2", "Code these first:", "they are unlike each other."],
  random: ["#5b6675", "Code these whole:", "random, to measure agreement."],
  uncertain: ["#d55e00", "Then these:", "the model is least sure here."],
};
const outlines = new Map(); // Each track's button, kept from frame to frame so that no click is lost.
const drawn = new Map();
let chosen = null; // The sighting whose menu is open.

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function clock(seconds) {
  const whole = Math.floor(seconds + 0.001), two = (n) => String(n % 60).padStart(2, "0");
  const minutes = Math.floor(whole / 60);
  return `${minutes < 60 ? minutes : `${Math.floor(minutes / 60)}:${two(minutes)}`}:${two(whole)}`;
}

const colour = (list, code) => lesson.palette[codes[list].indexOf(code) % lesson.palette.length];
const say = (text) => ($("message").textContent = text);
const button = (action, ...children) => make("button", { onclick: () => act(action) }, ...children);
const key = (name) => make("kbd", { ariaHidden: "true" }, name);

function codeButton(list, code, lane, action, ...children) {
  const made = button(action, ...children);
  made.className = "code";
  made.style.setProperty("--colour", colour(list, code) ?? "#b8c0ca");
  made.ariaPressed = runningIn(lane)?.code === code;
  return made;
}

// Fill an element anew only when what it shows has changed.
function fill(id, state, children) {
  const text = JSON.stringify(state);
  if (drawn.get(id) !== text) $(id).replaceChildren(...children());
  drawn.set(id, text);
}

function codeNow(lane) {
  const span = runningIn(lane), { now } = player;
  if (span && span.start <= now) return span.code;
  return spansOf(lane).find(({ start, end }) => start <= now && now < end)?.code;
}

function drawPicture() {
  const stills = showsStills(), still = `stills/${String(frameAt(player.now)).padStart(6, "0")}.jpg`;
  video.hidden = stills;
  $("still").hidden = $("stills-note").hidden = !stills;
  if (stills && $("still").getAttribute("src") !== still) $("still").src = still;
  const gone = new Set(outlines.keys());
  for (const seen of sightingsAt(player.now)) {
    const { track, box } = seen;
    if (!gone.delete(track)) {
      outlines.set(track, $("people").appendChild(make("button", {}, make("span"))));
    }
    const outline = outlines.get(track), code = codeNow(track);
    const guessed = !teachers.size && lesson.teachers.includes(track) ? "teacher?" : "";
    const who = teachers.has(track) ? "teacher" : guessed || (running.has(track) && track);
    const label = [who, code].filter(Boolean).join(": ");
    const [left, top, right, bottom] = box.map((edge, k) => (100 * edge) / size[k % 2]);
    outline.style.cssText = `left: ${left}%; top: ${top}%; width: ${right - left}%;
      height: ${bottom - top}%; z-index: ${size[0] * size[1] - area(box)};
      ${code ? `--colour: ${colour("behaviours", code)}` : ""}`;
    outline.className = chosen?.track === track ? "chosen" : "";
    outline.ariaLabel = `Person ${track}`;
    outline.onclick = () => act(() => choose(seen));
    Object.assign(outline.firstChild, { textContent: label, hidden: !label });
  }
  for (const track of gone) {
    outlines.get(track).remove();
    outlines.delete(track);
  }
}

function drawMenu() {
  const menu = $("menu");
  menu.hidden = !chosen;
  if (!chosen) return;
  const { track, time, box } = chosen, isTeacher = teachers.has(track);
  const set = (code) => () => begin({ kind: "people", code, time, box }, player.now);
  fill("menu", [chosen, codes, isTeacher, runningIn(track)], () => [
    make("b", { className: "wide" }, "From now on, this person:"),
    ...codes.behaviours.map((code) => codeButton("behaviours", code, track, set(code), code)),
    make("span", { className: "wide" }),
    Object.assign(button(() => finish(track, player.now), "Stop coding them"), { disabled: !running.has(track) }),
    button(set(""), "Erase as it plays"),
    Object.assign(
      button(() => record({ kind: "teachers", on: !isTeacher, time, box }), "This is the teacher"),
      { className: "wide", ariaPressed: isTeacher },
    ),
  ]);
  const { clientWidth: width, clientHeight: height } = $("stage"), scale = width / size[0];
  const beside = box[2] * scale + 8, fits = beside + menu.offsetWidth <= width;
  menu.style.left = `${Math.max(0, fits ? beside : box[0] * scale - 8 - menu.offsetWidth)}px`;
  menu.style.top = `${Math.max(0, Math.min(box[1] * scale, height - menu.offsetHeight))}px`;
}

function drawCodes() {
  const lane = "sequences";
  fill(lane, [codes, runningIn(lane)?.code], () => [
    ...codes.sequences.map((code, k) =>
      codeButton(lane, code, lane, () => setSequence(code), k < 9 ? key(k + 1) : "", code)),
    button(() => finish(lane, player.now), key("0"), "Stop the sequence"),
    codeButton(lane, "", lane, () => setSequence(""), key("E"), "Erase as it plays"),
  ]);
  const others = runningIn("others")?.code;
  fill("others", [codes, others], () => [
    make("option", {}, "(not being coded)"),
    ...[...codes.behaviours, ""].map((code) =>
      make("option", { value: code, selected: code === others }, code || "(erase as it plays)")),
  ]);
  fill("running", [...running, ...teachers.keys()], () => {
    if (!running.size) return [make("span", { className: "muted" }, "Nothing is being coded.")];
    const chips = [...running.keys()].map((one) => {
      const { code, kind } = runningIn(one);
      const person = teachers.has(one) ? "teacher" : `person ${one}`;
      const who = { sequences: "", others: "everyone else: ", people: `${person}: ` }[kind];
      const list = kind === lane ? lane : "behaviours";
      return codeButton(list, code, null, () => finish(one, player.now), `${who}${code || "erasing"} ✕`);
    });
    return [make("b", {}, "Being coded:"), ...chips, button(stopAll, key("S"), " Stop all")];
  });
}

function secondsIn(spans, from = 0, to = duration) {
  return spans.reduce((sum, s) => sum + Math.max(0, Math.min(to, s.end) - Math.max(from, s.start)), 0);
}

function drawSuggestions(coded) {
  fill("suggestions", null, () => {
    const groups = Object.entries(KINDS).flatMap(([kind, [color, lead, why]]) => {
      const stretches = lesson.suggestions.filter((stretch) => stretch.kind === kind);
      for (const stretch of stretches) stretch.button = button(() => visit(stretch), "");
      const heading = make("p", { className: "muted" }, make("b", { style: `color: ${color}` }, lead), ` ${why}`);
      return stretches.length ? [heading, ...stretches.map((stretch) => stretch.button)] : [];
    });
    return groups.length ? groups : [make("p", { className: "muted" }, "Click anywhere on the time bar.")];
  });
  for (const { start, end, button: shown } of lesson.suggestions) {
    const done = secondsIn(coded, start, end) / (end - start);
    shown.firstChild.data = `${clock(start)}–${clock(end)}${done > 0.95 ? " ✓" : ""}`;
    shown.style.setProperty("--done", `${100 * done}%`);
    shown.ariaPressed = start <= player.now && player.now < end;
  }
}

// The times at a bar's two ends.
function reach(id) {
  if (id === "bar") return [0, duration];
  const from = Math.max(0, Math.min(player.now - NEAR / 2, duration - NEAR));
  return [from, Math.min(duration, from + NEAR)];
}

function drawBar(id) {
  const canvas = $(id), pen = canvas.getContext("2d"), [from, to] = reach(id);
  const width = canvas.clientWidth, x = (time) => ((time - from) / (to - from)) * width;
  [canvas.width, canvas.height] = [width * devicePixelRatio, canvas.clientHeight * devicePixelRatio];
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "11px system-ui, sans-serif";
  const band = (spans, top, height, shade, named = false) => {
    for (const span of spans.filter(({ start, end }) => end > from && start < to)) {
      const left = Math.max(0, x(span.start)), length = Math.max(1, x(span.end) - left);
      pen.fillStyle = shade(span);
      pen.fillRect(left, top, length, height);
      if (!named || pen.measureText(span.code).width + 10 > length) continue;
      pen.fillStyle = "#fffd";
      pen.fillRect(left + 2, top + 3, pen.measureText(span.code).width + 6, height - 6);
      pen.fillStyle = "#1c2430";
      pen.fillText(span.code, left + 5, top + 14);
    }
  };
  band(lesson.suggestions, 6, 6, ({ kind }) => KINDS[kind][0]);
  band(lesson.given, 17, 20, ({ code }) => `${colour("sequences", code)}77`, true);
  band(spansOf("sequences"), 17, 20, ({ code }) => colour("sequences", code), true);
  band(spansOf("others"), 47, 4, ({ code }) => colour("behaviours", code));
  band(peopleLanes().flatMap(spansOf), 40, 6, ({ code }) => colour("behaviours", code));
  pen.fillStyle = "#1c2430";
  pen.fillRect(Math.min(width - 2, x(player.now)), 0, 2, canvas.clientHeight);
}

function draw() {
  const coded = paint([...lesson.given, ...spansOf("sequences")]), given = secondsIn(lesson.given);
  drawPicture();
  drawMenu();
  drawCodes();
  drawSuggestions(coded);
  ["bar", "near"].forEach(drawBar);
  $("clock").textContent = `${clock(player.now)} / ${clock(duration)}`;
  $("play").lastChild.firstChild.data = player.playing ? "Pause" : "Play";
  $("total").textContent =
    `${clock(secondsIn(coded))} coded${given ? `, ${clock(given)} of it in label files (pale on the bar)` : ""}`;
  $("undo").disabled = !undoable.some((id) => entries.has(id));
  $("no-storage").hidden = storageWorks;
}
