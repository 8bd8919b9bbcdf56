#pragma once

#include "host/model/mesh.hpp"

namespace metavox {

/// The points and triangles of a GIFTI surface, as they are stored. `name` is for messages.
Mesh parse_gifti(std::string_view bytes, const std::string& name);

}  // namespace metavox
