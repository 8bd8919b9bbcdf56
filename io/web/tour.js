// The dimension tour: sliders for the columns' weights, and a walk through random ones.
"use strict";
(() => {
  const canvas = document.getElementById("tour");
  const sliders = [...document.querySelectorAll("#weights input")];
  const numbers = (text) => (text ? text.split(" ").map(Number) : []);
  const [xs, ys, totals, features, stops, hollow] = ["x", "y", "totals", "features", "stops", "hollow"].map((name) =>
    numbers(canvas.dataset[name]),
  );
  const colours = canvas.dataset.colours.split(" ");
  const axes = sliders.map((slider) => numbers(slider.dataset.axis));
  const start = sliders.map((slider) => Number(slider.defaultValue));
  const count = sliders.length;
  const route = [start];
  for (let first = 0; first < stops.length; first += count) route.push(stops.slice(first, first + count));

  // A weight moves a point along its column's axis. Columns without a slider stay as they were.
  function pointsAt(weights) {
    return xs.map((_, row) => {
      let total = totals[row] ?? 1;
      let [x, y] = [xs[row] * total, ys[row] * total];
      for (let k = 0; k < count; ++k) {
        const feature = features[row * count + k];
        x += (weights[k] - start[k]) * feature * axes[k][0];
        y += (weights[k] - start[k]) * feature * axes[k][1];
        if (totals.length) total += (Math.abs(weights[k]) - Math.abs(start[k])) * Math.abs(feature);
      }
      return total > 1e-6 * (totals[row] ?? 1) ? [x / total, y / total] : [0, 0];
    });
  }

  // Each frame is centred, since a column's mean would only carry the whole cloud about. One scale serves all frames.
  function centred(points) {
    const mean = [0, 1].map((axis) => points.reduce((sum, point) => sum + point[axis], 0) / points.length);
    return points.map(([x, y]) => [x - mean[0], y - mean[1]]);
  }
  const reachOf = (points) => Math.max(1e-300, ...points.map(([x, y]) => Math.max(Math.abs(x), Math.abs(y))));
  let reach = Math.max(...route.map((weights) => reachOf(centred(pointsAt(weights)))));

  function show(weights) {
    sliders.forEach((slider, k) => {
      slider.value = weights[k];
      slider.nextElementSibling.value = weights[k].toFixed(2);
    });
    canvas.points = pointsAt(weights);
    const points = centred(canvas.points);
    reach = Math.max(reach, reachOf(points));
    const context = canvas.getContext("2d");
    const [middle, scale] = [canvas.width / 2, (0.47 * canvas.width) / reach];
    context.clearRect(0, 0, canvas.width, canvas.height);
    context.lineWidth = 2.5;
    points.forEach(([x, y], row) => {
      context.beginPath();
      context.arc(middle + scale * x, middle - scale * y, points.length > 500 ? 3.5 : 7, 0, 2 * Math.PI);
      context.fillStyle = context.strokeStyle = colours[row];
      hollow[row] ? context.stroke() : context.fill();
    });
  }

  const framesEach = 30;
  const play = document.getElementById("play");
  let [timer, frame] = [null, 0];
  function step() {
    const stop = Math.floor(++frame / framesEach);
    const [from, to] = [route[stop % route.length], route[(stop + 1) % route.length]];
    show(from.map((weight, k) => weight + ((to[k] - weight) * (frame % framesEach)) / framesEach));
  }
  function pause() {
    clearInterval(timer);
    timer = null;
    play.textContent = "Start the tour";
  }
  play.onclick = () => {
    if (timer) return pause();
    timer = setInterval(step, 60);
    play.textContent = "Pause";
  };
  document.getElementById("reset").onclick = () => {
    pause();
    frame = 0;
    show(start);
  };
  for (const slider of sliders) {
    slider.oninput = () => {
      pause();
      show(sliders.map((own) => Number(own.value)));
    };
  }
  show(start);
})();
