// The coder's work: a log of entries, of which the later holds. Each is stored under a key of its
// own, so two tabs never write over each other, and to undo is to remove one. An entry is
//   a span:     kind "sequences", "others" or "people", with start, end and code ("" erases);
//   a teacher:  kind "teachers", with `on`;
//   a new code: kind "code", with list and code;
//   a file:     kind "file", with the entries that were loaded from it.
// A person's entry also has the time and box of one sighting.
const PREFIX = `cibr-coding-${lesson.format}:${lesson.key}:`;
const entries = new Map();
const undoable = [];
const running = new Map(); // Each lane's span that grows as the recording plays, by its id.
let lanes, teachers, codes, painted; // What the log comes to. A lane is a kind, or a person.
let storageWorks = true, unsaved = false, latest = 0;

function withStorage(use) {
  try {
    use(localStorage);
  } catch {
    storageWorks = false;
  }
}

function store(id) {
  unsaved = true;
  withStorage((storage) => {
    if (entries.has(id)) storage.setItem(PREFIX + id, JSON.stringify(entries.get(id)));
    else storage.removeItem(PREFIX + id);
  });
}

function restore() {
  withStorage((storage) => {
    for (const key of Object.keys(storage).filter((name) => name.startsWith(PREFIX)).sort()) {
      entries.set(key.slice(PREFIX.length), JSON.parse(storage.getItem(key)));
    }
    storage.setItem("cibr-coding", "");
  });
  undoable.push(...entries.keys());
  replay();
}

// Take in a change that another tab made, and say whether it was to this recording.
function adopt({ key, newValue }) {
  if (!key?.startsWith(PREFIX)) return false;
  const id = key.slice(PREFIX.length);
  if (newValue === null) forget(id);
  else entries.set(id, JSON.parse(newValue));
  replay();
  return true;
}

const knownLanes = new WeakMap();
function laneOf(entry) {
  if (!knownLanes.has(entry)) knownLanes.set(entry, entry.box ? whoIs(entry) : entry.kind);
  return knownLanes.get(entry);
}

function replay() {
  [lanes, teachers, painted] = [new Map(), new Map(), new Map()];
  const { sequences, behaviours } = lesson.codes;
  const names = {
    sequences: new Set([...sequences, ...lesson.given.map((span) => span.code)]),
    behaviours: new Set(behaviours),
  };
  const ids = [...entries.keys()].sort();
  latest = Math.max(latest, parseInt(ids.at(-1) ?? 0));
  for (const entry of ids.flatMap((id) => entries.get(id).entries ?? entries.get(id))) {
    const lane = laneOf(entry);
    const list = entry.list ?? (lane === "sequences" ? lane : "behaviours");
    if (entry.code) names[list].add(entry.code);
    if (entry.kind === "teachers") {
      if (entry.on) teachers.set(lane, entry);
      else teachers.delete(lane);
    } else if (entry.kind !== "code") {
      if (!lanes.has(lane)) lanes.set(lane, []);
      lanes.get(lane).push(entry);
    }
  }
  codes = { sequences: [...names.sequences], behaviours: [...names.behaviours] };
}

function record(entry) {
  latest = Math.max(Date.now(), latest + 1);
  const id = `${String(latest).padStart(15, "0")}-${Math.random().toString(36).slice(2, 8)}`;
  entries.set(id, entry);
  undoable.push(id);
  store(id);
  replay();
  return id;
}

function forget(id) {
  entries.delete(id);
  for (const [lane, growing] of running) if (growing === id) running.delete(lane);
}

function remove(id) {
  forget(id);
  store(id);
  replay();
}

// Remove the last entry, leaving alone those that another tab has made since this one opened.
function undo() {
  const id = undoable.findLast((made) => entries.has(made)), entry = entries.get(id);
  if (entry) remove(id);
  return entry;
}

// Spans laid one over another, as spans that do not overlap.
function paint(spans) {
  let layer = [];
  for (const span of spans.filter(({ start, end }) => end > start)) {
    const kept = [];
    for (const old of layer) {
      if (old.end <= span.start || old.start >= span.end) kept.push(old);
      else {
        if (old.start < span.start) kept.push({ ...old, end: span.start });
        if (old.end > span.end) kept.push({ ...old, start: span.end });
      }
    }
    layer = span.code ? [...kept, span] : kept;
  }
  return layer.sort((a, b) => a.start - b.start);
}

function spansOf(lane) {
  if (!painted.has(lane)) painted.set(lane, paint(lanes.get(lane) ?? []));
  return painted.get(lane);
}

const runningIn = (lane) => entries.get(running.get(lane));
const peopleLanes = () => [...lanes.keys()].filter((lane) => !["sequences", "others"].includes(lane));

function begin(span, time) {
  const entry = { ...span, start: time, end: time }, lane = laneOf(entry);
  finish(lane, time);
  running.set(lane, record(entry));
}

// Stop a lane's running span. If the coder has stepped back into it, it ends there.
function finish(lane, time = Infinity) {
  const id = running.get(lane), span = entries.get(id);
  if (!span) return;
  running.delete(lane);
  if (span.end === span.start) return remove(id);
  if (time > span.start) span.end = Math.min(span.end, time);
  store(id);
  painted.delete(lane);
}

// The recording has played up to `time`. Nothing else makes a span grow.
function grow(time) {
  for (const [lane, id] of running) {
    const span = entries.get(id);
    if (time <= span.end) continue;
    span.end = time;
    store(id);
    painted.delete(lane);
  }
}

function toSaved() {
  const span = ({ start, end, code }) => ({ start, end, code });
  const sighting = ({ time, box }) => ({ time, box });
  return {
    format: lesson.format,
    recording: lesson.recording,
    sequences: spansOf("sequences").map(span),
    people: peopleLanes().flatMap(spansOf).map((one) => ({ ...span(one), ...sighting(one) })),
    teachers: [...teachers.values()].map(sighting),
    others: spansOf("others").map(span),
  };
}

// Lay a saved file over the work so far. Gives the reason if it cannot be used.
function loadSaved(text) {
  const damaged = "is damaged, or was not saved from this page.";
  const inside = (time) => Number.isFinite(time) && time >= 0 && time <= duration + lesson.tolerance;
  const isSpan = (s) => inside(s.start) && inside(s.end) && s.start < s.end && s.code.trim();
  const isSeen = (s) => inside(s.time) && s.box.length === 4 && s.box.every(Number.isFinite);
  const checks = { sequences: [isSpan], others: [isSpan], people: [isSpan, isSeen], teachers: [isSeen] };
  const loaded = [];
  try {
    const saved = JSON.parse(text), source = saved.recording;
    if (saved.format > lesson.format) return "was saved by a newer cibr.";
    const asLong = Math.abs(source.duration - duration) <= lesson.tolerance;
    if (!asLong || `${source.size}` !== `${size}`) return `was made for another recording, ${source.name}.`;
    for (const [kind, tests] of Object.entries(checks)) {
      if (!saved[kind].every((one) => tests.every((test) => test(one)))) return damaged;
      loaded.push(...saved[kind].map((one) => ({ ...one, kind, on: true })));
    }
  } catch {
    return damaged;
  }
  record({ kind: "file", entries: loaded });
  return null;
}
