#include "io/formats/zip.hpp"

#include <zip.h>

#include "host/errors.hpp"

namespace metavox {

ZipArchive::ZipArchive(std::string_view bytes, std::string name)
    : name_(std::move(name)), archive_(nullptr, zip_discard) {
  zip_source_t* source = zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr);
  if (source != nullptr) archive_.reset(zip_open_from_source(source, ZIP_RDONLY, nullptr));
  if (archive_) return;
  zip_source_free(source);
  throw InputError("{}: is not a whole zip archive; it may be truncated", name_);
}

std::optional<std::string> ZipArchive::find(const std::string& member, std::size_t limit) const {
  zip_stat_t stat;
  if (zip_stat(archive_.get(), member.c_str(), ZIP_FL_NOCASE, &stat) != 0) return std::nullopt;
  // Deflate shrinks real data far less than this; it can reach 1,032 times.
  constexpr std::size_t max_ratio = 700;
  if (stat.size > limit || (stat.size > (1 << 24) && stat.size / max_ratio > stat.comp_size)) {
    throw InputError("{}: {} unpacks to {} MiB; the limits are {} MiB and {} times its packed size", name_, member,
                     stat.size >> 20, limit >> 20, max_ratio);
  }
  const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file(zip_fopen_index(archive_.get(), stat.index, 0),
                                                               zip_fclose);
  if (!file) throw InputError("{}: cannot open {}: {}", name_, member, zip_strerror(archive_.get()));
  // Asking for one byte more reaches the end, where the checksum is tested, and exposes a false size.
  std::string content(stat.size + 1, '\0');
  if (zip_fread(file.get(), content.data(), content.size()) != static_cast<zip_int64_t>(stat.size) ||
      zip_fread(file.get(), &content.back(), 1) != 0) {
    throw InputError("{}: {} is damaged", name_, member);
  }
  content.pop_back();
  return content;
}

std::string ZipArchive::read(const std::string& member, std::size_t limit) const {
  std::optional<std::string> content = find(member, limit);
  if (!content) throw InputError("{}: has no part {}", name_, member);
  return std::move(*content);
}

}  // namespace metavox
