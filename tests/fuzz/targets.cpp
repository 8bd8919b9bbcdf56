// libFuzzer targets. A parser may refuse its input with an InputError; anything else is a fault.

#include <unistd.h>

#include <fstream>

#include "host/errors.hpp"
#include "host/factor/factorize.hpp"
#include "host/literature/collect.hpp"
#include "host/literature/select.hpp"
#include "host/parcellation/parcellate.hpp"
#include "io/foci/brede.hpp"
#include "io/foci/corpus.hpp"
#include "io/foci/nimads.hpp"
#include "io/foci/open.hpp"
#include "io/foci/sleuth.hpp"
#include "io/foci/table.hpp"
#include "io/formats/gifti.hpp"
#include "io/formats/gzip.hpp"
#include "io/formats/hdf5_writer.hpp"
#include "io/formats/nifti.hpp"
#include "io/formats/npz.hpp"
#include "io/formats/numeric_table.hpp"
#include "io/formats/text.hpp"
#include "io/inputs/citations.hpp"
#include "io/inputs/effect_table.hpp"
#include "io/inputs/matrix_file.hpp"
#include "io/inputs/name_tables.hpp"
#include "io/inputs/tensor_file.hpp"
#include "io/parcellation/open.hpp"
#include "tests/support/archives.hpp"

namespace metavox::test {
namespace {

/// An input of several files has a ~ between them.
std::string next_part(std::string_view& bytes) {
  std::string part(bytes.substr(0, bytes.find('~')));
  bytes.remove_prefix(std::min(bytes.size(), part.size() + 1));
  return part;
}

Path scratch() {
  static const struct Folder {
    Path path = std::filesystem::temp_directory_path() / ("metavox-fuzz-" + std::to_string(getpid()));
    Folder() { std::filesystem::create_directory(path); }
    ~Folder() { std::filesystem::remove_all(path); }
  } folder;
  return folder.path;
}

Path put(const std::string& name, std::string_view bytes) {
  std::ofstream(scratch() / name, std::ios::binary) << bytes;
  return scratch() / name;
}

/// Whatever is read must also go through selection, pooling and every writer.
void use(const Sources& sources, Findings& findings) {
  const Choice choice{.default_space = Space::mni, .sign = SignChoice::both};
  const Literature literature = collect(select_all(sources), choice, true, findings).literature;
  collect(select_all(sources), {.pool = "study"}, false, findings);
  if (findings.notes().size() + sleuth_text(literature, Space::mni).size() + table_text(literature, ',').size() == 0)
    std::abort();
  if (!InputJson::accept(nimads_text(literature))) std::abort();
}

template <class Read>
void parse(Read read) {
  Findings findings;
  Sources sources;
  sources.push_back(source_in_memory(read(Reading("input", findings))));
  use(sources, findings);
}

void open(const Path& path) {
  InputFiles files;
  Findings findings;
  use(open_sources({path}, files, findings), findings);
}

void fuzz_selection(std::string_view text) {
  Findings findings;
  Literature literature =
      read_table("study,x,y,z,task,year,title\nA,1,2,3,go,2010,x y\nB,4,5,6,7\n", ',', Reading("input", findings));
  literature.features = {{{"words", {"pain", "a b"}}, {{{0}, {1}}, {{1}, {2}}}}};
  Sources sources;
  sources.push_back(source_in_memory(std::move(literature)));
  const auto load_mask = [](const std::string&) {
    return Mask({{2, 2, 2}}, [](int, int, auto inside) { inside[0] = 1; });
  };
  const Choice choice{.default_space = Space::mni};
  select(sources, Expression::parse(text), {.choice = choice, .load_mask = load_mask});
}

/// Checksums would stop nearly every mutation of a real file, so each part becomes a dataset of a sound one.
Path hdf5_of(std::string_view bytes, hdf5::Writer writer, const std::vector<std::string>& paths) {
  const std::map<std::string, std::size_t> widths{
      {"foci/xyz", 3}, {"grid/voxels", 3}, {"grid/affine", 4}, {"matrix", 2}};
  for (const std::string& path : paths) {
    const std::string part = next_part(bytes);
    const std::size_t columns = widths.contains(path) ? widths.at(path) : 0;
    const std::vector<std::int8_t> values(part.begin(), part.end() - (columns > 0 ? part.size() % columns : 0));
    if (!values.empty()) writer.write<std::int8_t>(path, values, {columns, 2});
  }
  return put("input.h5", std::move(writer).finish());
}

/// Whatever is read must also go through a factorization.
void fuzz_matrix(std::string_view bytes) {
  const Path path = hdf5_of(bytes, {"metavox matrix", 1, 1},
                            {"x/shape", "x/indptr", "x/indices", "x/data", "matrix", "experiments/name/offsets",
                             "experiments/name/bytes", "grid/shape", "grid/affine", "grid/voxels"});
  const Workspace space({}, 0);
  const UserMatrix matrix = open_matrix(path.string() + (bytes.starts_with('~') ? "" : ":/x"), 1);
  const auto method = static_cast<FactorMethod>(bytes.size() % 4);
  const Factors factors =
      factorize(space, load(space, matrix.source, {200, method == FactorMethod::nmf}).matrix, {method, {2, 20}});
  if (!std::ranges::all_of(factors.loadings.values, [](float value) { return std::isfinite(value); })) std::abort();
}

void fuzz_corpus(std::string_view bytes) {
  open(
      hdf5_of(bytes, {corpus_format, corpus_format_version, 1},
              {"experiments/first_focus", "foci/xyz", "foci/space", "experiments/paper", "papers/id/offsets",
               "papers/id/bytes", "foci/label/offsets", "foci/label/bytes", "experiments/first_tag", "tags/key/offsets",
               "tags/key/bytes", "tags/value/offsets", "tags/value/bytes", "features/0/term/offsets",
               "features/0/term/bytes", "features/0/first_entry", "features/0/experiment", "features/0/weight"}));
}

/// The bytes as a stored chunk, and as one that is packed and unpacked.
void fuzz_chunk(std::string_view bytes) {
  for (const std::size_t width : {1, 2, 4, 8}) {
    const hdf5::ChunkFilters filters{width, true, width == 4};
    std::string stored(bytes);
    std::string chunk(32 * width, '\0');
    static_cast<void>(filters.unpack(stored, chunk));
    const std::string whole(bytes.substr(0, bytes.size() / width * width));
    if (whole.empty()) return;
    stored = filters.packed(whole);
    chunk.resize(whole.size());
    if (!filters.unpack(stored, chunk) || chunk != whole) std::abort();
  }
}

void fuzz_npz(std::string_view bytes) {
  std::map<std::string, std::string> members;
  for (const char* name : {"format.npy", "shape.npy", "indptr.npy", "indices.npy", "data.npy"})
    members[name] = next_part(bytes);
  members["row.npy"] = members["indptr.npy"];
  members["col.npy"] = members["indices.npy"];
  read_sparse_npz(zip_bytes(members, false), "input", 3, 2);
}

void fuzz_folder(std::string_view bytes, const std::string& first, const std::string& second) {
  put(first, next_part(bytes));
  put(second, bytes);
  open(scratch());
}

/// Whatever is read must also go through a short chain.
void fuzz_profiles(const Path& path) {
  InputFiles files;
  Findings findings;
  const Resources resources{.memory_bytes = 1e8};
  const std::optional<Profiles> profiles = open_profiles(std::array{path}, {}, files, findings, resources);
  if (!profiles) return;
  const Parcellation found =
      parcellate(*profiles, {.sampling = {.chains = 1, .sweeps = 4, .burn_in = 0}}, resources, findings);
  if (!std::isfinite(found.posterior.traces[0].back().log_density)) std::abort();
}

void fuzz_dot(std::string_view bytes) {
  const Path matrix = put("fdt_matrix2.dot", next_part(bytes));
  put("coords_for_fdt_matrix2", bytes);
  fuzz_profiles(matrix);
}

using Target = void (*)(std::string_view);
Target target = nullptr;

const std::map<std::string, Target> targets{
    {"sleuth",
     [](std::string_view bytes) {
       parse([&](const Reading& in) { return read_sleuth(decode_text(std::string(bytes), ""), in); });
     }},
    {"table",
     [](std::string_view text) {
       parse([&](const Reading& in) { return read_table(text, table_delimiter(text).value_or(','), in); });
     }},
    {"workbook",
     [](std::string_view rows) {
       parse([&](const Reading& in) {
         return read_workbook(xlsx_bytes({std::string(rows)}, "<si><t>study</t></si>", false), in);
       });
     }},
    {"json",
     [](std::string_view text) {
       const InputJson document = parse_json(std::string(text), "input");
       parse([&](const Reading& in) {
         return is_studyset(document) ? read_studyset(document, {}, in) : read_nimare_dataset(document, in);
       });
     }},
    {"sdm", [](std::string_view bytes) { fuzz_folder(bytes, "sdm_table.txt", "A.spm_brett.txt"); }},
    {"release", [](std::string_view bytes) { fuzz_folder(bytes, "metadata.tsv", "coordinates.tsv"); }},
    {"npz", fuzz_npz},
    {"npy",
     [](std::string_view bytes) {
       static_cast<void>(read_npy_tensor(bytes, "input").in_order(Tensor::Order::first_fastest));
     }},
    {"subjects", [](std::string_view bytes) { parse_numeric_table(std::string(bytes), "input"); }},
    {"network", [](std::string_view bytes) { parse_text_matrix(std::string(bytes), "input"); }},
    {"corpus", fuzz_corpus},
    {"matrix", fuzz_matrix},
    {"profiles", [](std::string_view bytes) { fuzz_profiles(put("profiles.csv", bytes)); }},
    {"dot", fuzz_dot},
    {"selection", fuzz_selection},
    {"nifti",
     [](std::string_view bytes) {
       parse_image(bytes, "input", {});
       parse_mask(bytes, "input", {}, 1);
     }},
    {"labels", [](std::string_view bytes) { parse_atlas_names(bytes, "input"); }},
    {"ontology", [](std::string_view bytes) { parse_ontology(bytes, "input"); }},
    {"brede", [](std::string_view text) { parse([&](const Reading& in) { return read_brede(text, in, text); }); }},
    {"citations",
     [](std::string_view bytes) {
       parse_citations(std::string(bytes), "input");
       index_names(parse_cited_names(std::string(bytes), "input", true));
     }},
    {"effects",
     [](std::string_view bytes) {
       Findings findings;
       const EffectTable table = parse_effects(std::string(bytes), "input", {}, findings);
       pool(table.effects, EffectModel::reml);
       egger_test(table.effects);
     }},
    {"gifti", [](std::string_view bytes) { parse_gifti(bytes, "input"); }},
    {"chunk", fuzz_chunk},
    {"gzip", [](std::string_view bytes) { gunzip_if_packed(std::string(bytes), "input", 1 << 20); }},
};

}  // namespace
}  // namespace metavox::test

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** argv) {
  const std::string program = **argv;
  metavox::test::target = metavox::test::targets.at(program.substr(program.rfind('_') + 1));
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    metavox::test::target({reinterpret_cast<const char*>(data), size});
  } catch (const metavox::InputError&) {
    return 0;
  }
  return 0;
}
