#pragma once
// A record's large fields may lie in the result that is being written. Its checkpoint then only links to that file.

#include "host/cluster/record.hpp"
#include "io/formats/files.hpp"

namespace metavox {

/// Adds a field as the place where these bytes lie in the record's one file.
void borrow_field(WorkRecord& record, const std::string& name, std::string_view bytes, const Path& file,
                  std::size_t offset);

/// Null if no field is borrowed. It may be changed to another name of that file.
std::string* lender_of(WorkRecord& record);

/// Reads the fields in, with a relative file taken from `folder`. Throws hdf5::Error if one has changed.
WorkRecord with_own_fields(WorkRecord record, const Path& folder);

}  // namespace metavox
