#pragma once
// The files and record that every corrected test writes.

#include "host/inference/tally_test.hpp"
#include "io/results/cluster_tables.hpp"

namespace metavox {

/// Adds stat.nii.gz, and p.nii.gz and z.nii.gz if there is a z.
void add_maps(Result& result, const TestMaps& maps, const VoxelValue& p = {});

/// Adds the maps of corrected p, the nulls, the thresholds and the survivors, as far as there are any.
void add_inference(Result& result, const Inference& inference, const TestMaps& maps, const Layout& layout);

/// Both, with p and z from the permutations if there were any.
void add_tally(Result& result, const TallyResult& test, TestMaps maps, const Layout& layout);

void add_device(Result& result, const DeviceChoice& device);
void add_device(Result& result, const DeviceChoice& device, double permutation_seconds);

}  // namespace metavox
