#pragma once
// The options of the commands that test a map and list its clusters.

#include "cli/job.hpp"
#include "host/meta/field.hpp"
#include "host/model/region.hpp"

namespace metavox {

namespace options {

Option alpha();
Option correction(const std::string& default_value = "size", const std::string& default_help = "");
Option ale_width();
Option radius();
Option prior();

/// --atlas, --atlas-labels and --atlas-space.
Options atlas();

/// --connectivity, and those.
Options clusters();

/// --sphere, --region and --label.
Options seed_region();

}  // namespace options

/// Options that the command lacks, or that have no value, keep those of `defaults`.
InferenceOptions inference_options(const Arguments& arguments, InferenceOptions defaults = {});

KernelChoice kernel_choice(const Arguments& arguments, Method method);

/// Throws if one of these options is set, naming what it is for.
void refuse_options(const Arguments& arguments, std::initializer_list<std::string> names, std::string_view purpose);

struct SeedRegion {
  PointTest contains;
  std::string description;
};

/// From --sphere, or --region and --label.
SeedRegion seed_region(Job& job);

}  // namespace metavox
