// One clock over the recording's files, kept by the video or, for still frames, by the wall.
const video = document.querySelector("video");
const player = { now: 0, playing: false, speed: 1, until: duration, part: null, ticked: 0 };
const toMillisecond = (time) => Math.min(duration, Math.max(0, Math.round(time * 1000) / 1000));
const showsStills = () => player.part.urls.length === 0;

// Show the picture of `player.now`, from whichever file holds it.
function cue() {
  const part = lesson.parts.findLast(({ start }) => start <= player.now + 0.001);
  if (part !== player.part) {
    player.part = part;
    openPart();
  } else if (video.readyState > 0) video.currentTime = player.now - part.start;
}

function openPart() {
  if (showsStills()) video.removeAttribute("src");
  else video.src = player.part.urls[0];
  video.load();
}

function tryNextAddress() {
  player.part.urls.shift();
  openPart();
}

video.onerror = tryNextAddress;
video.onloadedmetadata = () => {
  // A browser may play only the sound, and another recording may have taken the file's place.
  const stated = Number.isFinite(video.duration) ? video.duration : player.part.duration;
  if (!video.videoWidth || Math.abs(stated - player.part.duration) > 5) tryNextAddress();
  else cue();
};

// Bring the clock up to date, and code the time that has played.
function tick() {
  const wall = performance.now(), elapsed = (wall - player.ticked) / 1000;
  player.ticked = wall;
  if (!player.playing) return;
  const { start, duration: length } = player.part, end = start + length;
  let time = player.now;
  if (showsStills()) time += Math.min(elapsed, 0.5) * player.speed;
  else if (video.readyState >= video.HAVE_CURRENT_DATA && !video.seeking) {
    time = video.ended ? end : Math.max(time, start + video.currentTime);
    video.playbackRate = player.speed;
    if (video.paused && !video.ended) video.play().catch(() => {}); // A pause may overtake it.
  }
  player.now = toMillisecond(Math.min(time, end, player.until));
  grow(player.now);
  if (time >= player.until - 0.001) {
    player.playing = false;
    video.pause();
    reachedEnd();
    player.until = duration;
  } else if (time >= end) cue();
}

function setPlaying(playing) {
  tick();
  player.playing = playing;
  if (playing) tick();
  else video.pause();
}

// Go to a time. Running codes stop, unless this is a step within what they have covered.
function seek(time, stepping = false) {
  player.now = toMillisecond(time);
  const stopped = [...running.keys()].filter((lane) => !stepping || player.now > runningIn(lane).end);
  for (const lane of stopped) finish(lane);
  if (!stepping || player.now >= player.until) player.until = duration;
  cue();
  return stopped.length > 0;
}
