// The slice viewer of a report, and the saving of its figures.
"use strict";

const byId = (id) => document.getElementById(id);
const numbersIn = (text) => text.split(" ").map(Number);

function bytesOf(element) {
  const text = atob(element.textContent);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; ++i) bytes[i] = text.charCodeAt(i);
  return bytes;
}

async function unpacked(element, format) {
  const stream = new Blob([bytesOf(element)]).stream().pipeThrough(new DecompressionStream(format));
  const parts = [];
  for (const reader = stream.getReader(); ; ) {
    const { done, value } = await reader.read();
    if (done) return new Uint8Array(await new Blob(parts).arrayBuffer());
    parts.push(value);
  }
}

function save(name, content) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([content]));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}

// Gives the index of the voxel at a point, or -1.
function locator(element) {
  const [nx, ny, nz] = numbersIn(element.dataset.size);
  const m = numbersIn(element.dataset.toVoxel);
  return ([x, y, z]) => {
    const i = Math.floor(m[0] * x + m[1] * y + m[2] * z + m[3] + 0.5001);
    const j = Math.floor(m[4] * x + m[5] * y + m[6] * z + m[7] + 0.5001);
    const k = Math.floor(m[8] * x + m[9] * y + m[10] * z + m[11] + 0.5001);
    return i < 0 || j < 0 || k < 0 || i >= nx || j >= ny || k >= nz ? -1 : (k * ny + j) * nx + i;
  };
}

async function readAnatomy(element) {
  if (!element) return () => 150;
  const greys = (await unpacked(element, "gzip")).subarray(Number(element.dataset.offset));
  const shades = numbersIn(element.dataset.shades);
  const locate = locator(element);
  return (mm) => shades[greys[locate(mm)] ?? 0];
}

// A layer holds whole numbers of steps, as their low bytes and then their high bytes, and a colour for each number.
async function readLayer(element) {
  const bytes = await unpacked(element, "deflate");
  const most = Number(element.dataset.most);
  const count = numbersIn(element.dataset.size).reduce((a, b) => a * b);
  const locate = locator(element);
  return {
    most,
    step: Number(element.dataset.step),
    least: Number(element.dataset.least),
    peak: numbersIn(element.dataset.peak),
    title: element.dataset.title,
    colourOf: (steps) => bytes.subarray(2 * count + 4 * (steps + most), 2 * count + 4 * (steps + most + 1)),
    stepsAt(mm) {
      const at = locate(mm);
      return at < 0 ? 0 : ((bytes[at] | (bytes[count + at] << 8)) << 16) >> 16;
    },
  };
}

class Viewer {
  constructor(shadeAt) {
    this.shadeAt = shadeAt;
    this.layers = new Map();
    const bounds = numbersIn(byId("slices").dataset.bounds);
    [this.low, this.high] = [bounds.slice(0, 3), bounds.slice(3)];
    this.pixel = Math.max(...this.high.map((high, axis) => high - this.low[axis])) / 376;
    this.at = [0, 0, 0];
    this.fields = [..."xyz"].map(byId);
    this.views = [[0, 1, 2], [1, 0, 2], [2, 0, 1]].map((axes) => this.addView(...axes));
    for (const field of this.fields) field.oninput = () => this.go(this.fields.map((own) => Number(own.value)), field);
    byId("layer").onchange = (event) => this.show(event.target.selectedIndex);
    byId("threshold").oninput = () => this.draw();
  }

  addView(axis, across, up) {
    const canvas = byId("slices").appendChild(document.createElement("canvas"));
    canvas.width = Math.ceil((this.high[across] - this.low[across]) / this.pixel);
    canvas.height = Math.ceil((this.high[up] - this.low[up]) / this.pixel);
    canvas.style.flex = `${canvas.width} 1 0`;
    canvas.onpointerdown = canvas.onpointermove = (event) => {
      if (event.buttons !== 1) return;
      const scale = (this.pixel * canvas.width) / canvas.clientWidth;
      const mm = [...this.at];
      mm[across] = Math.round(this.low[across] + event.offsetX * scale);
      mm[up] = Math.round(this.high[up] - event.offsetY * scale);
      this.go(mm);
    };
    return { canvas, axis, across, up };
  }

  // Without a place, another layer keeps the crosshairs unless it has nothing there.
  async show(index, mm) {
    const element = byId(`layer-${index}`);
    if (element && !this.layers.has(index)) this.layers.set(index, await readLayer(element));
    const isFirst = !this.layer;
    if (element && this.layer !== this.layers.get(index)) {
      this.layer = this.layers.get(index);
      byId("layer").selectedIndex = index;
      Object.assign(byId("threshold"), { max: this.layer.most, value: 0 });
      this.drawBar();
    }
    const moves = this.layer && (isFirst || this.layer.stepsAt(this.at) === 0);
    this.go(mm ?? (moves ? this.layer.peak : this.at));
  }

  go(mm, typedField) {
    this.at = mm;
    this.fields.forEach((field, axis) => field === typedField || (field.value = Number(mm[axis].toFixed(2))));
    this.draw();
  }

  valueText(steps) {
    return String(Number((steps * this.layer.step).toPrecision(5)));
  }

  draw() {
    const threshold = Number(byId("threshold").value);
    for (const view of this.views) this.drawView(view, threshold);
    if (!this.layer) return;
    byId("value").textContent = `${this.valueText(this.layer.stepsAt(this.at))} (${this.layer.title})`;
    byId("hidden").textContent = this.valueText(threshold);
  }

  drawView({ canvas, axis, across, up }, threshold) {
    const context = canvas.getContext("2d");
    const image = context.createImageData(canvas.width, canvas.height);
    const mm = [...this.at];
    for (let y = 0, out = 0; y < canvas.height; ++y) {
      mm[up] = this.high[up] - (y + 0.5) * this.pixel;
      for (let x = 0; x < canvas.width; ++x, out += 4) {
        mm[across] = this.low[across] + (x + 0.5) * this.pixel;
        const shade = this.shadeAt(mm);
        const steps = this.layer ? this.layer.stepsAt(mm) : 0;
        const colour = steps !== 0 && Math.abs(steps) >= threshold ? this.layer.colourOf(steps) : null;
        for (let i = 0; i < 3; ++i) image.data[out + i] = colour ? shade + ((colour[i] - shade) * colour[3]) / 255 : shade;
        image.data[out + 3] = 255;
      }
    }
    context.putImageData(image, 0, 0);
    const [x, y] = [(this.at[across] - this.low[across]) / this.pixel, (this.high[up] - this.at[up]) / this.pixel];
    context.fillStyle = "#009e73";
    for (const [from, length] of [[-1008, 1000], [8, 1000]]) {
      context.fillRect(x + from, Math.floor(y), length, 1);
      context.fillRect(Math.floor(x), y + from, 1, length);
    }
    context.fillStyle = "#1e1e22";
    context.font = "16px sans-serif";
    context.fillText(axis === 0 ? "P" : "L", 4, 16);
    context.fillText(axis === 0 ? "A" : "R", canvas.width - 16, 16);
  }

  drawBar() {
    const { least, most, colourOf } = this.layer;
    const image = new ImageData(byId("bar").width, 1);
    for (let x = 0; x < image.width; ++x) {
      image.data.set(colourOf(Math.round(least + ((most - least) * x) / (image.width - 1))), 4 * x);
    }
    byId("bar").getContext("2d").putImageData(image, 0, 0);
    byId("least").textContent = this.valueText(least);
    byId("most").textContent = this.valueText(most);
  }
}

async function startViewer() {
  const viewer = new Viewer(await readAnatomy(byId("anatomy")));
  await viewer.show(0);
  for (const row of document.querySelectorAll("tr[tabindex]")) {
    row.onclick = () => {
      document.querySelector("tr.chosen")?.classList.remove("chosen");
      row.classList.add("chosen");
      viewer.show(Number(row.dataset.layer ?? byId("layer").selectedIndex), row.dataset.mm && numbersIn(row.dataset.mm));
      byId("slices").scrollIntoView({ block: "nearest" });
    };
    row.onkeydown = (event) => event.key === "Enter" && row.click();
  }
  byId("slices").dataset.ready = "yes";
}

for (const button of document.querySelectorAll("button[data-figure]")) {
  const svg = button.closest("figure").querySelector("svg");
  button.onclick = () => save(`${button.dataset.figure}.svg`, new XMLSerializer().serializeToString(svg));
}
if (byId("slices")) startViewer();
