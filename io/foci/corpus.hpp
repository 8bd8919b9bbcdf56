#pragma once
// A literature in HDF5. docs/corpus.md gives the layout.

#include "host/model/source.hpp"
#include "io/formats/files.hpp"

namespace metavox {

inline constexpr const char* corpus_format = "metavox corpus";
inline constexpr int corpus_format_version = 1;

inline bool is_hdf5(std::string_view bytes) { return bytes.starts_with("\x89HDF\r\n\x1a\n"); }

std::string corpus_bytes(const Literature& literature, int threads);

/// Reads nothing but the layout until it is asked, and then a chunk at a time.
std::unique_ptr<Source> open_corpus(const Path& path);

/// The text fields of a paper, by their names in the file.
inline constexpr std::array<std::pair<const char*, std::string Paper::*>, 5> paper_texts{{{"title", &Paper::title},
                                                                                          {"authors", &Paper::authors},
                                                                                          {"journal", &Paper::journal},
                                                                                          {"doi", &Paper::doi},
                                                                                          {"text", &Paper::text}}};

}  // namespace metavox
