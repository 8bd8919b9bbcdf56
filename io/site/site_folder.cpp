#include "io/site/site_folder.hpp"

#include <fstream>

#include "host/strings.hpp"
#include "io/formats/hdf5_reader.hpp"
#include "io/formats/hdf5_writer.hpp"

namespace metavox {
namespace {

namespace fs = std::filesystem;

constexpr const char* cache_name = ".metavox-site.h5";
constexpr std::size_t name_length = 16;

bool is_page_name(const Path& name) {
  const std::string stem = name.stem();
  const bool is_digest = stem.size() == name_length && stem.find_first_not_of("0123456789abcdef") == std::string::npos;
  return name.extension() == ".html" && (is_digest || (stem.starts_with("index-") && parse_number(stem.substr(6))));
}

}  // namespace

std::string page_name(std::string_view identity) { return sha256(identity).substr(0, name_length) + ".html"; }

SiteFolder::SiteFolder(const Path& folder)
    : folder_(folder), claim_(folder, Destination::Kind::folder, true, {}, Destination::Role::claim) {
  if (fs::exists(folder) && (!fs::is_directory(folder) || (!fs::is_empty(folder) && !fs::exists(folder / cache_name))))
    throw InputError("{}: exists, and is not a site that metavox built; choose a new or an empty folder",
                     folder.string());
}

Likeness SiteFolder::stored_likeness(const std::string& settings) const {
  hdf5::silence();
  try {
    const hdf5::Reader file(folder_ / cache_name);
    if (file.text_attribute("/", "settings") != settings) return {};
    Likeness read{hdf5::all_of<std::int64_t>(file, "digests"), hdf5::all_of<std::int32_t>(file, "nearest"),
                  hdf5::all_of<float>(file, "cosines")};
    const std::size_t count = read.digests.size();
    read.loadings.values = hdf5::all_of<float>(file, "loadings");
    read.components = {read.loadings.count = read.loadings.values.size() / std::max<std::size_t>(count, 1),
                       hdf5::all_of<float>(file, "components")};
    const bool is_sound =
        read.nearest.size() == Likeness::each * count && read.cosines.size() == read.nearest.size() &&
        std::ranges::all_of(read.nearest, [&](std::int32_t row) { return row < std::ssize(read.digests); });
    return is_sound ? read : Likeness();
  } catch (const hdf5::Error&) {
    return {};  // All of it can be computed again.
  }
}

void SiteFolder::store(const Likeness& likeness, const std::string& settings) const {
  hdf5::Writer file("metavox site", 1, 1);
  file.set_attribute("/", "settings", settings);
  file.write<std::int64_t>("digests", likeness.digests);
  file.write<std::int32_t>("nearest", likeness.nearest);
  file.write<float>("cosines", likeness.cosines);
  file.write<float>("loadings", likeness.loadings.values);
  file.write<float>("components", likeness.components.values);
  const std::string bytes = std::move(file).finish();
  fs::create_directories(folder_);
  if (file_start(folder_ / cache_name, bytes.size() + 1) != bytes) write_file(folder_ / cache_name, bytes);
  for (const std::string_view section : site_sections) fs::create_directory(folder_ / section);
}

void SiteFolder::put(const std::string& name, std::string_view bytes) {
  const bool is_there = file_start(folder_ / name, bytes.size() + 1) == bytes;
  if (!is_there) {
    // Without write_file's wait for the disk, which would take minutes for all pages.
    std::ofstream file(folder_ / name, std::ios::binary);
    file.write(bytes.data(), std::ssize(bytes));
    file.close();
    if (!file) throw std::system_error(errno, std::generic_category(), "could not write " + (folder_ / name).string());
  }
  const std::scoped_lock lock(mutex_);
  ++(is_there ? unchanged : written);
  names_.insert(name);
}

void SiteFolder::put(const std::string& name, const std::string& digest, const std::function<std::string()>& make) {
  const std::string ending = "<!-- " + digest + " -->\n";
  std::string found(ending.size(), '\0');
  std::ifstream(folder_ / name, std::ios::binary)
      .seekg(-std::ssize(found), std::ios::end)
      .read(found.data(), std::ssize(found));
  if (found != ending) return put(name, make() + ending);
  const std::scoped_lock lock(mutex_);
  ++unchanged;
  names_.insert(name);
}

void SiteFolder::finish() {
  for (const std::string_view section : site_sections) {
    for (const Path& file : files_in(folder_ / section)) {
      if (is_page_name(file.filename()) && !names_.contains(section / file.filename()))
        removed += fs::remove(file) ? 1 : 0;
    }
  }
}

}  // namespace metavox
