#pragma once
// A shard is a checkpoint with two more files: the job, and a mark that it has finished.

#include "host/resources.hpp"
#include "io/formats/files.hpp"

namespace metavox {

/// "3/8", counted from 1.
Share parse_shard(std::string_view text);

/// Its folder within the output.
std::string shard_name(Share shard);

void mark_finished(const Path& folder, Share shard, const std::string& job);

/// The shards in or among some folders, in order. Refuses a set with any that is missing, unfinished, repeated or of
/// another run, and names them all.
std::vector<Path> find_shards(std::span<const Path> folders);

}  // namespace metavox
