// The rotatable view of a report: its glTF file, shown by three.js.
"use strict";

function startScene(holder, model) {
  const canvas = document.createElement("canvas");
  const context = canvas.getContext("webgl", { antialias: true, preserveDrawingBuffer: true });
  if (!context) {
    holder.textContent = "This browser has no WebGL. Save the model, and open it in a 3-D viewer.";
    holder.style.height = "auto";
    holder.dataset.ready = "no";
    return;
  }
  const renderer = new THREE.WebGLRenderer({ canvas, context });
  renderer.setPixelRatio(devicePixelRatio);
  renderer.setClearColor(0xffffff);
  renderer.gammaOutput = true;
  holder.append(canvas);

  const camera = new THREE.PerspectiveCamera(25, 1, 0.01, 10);
  camera.position.set(0.1, 0.27, 0.33);
  const lamp = new THREE.DirectionalLight(0xffffff, 0.75);
  lamp.position.set(-0.3, 0.5, 1);
  camera.add(lamp, lamp.target);
  const scene = new THREE.Scene().add(model.scene, camera, new THREE.AmbientLight(0xffffff, 0.4));
  // Translucent shells are nested, so the inner ones, which come later in the file, are drawn first.
  model.scene.children[0].children.forEach((solid, index) => {
    if (!solid.material?.transparent) return;
    solid.material.depthWrite = false;
    solid.renderOrder = solid.name === "brain" ? 1 : -index;
  });
  const controls = new THREE.OrbitControls(camera, canvas);
  controls.target.set(0, 0.004, 0.017);

  const marks = [["L", -0.088, 0, 0.017], ["R", 0.088, 0, 0.017], ["A", 0, 0, -0.088], ["P", 0, 0, 0.122]].map(
    ([name, ...place]) => [Object.assign(holder.appendChild(document.createElement("span")), { textContent: name }), place],
  );
  const draw = () => {
    renderer.render(scene, camera);
    for (const [mark, place] of marks) {
      const { x, y } = new THREE.Vector3(...place).project(camera);
      Object.assign(mark.style, { left: `${50 + 50 * x}%`, top: `${50 - 50 * y}%` });
    }
  };
  const fit = () => {
    renderer.setSize(holder.clientWidth, holder.clientHeight);
    camera.aspect = holder.clientWidth / holder.clientHeight;
    camera.updateProjectionMatrix();
    controls.update();
    draw();
  };
  controls.addEventListener("change", draw);
  addEventListener("resize", fit);
  fit();
  holder.dataset.ready = "yes";
}

unpacked(byId("model"), "deflate").then((bytes) => {
  byId("save-model").onclick = () => save("scene.glb", bytes);
  new THREE.GLTFLoader().parse(bytes.buffer, "", (model) => startScene(byId("scene"), model), console.error);
});
