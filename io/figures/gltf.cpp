#include <algorithm>
#include <cmath>

#include "io/figures/scene.hpp"
#include "io/formats/json.hpp"
#include "io/formats/markup.hpp"

namespace metavox::figures {
namespace {

// OpenGL's numbers, which glTF uses.
constexpr int unsigned_short = 5123, unsigned_int = 5125, single = 5126, vertex_buffer = 34962, index_buffer = 34963;

class Gltf {
 public:
  explicit Gltf(const Scene& scene) {
    document = {{"asset", {{"version", "2.0"}, {"generator", "metavox"}}},
                {"scene", 0},
                {"scenes", {{{"nodes", {0}}}}},
                {"nodes",
                 {{{"name", "millimetres, RAS"},
                   {"rotation", {-std::sqrt(0.5), 0, 0, std::sqrt(0.5)}},
                   {"scale", {1e-3, 1e-3, 1e-3}}}}}};
    for (const Solid& solid : scene.solids) add_node(0, {{"name", solid.name}, {"mesh", add_mesh(solid)}});
    for (std::size_t i = 0; i < scene.layers.size(); ++i) {
      if (scene.layers[i].foci.empty()) continue;
      const std::size_t glyph = add_mesh(glyph_of(i, scene.layers[i].colour));
      const std::size_t layer = add_node(0, {{"name", scene.layers[i].name}});
      for (Vec3 mm : scene.layers[i].foci) {
        for (double& own : mm) own = std::round(own * 1e3) / 1e3;
        add_node(layer, {{"mesh", glyph}, {"translation", mm}});
      }
    }
    if (!buffer.empty()) document["buffers"] = {{{"byteLength", buffer.size()}}};
  }

  Json document;
  std::string buffer;

 private:
  std::size_t add(const char* list, Json entry) {
    document[list].push_back(std::move(entry));
    return document[list].size() - 1;
  }

  std::size_t add_node(std::size_t parent, Json node) {
    const std::size_t index = add("nodes", std::move(node));
    document["nodes"][parent]["children"].push_back(index);
    return index;
  }

  template <class T, class Rows>
  std::size_t add_values(const Rows& rows, int type) {
    std::vector<T> values;
    values.reserve(3 * rows.size());
    for (const auto& row : rows)
      values.insert(values.end(), {static_cast<T>(row[0]), static_cast<T>(row[1]), static_cast<T>(row[2])});
    const bool are_vectors = type == single;
    const std::size_t view = add("bufferViews", {{"buffer", 0},
                                                 {"byteOffset", buffer.size()},
                                                 {"byteLength", values.size() * sizeof(T)},
                                                 {"target", are_vectors ? vertex_buffer : index_buffer}});
    buffer.append(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
    buffer.resize((buffer.size() + 3) / 4 * 4);
    Json accessor{{"bufferView", view},
                  {"componentType", type},
                  {"count", are_vectors ? rows.size() : values.size()},
                  {"type", are_vectors ? "VEC3" : "SCALAR"}};
    for (int axis = 0; are_vectors && axis < 3; ++axis) {
      const auto [least, most] = std::ranges::minmax_element(rows, {}, [&](const auto& row) { return row[axis]; });
      accessor["min"].push_back(static_cast<T>((*least)[axis]));
      accessor["max"].push_back(static_cast<T>((*most)[axis]));
    }
    return add("accessors", std::move(accessor));
  }

  std::size_t add_mesh(const Solid& solid) {
    const auto linear = [](int srgb) { return std::pow(srgb / 255.0, 2.2); };
    const Colour& own = solid.colour;
    const Mesh& mesh = solid.mesh;
    const Json surface{{"baseColorFactor", {linear(own.r), linear(own.g), linear(own.b), own.a / 255.0}},
                       {"metallicFactor", 0},
                       {"roughnessFactor", 0.6}};
    Json primitive{{"material", add("materials", {{"pbrMetallicRoughness", surface},
                                                  {"alphaMode", own.a < 255 ? "BLEND" : "OPAQUE"}})}};
    primitive["attributes"]["POSITION"] = add_values<float>(mesh.points, single);
    primitive["attributes"]["NORMAL"] = add_values<float>(mesh.normals(), single);
    primitive["indices"] = mesh.points.size() < 0xFFFF ? add_values<std::uint16_t>(mesh.triangles, unsigned_short)
                                                       : add_values<std::uint32_t>(mesh.triangles, unsigned_int);
    return add("meshes", {{"primitives", Json::array({primitive})}});
  }
};

std::string word(std::size_t value) {
  return {reinterpret_cast<const char*>(std::array{static_cast<std::uint32_t>(value)}.data()), 4};
}

}  // namespace

std::string glb_bytes(const Scene& scene) {
  const Gltf gltf(scene);
  std::string text = json_text(gltf.document, -1);
  text.resize((text.size() + 3) / 4 * 4, ' ');
  std::string chunks = word(text.size()) + "JSON" + text;
  if (!gltf.buffer.empty()) chunks += word(gltf.buffer.size()) + "BIN" + '\0' + gltf.buffer;
  return "glTF" + word(2) + word(12 + chunks.size()) + chunks;
}

std::string gltf_text(const Scene& scene) {
  Gltf gltf(scene);
  if (!gltf.buffer.empty())
    gltf.document["buffers"][0]["uri"] = "data:application/octet-stream;base64," + base64(gltf.buffer);
  return json_text(gltf.document, -1);
}

}  // namespace metavox::figures
