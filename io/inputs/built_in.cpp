#include "io/inputs/built_in.hpp"

#include "io/formats/embed.hpp"
#include "io/formats/gzip.hpp"
#include "io/formats/nifti.hpp"
#include "io/inputs/name_tables.hpp"

METAVOX_EMBED(metavox_mask_1mm, METAVOX_SOURCE_DIR "/data/tpl-MNI152NLin6Asym_res-01_desc-brain_mask.nii.gz");
METAVOX_EMBED(metavox_mask_2mm, METAVOX_SOURCE_DIR "/data/tpl-MNI152NLin6Asym_res-02_desc-brain_mask.nii.gz");
METAVOX_EMBED(metavox_atlas, METAVOX_SOURCE_DIR "/data/harvard-oxford.nii.gz");
METAVOX_EMBED(metavox_atlas_names, METAVOX_SOURCE_DIR "/data/harvard-oxford.txt");
METAVOX_EMBED(metavox_example, METAVOX_SOURCE_DIR "/data/pain.txt");

namespace metavox {

Mask built_in_mask(double voxel_size, const SpaceConversion& conversion, int threads) {
  const auto unpack = [&](const char* begin, const char* end) {
    const std::string name = "the built-in mask";
    return parse_mask(gunzip_if_packed({begin, end}, name, InputFiles::default_limit), name, {Space::mni}, threads);
  };
  const bool mni = conversion.target() == Space::mni;
  if (mni && voxel_size == 2) return unpack(metavox_mask_2mm, metavox_mask_2mm_end);
  Mask fine = unpack(metavox_mask_1mm, metavox_mask_1mm_end);
  if (mni && voxel_size == 1) return fine;
  return fine.resampled({voxel_size, voxel_size, voxel_size}, conversion, threads);
}

Atlas built_in_atlas() {
  const std::string name = "the built-in atlas";
  return {parse_image(gunzip_if_packed({metavox_atlas, metavox_atlas_end}, name, InputFiles::default_limit), name,
                      {Space::mni}),
          parse_atlas_names({metavox_atlas_names, metavox_atlas_names_end}, name)};
}

std::string_view example_foci() { return {metavox_example, metavox_example_end}; }

}  // namespace metavox
