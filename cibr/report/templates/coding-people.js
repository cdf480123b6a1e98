// Who is where in each sampled frame.
const { duration, size } = lesson.recording;
const unpack = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0)).buffer;
const tracks = new Int32Array(unpack(lesson.tracks));
const boxes = new Int16Array(unpack(lesson.boxes));
const SAME_PERSON = 0.3; // The least overlap of two boxes, as intersection over union.

// The last sampled frame at or before a time.
function frameAt(time) {
  return Math.max(0, lesson.times.findLastIndex((sampled) => sampled <= time + 0.001));
}

function sightingsAt(moment) {
  const frame = frameAt(moment), time = lesson.times[frame], found = [];
  if (moment - time > 2 * lesson.interval) return found; // The file has no picture here.
  for (let row = lesson.firstRows[frame]; row < lesson.firstRows[frame + 1]; row++) {
    found.push({ track: tracks[row], time, box: [...boxes.subarray(4 * row, 4 * row + 4)] });
  }
  return found;
}

const area = ([x1, y1, x2, y2]) => Math.max(0, x2 - x1) * Math.max(0, y2 - y1);

function overlap(a, b) {
  const shared = area(a.map((edge, k) => (k < 2 ? Math.max : Math.min)(edge, b[k])));
  return shared / (area(a) + area(b) - shared);
}

// Work knows a person by a time and a box, since another analysis numbers the tracks anew.
// This gives their track, or a name of their own if nobody is found there any more.
function whoIs({ time, box }) {
  let who = `${time} ${box}`, best = SAME_PERSON;
  for (const seen of sightingsAt(time + lesson.interval / 2)) {
    const shared = overlap(box, seen.box);
    if (shared > best) [who, best] = [seen.track, shared];
  }
  return who;
}
