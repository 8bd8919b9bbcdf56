#pragma once

#include <mutex>
#include <unordered_set>

#include "host/factor/likeness.hpp"
#include "io/formats/staging.hpp"

namespace metavox {

/// The folders of a site, each with the pages of one kind.
inline constexpr std::array<std::string_view, 5> site_sections{"papers", "authors", "terms", "regions", "components"};

/// The name of the page of what has this identity. No user's text is part of a path.
std::string page_name(std::string_view identity);

/// A site is changed in place, so that what has not changed keeps its date. A build that was cut short is mended by the
/// next.
class SiteFolder {
 public:
  /// Refuses a folder that holds anything but a site.
  explicit SiteFolder(const Path& folder);

  /// Empty unless it was stored with the same `settings`.
  [[nodiscard]] Likeness stored_likeness(const std::string& settings) const;
  void store(const Likeness& likeness, const std::string& settings) const;

  /// Writes a file unless it is there already. For any thread.
  void put(const std::string& name, std::string_view bytes);

  /// The same for a page that is made only unless it ends in its `digest`.
  void put(const std::string& name, const std::string& digest, const std::function<std::string()>& make);

  /// Removes the pages that were not put. Other files stay.
  void finish();

  std::size_t written = 0, unchanged = 0, removed = 0;

 private:
  Path folder_;
  Destination claim_;
  std::mutex mutex_;
  std::unordered_set<std::string> names_;
};

}  // namespace metavox
