// Text from the daemon enters the page only through textContent and attributes, never as markup.
"use strict";

const STATUS_MS = 1000;
const PREVIEW_MS = 200;
const PATIENCE_MS = 8000;
const HISTORY_MS = 120000;
// A browser has six connections to a host. Some must stay free for the status.
const PREVIEW_LANES = 4;
const STATE_TONES = { streaming: "good", idle: "quiet", starting: "warn", no_signal: "bad", offline: "bad" };

const byId = (id) => document.getElementById(id);
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const cards = new Map();
let connected = false;

// Gives the response and its whole body, within the time limit.
async function get(path, headers = {}) {
  const abort = new AbortController();
  const timer = setTimeout(() => abort.abort(), PATIENCE_MS);
  try {
    // The origin leaves out a user name and password, which fetch() refuses in an address.
    const response = await fetch(new URL(path, location.origin + location.pathname), { headers, signal: abort.signal });
    return { status: response.status, body: await response.blob() };
  } finally {
    clearTimeout(timer);
  }
}

// Leaves equal text alone, so that a selection in it survives.
function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

// Each row is a class, a text and perhaps a tooltip.
function setRows(parent, rows) {
  while (parent.children.length > rows.length) parent.lastChild.remove();
  rows.forEach(([className, text, title = ""], index) => {
    const row = parent.children[index] || parent.appendChild(document.createElement("p"));
    Object.assign(row, { className, title });
    setText(row, text);
  });
}

function duration(seconds) {
  for (const [unit, name] of [[86400, "days"], [3600, "h"], [60, "min"]]) {
    if (seconds >= 2 * unit) return `${Math.floor(seconds / unit)} ${name}`;
  }
  return `${Math.floor(seconds)} s`;
}

const bytes = (count) => (count >= 2 ** 30 ? `${(count / 2 ** 30).toFixed(1)} GiB` : `${(count / 2 ** 20).toFixed(0)} MiB`);
const figure = (value) => value.toFixed(value < 10 ? 2 : 1);
const words = (name) => name.replace(/_/g, " ");
const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

// The gravest thing about a camera, as a word and a tone.
function verdict(camera) {
  if (camera.stuck) return ["stuck", "bad"];
  if (camera.state === "streaming" && camera.picture && camera.picture !== "ok") return [camera.picture, "warn"];
  return [words(camera.state), STATE_TONES[camera.state] || "warn"];
}

function notes(camera) {
  const rows = [];
  if (camera.stuck) rows.push(["note bad", "Its thread has not come back from a driver or CUDA call."]);
  if (camera.reason && camera.reason_code !== "on_demand") rows.push([`note ${STATE_TONES[camera.state] || "warn"}`, camera.reason]);
  if (camera.state === "streaming" && camera.picture && camera.picture !== "ok") {
    rows.push(["note warn", `The picture has been ${camera.picture} for ${duration(camera.seconds_in_picture)}.`]);
  }
  for (const warning of camera.warnings || []) rows.push(["note warn", warning]);
  for (const [name, output] of Object.entries(camera.outputs || {})) {
    if (output.reason) rows.push(["note warn", `Output ${name}: ${output.reason}`]);
  }
  return rows;
}

function subscribers(camera) {
  return Object.entries(camera.outputs || {}).flatMap(([name, output]) =>
    output.subscribers.map((peer) => {
      const size = output.width ? ` ${output.width}×${output.height}` : "";
      const stream = output.requested ? output.format + size : name;
      const behind = peer.mode === "ordered" && peer.skipped > 0;
      const loss = behind ? ` · ${peer.skipped.toLocaleString()} skipped` : "";
      return [
        behind ? "chip warn" : "chip",
        `${peer.process || peer.pid} · ${stream}${loss}`,
        `pid ${peer.pid}, ${peer.mode}, holds ${peer.held} of ${peer.hold}, lag ${peer.lag}, skipped ${peer.skipped}`,
      ];
    }));
}

// Only a count that has grown since `earlier` stands out.
function drops(dropped, earlier) {
  return Object.entries(dropped)
    .filter(([, count]) => count > 0)
    .map(([cause, count]) => [count > earlier[cause] ? "chip warn" : "chip", `${count.toLocaleString()} ${words(cause)}`]);
}

const chartSpan = (history) => Math.max(history[history.length - 1].time - history[0].time, 10 * STATUS_MS);

// Draws from zero up. A line breaks where a value is unknown or the page was not looking.
function drawChart(chart, history, key, highKey) {
  const end = history[history.length - 1].time;
  const span = chartSpan(history);
  const top = 1.25 * Math.max(...history.map((sample) => sample[highKey || key] || 0)) || 1;
  const runsOf = (name) => {
    const runs = [];
    history.forEach((sample, index) => {
      if (sample[name] === null) return;
      const before = history[index - 1];
      if (!before || before[name] === null || sample.time - before.time > 5 * STATUS_MS) runs.push([]);
      const point = [100 - (100 * (end - sample.time)) / span, 29 - (29 * sample[name]) / top];
      runs[runs.length - 1].push(point.map((value) => value.toFixed(2)));
    });
    return runs;
  };
  const draw = (selector, runs, shape) => chart.querySelector(selector).setAttribute("d", runs.map(shape).join(""));
  const line = (run) => `M${run.join("L")}h0`;
  draw(".line", runsOf(key), line);
  draw(".area", runsOf(key), (run) => `${line(run)}V30H${run[0][0]}Z`);
  if (highKey) draw(".high", runsOf(highKey), line);
}

const viewport = new IntersectionObserver((entries) => {
  for (const entry of entries) {
    const card = cards.get(entry.target.parentElement.dataset.camera);
    if (card) card.inView = entry.isIntersecting;
  }
});

class Card {
  constructor(name) {
    this.name = name;
    this.element = byId("card").content.firstElementChild.cloneNode(true);
    this.element.dataset.camera = name;
    this.history = [];
    this.inView = this.awake = this.loading = false;
    this.due = 0;
    this.failure = "";
    setText(this.part("h2"), name);
    this.part("canvas").setAttribute("aria-label", `Preview of ${name}`);
    this.part("button").addEventListener("click", () => {
      this.awake = !this.awake;
      this.showScreen();
    });
    viewport.observe(this.part(".screen"));
  }

  part(selector) {
    return this.element.querySelector(selector);
  }

  remove() {
    viewport.unobserve(this.part(".screen"));
    this.element.remove();
  }

  get previewed() {
    return connected && (this.camera.on_demand ? this.awake : this.camera.state === "streaming");
  }

  update(camera) {
    this.camera = camera;
    const [word, tone] = verdict(camera);
    const rows = notes(camera);
    this.troubled = rows.length > 0;
    this.element.dataset.tone = tone;
    this.part(".state").className = `state pill ${tone}`;
    setText(this.part(".state"), word);
    this.part(".state").title = `${words(camera.state)} for ${duration(camera.seconds_in_state)}, ${camera.reconnects} reconnects`;
    setText(this.part(".mode"), camera.width ? `${camera.width}×${camera.height} ${camera.format}` : "");
    setText(this.part(".source bdi"), camera.source);
    this.part(".source").title = camera.device ? `${camera.source}\n${camera.device}` : camera.source;
    setRows(this.part(".notes"), rows);
    setRows(this.part(".subscribers"), subscribers(camera));
    this.showCharts();
    const earlier = this.history[Math.max(0, this.history.length - 10)];
    setRows(this.part(".drops"), drops(camera.dropped, earlier.dropped));
    this.showScreen();
  }

  showCharts() {
    const { fps, state, dropped, latency_us: measured, outputs } = this.camera;
    // The daemon's figure is for the last frames that it converted, however long ago.
    const converting = state === "streaming" && Object.values(outputs || {}).some((output) => output.subscribers.length > 0);
    const latency = converting && measured;
    const [p50, p99] = latency ? [latency.p50 / 1000, latency.p99 / 1000] : [null, null];
    const time = Date.now();
    this.history = this.history.filter((sample) => sample.time <= time && time - sample.time < HISTORY_MS);
    this.history.push({ time, fps, p50, p99, dropped });
    setText(this.part(".rate b"), `${fps.toFixed(1)} fps`);
    setText(this.part(".latency b"), latency ? `${figure(p50)} ms` : "–");
    setText(this.part(".rate small"), `last ${duration(chartSpan(this.history) / 1000)}`);
    setText(this.part(".latency small"), latency ? `p99 ${figure(p99)} ms` : "");
    drawChart(this.part(".rate"), this.history, "fps");
    drawChart(this.part(".latency"), this.history, "p50", "p99");
  }

  // A picture that is no longer live is never left on show.
  showScreen() {
    const { state, on_demand: onDemand, seconds_in_state: seconds } = this.camera;
    const canvas = this.part("canvas");
    if (!this.previewed || state !== "streaming") canvas.hidden = true;
    let text = `${capital(words(state))} for ${duration(seconds)}`;
    if (!connected) text = "No status";
    else if (onDemand && !this.awake) text = "On demand";
    else if (state === "streaming" || state === "idle") text = this.failure || "Waiting for a picture";
    setText(this.part(".placeholder"), canvas.hidden ? text : "");
    this.part("button").hidden = !connected || !onDemand;
    const invitation = state === "idle" ? "Wake and preview" : "Preview";
    setText(this.part("button"), this.awake ? "Stop preview" : invitation);
  }

  async loadPicture() {
    const canvas = this.part("canvas");
    this.loading = true;
    this.due = performance.now() + PREVIEW_MS;
    try {
      const { status, body } = await get(`preview/${encodeURIComponent(this.name)}`, this.awake ? { "Framecast-Wake": "1" } : {});
      if (status >= 400) throw new Error(await body.text());
      this.failure = "";
      if (status === 200) {
        const picture = await createImageBitmap(body);
        Object.assign(canvas, { width: picture.width, height: picture.height });
        canvas.getContext("2d").drawImage(picture, 0, 0);
        picture.close();
      }
      canvas.hidden = status !== 200;
    } catch (error) {
      this.failure = `No preview: ${error.message}`;
      this.due = performance.now() + STATUS_MS;
      canvas.hidden = true;
    }
    this.loading = false;
    this.showScreen();
  }
}

function applyFilter() {
  const text = byId("filter").value.trim().toLowerCase();
  for (const card of cards.values()) {
    card.element.hidden = !card.name.toLowerCase().includes(text) || (byId("troubled").checked && !card.troubled);
  }
  byId("nothing").hidden = !connected || [...cards.values()].some((card) => !card.element.hidden);
}

function showSummary(text, tone) {
  byId("summary").className = `pill ${tone}`;
  setText(byId("summary"), text);
  document.title = `${text} · framecast on ${location.hostname}`;
}

function showStatus(status) {
  const cameras = new Map(Object.entries(status.cameras || {}));
  for (const [name, card] of cards) {
    if (cameras.has(name)) continue;
    card.remove();
    cards.delete(name);
  }
  const names = [...cameras.keys()].sort(new Intl.Collator("en", { numeric: true }).compare);
  names.forEach((name, index) => {
    if (!cards.has(name)) {
      cards.set(name, new Card(name));
      byId("cameras").insertBefore(cards.get(name).element, byId("cameras").children[index] || null);
    }
    cards.get(name).update(cameras.get(name));
  });

  const streaming = [...cameras.values()].filter((camera) => camera.state === "streaming").length;
  const troubled = [...cards.values()].filter((card) => card.troubled).length;
  const verb = troubled === 1 ? "needs" : "need";
  const attention = troubled ? ` · ${troubled} ${verb} attention` : "";
  showSummary(`${streaming} of ${cameras.size} streaming${attention}`, troubled ? "warn" : "good");
  const { version, backend, memory } = status;
  setText(byId("daemon"), `${version} · ${backend.toUpperCase()} · ${bytes(memory.used)} of ${bytes(memory.limit)}`);
}

async function refresh() {
  let status = null;
  let outage = ["No connection", "framecast web does not answer."];
  try {
    const reply = await get("status");
    if (reply.status === 200) status = JSON.parse(await reply.body.text());
    if (reply.status === 503) outage = ["No daemon", `${capital((await reply.body.text()).trim())}.`];
  } catch {
    // The outage says so.
  }
  connected = status !== null;
  byId("outage").hidden = connected;
  byId("cameras").classList.toggle("stale", !connected);
  if (connected) {
    showStatus(status);
  } else {
    showSummary(outage[0], "bad");
    setText(byId("outage"), `${outage[1]} This page keeps trying.`);
    for (const card of cards.values()) card.showScreen();
  }
  applyFilter();
}

async function followStatus() {
  for (;;) {
    if (!document.hidden) await refresh().catch(console.error);
    await sleep(STATUS_MS);
  }
}

// Takes the card in view that has waited longest. The server subscribes only while it is asked.
async function followPreviews() {
  for (;;) {
    const [card] = [...cards.values()]
      .filter((each) => !document.hidden && each.inView && each.previewed && !each.loading)
      .sort((a, b) => a.due - b.due);
    const wait = card ? card.due - performance.now() : PREVIEW_MS;
    await (wait > 0 ? sleep(Math.min(wait, PREVIEW_MS)) : card.loadPicture());
  }
}

byId("tools").addEventListener("input", applyFilter);
followStatus();
for (let lane = 0; lane < PREVIEW_LANES; ++lane) followPreviews();
