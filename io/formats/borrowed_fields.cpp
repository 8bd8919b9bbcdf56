#include "io/formats/borrowed_fields.hpp"

#include <isa-l/crc.h>

#include <array>
#include <fstream>

#include "io/formats/hdf5.hpp"

namespace metavox {
namespace {

/// Before a field's name; alone, it names the file.
constexpr const char* mark = "@";

struct Place {
  std::uint64_t offset, size, checksum;
};

std::uint64_t checksum_of(std::string_view bytes) {
  return crc32_gzip_refl(0, reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
}

}  // namespace

void borrow_field(WorkRecord& record, const std::string& name, std::string_view bytes, const Path& file,
                  std::size_t offset) {
  record.fields[mark] = file.string();
  record.put<Place>(mark + name, std::array{Place{offset, bytes.size(), checksum_of(bytes)}});
}

std::string* lender_of(WorkRecord& record) { return record.fields.contains(mark) ? &record.fields[mark] : nullptr; }

WorkRecord with_own_fields(WorkRecord record, const Path& folder) {
  if (lender_of(record) == nullptr) return record;
  const Path path = folder / *lender_of(record);
  std::ifstream file(path, std::ios::binary);
  WorkRecord own;
  for (const auto& [name, value] : record.fields) {
    if (!name.starts_with(mark)) own.fields[name] = value;
    if (!name.starts_with(mark) || name == mark) continue;
    const Place place = record.get<Place>(name).at(0);
    std::string& bytes = own.fields[name.substr(1)] = std::string(place.size, '\0');
    file.seekg(static_cast<std::streamoff>(place.offset)).read(bytes.data(), std::ssize(bytes));
    if (!file || checksum_of(bytes) != place.checksum) throw hdf5::Error(path.filename().string() + " has changed");
  }
  return own;
}

}  // namespace metavox
