#include "io/formats/gzip.hpp"
#include "io/formats/hdf5_writer.hpp"
#include "io/inputs/built_in.hpp"
#include "tests/support/commands.hpp"
#include "tests/support/matrices.hpp"

namespace metavox::test {
namespace {

template <class Scratch>
class FactorBase : public Commands<Scratch> {
 protected:
  using Commands<Scratch>::at;

  Dense loadings(std::size_t count) {
    const std::vector<Record> rows = this->table("loadings");
    return Dense::NullaryExpr(rows.size(), count, [&](Eigen::Index row, Eigen::Index i) {
      return rows[row].number("c" + std::to_string(i + 1));
    });
  }

  Dense stored(const std::string& name, const char* dataset, std::size_t rows) {
    const std::vector<double> values = dataset_of(at(name), dataset);
    return Eigen::Map<const Dense>(values.data(), rows, values.size() / rows);
  }

  /// With the matrix as /dense, /group/csr and /csc.
  void put_matrix(const Dense& matrix) {
    hdf5::Writer writer("anyone's", 1, 1);
    writer.write<double>("dense", {matrix.data(), static_cast<std::size_t>(matrix.size())},
                         {static_cast<std::size_t>(matrix.cols()), 7});
    for (const auto& [name, rows] :
         {std::pair<std::string, SparseRows>("group/csr", sparse_of(matrix)), {"csc", sparse_of(matrix.transpose())}}) {
      writer.write<float>(name + "/data", rows.values);
      writer.write<std::uint32_t>(name + "/indices", rows.indices);
      writer.write<std::int64_t>(name + "/indptr", std::vector<std::int64_t>(rows.starts.begin(), rows.starts.end()));
      writer.write<std::int64_t>(name + "/shape", std::array{matrix.rows(), matrix.cols()});
    }
    this->file("m.h5", std::move(writer).finish());
  }

  void keep_result() { std::filesystem::rename(at("out"), at("saved")); }
};

class FactorCommand : public FactorBase<InScratch> {
 protected:
  FactorCommand() {
    file("pain.txt", example_foci());
    // Two topics at two places, and two experiments for each paper.
    std::string text = "study,contrast,title,x,y,z,space,label\n";
    for (int i = 0; i < 48; ++i) {
      const bool pain = i % 4 < 2;
      text += fmt::format("s{},c{},{} {},{},{},{},MNI,{}\n", i / 2, i, pain ? "Painful heat" : "Memory recall",
                          i % 6 < 2 ? "at night" : "in twins", i % 5 - 2, (pain ? -24 : -46) + i % 3, 30 + i % 7,
                          pain ? "dorsal PCC" : "ventral PCC");
    }
    file("papers.csv", text);
  }
};

TEST_F(FactorCommand, FociAndTheirStoredMatrixGiveOneResult) {
  succeed(words("voxelize @pain.txt --voxel-size 5 -o @pain.h5"));
  const Dense matrix = stored("pain.h5", "matrix", 21);
  const Json direct = run("factor svd @pain.txt --voxel-size 5 --components 4");
  const Dense fit = loadings(4) * stored("out/result.h5", "factor/components", 4);
  EXPECT_NEAR(direct["relative_error"], (matrix - fit).norm() / matrix.norm(), 1e-3);
  EXPECT_EQ(image("components").header->nt, 4);
  const Record first = table("components")[0];
  EXPECT_EQ(image("labels").at(first.place()), 1);
  EXPECT_NEAR(image("components").at(first.place()), stored("out/result.h5", "factor/components", 4).row(0).maxCoeff(),
              1e-7);
  const std::string name = table("top_rows")[0].at("name");

  const Json again = run("factor svd @pain.h5 -k 4 --memory 0.0005");
  for (int i = 0; i < 4; ++i)
    EXPECT_NEAR(again["singular_values"][i].get<double>() / direct["singular_values"][i].get<double>(), 1, 1e-3);
  EXPECT_EQ(table("components")[0].place(), first.place());
  EXPECT_EQ(table("top_rows")[0].at("name"), name);
  put_matrix(matrix);
  run("factor svd @m.h5:/dense -k 4 --voxel-size 5");
  EXPECT_EQ(table("components")[0].place(), first.place());
}

TEST_F(FactorCommand, ASavedResultPlacesItsOwnInputAsBefore) {
  for (const std::string how :
       {"nmf @pain.txt --voxel-size 6 --fwhm 14 --unit-rows --output-space talairach --transform spm",
        "svd @pain.txt --voxel-size 6 --center --weights focus", "kmeans @pain.txt --voxel-size 6",
        "ica @papers.csv --voxel-size 6 --pool study", "nmf @papers.csv --on words --word-weights sqrt",
        "nmf @papers.csv --on both --voxel-size 6"}) {
    run("factor " + how + " -k 2");
    const Dense expected = loadings(2);
    keep_result();
    run("loadings --from @saved " + std::string(split(how, " ")[1]));
    EXPECT_LT(gap(loadings(2), expected), 5e-3) << how;
    std::filesystem::remove_all(at("saved"));
  }
  keep_result();
  EXPECT_THAT(refused("loadings @pain.txt --from @saved"), HasSubstr("is not a result of metavox factor"));
}

TEST_F(FactorCommand, DenseAndSparseDatasetsAgree) {
  const Dense matrix = (random_dense(30, 12, 1).cwiseMax(0) * 16).array().round();
  put_matrix(matrix);
  const double error = run("factor nmf @m.h5:/dense -k 3")["relative_error"];
  EXPECT_NEAR((matrix - loadings(3) * stored("out/result.h5", "factor/components", 3)).norm() / matrix.norm(), error,
              1e-5);
  EXPECT_EQ(table("columns").size(), 12);
  for (const std::string name : {"group/csr", "/csc"})
    EXPECT_NEAR(run("factor nmf @m.h5:" + name + " -k 3")["relative_error"], error, 1e-4);
}

TEST_F(FactorCommand, ALargeBaselineCostsCentredMethodsNothing) {
  const Dense matrix = (random_dense(30, 12, 1) * 8).array().round() + 1e5;
  put_matrix(matrix);
  file("mask.nii", nifti_bytes(nifti_header({2, 3, 2}, {}, DT_FLOAT32), std::vector<float>(12, 1)));
  for (const std::string how : {"svd --center", "svd --center --unit-rows", "ica", "ica --memory 1e-6", "kmeans"}) {
    const double error = run("factor " + how + " @m.h5:/dense -k 3 --mask @mask.nii")["relative_error"];
    const Dense rows = how.ends_with("rows") ? Dense(matrix.rowwise().normalized()) : matrix;
    const Dense centred = how.starts_with("ica") ? Dense(rows.colwise() - rows.rowwise().mean())
                                                 : Dense(rows.rowwise() - rows.colwise().mean());
    const Dense expected = loadings(3);
    EXPECT_NEAR(
        error,
        ((how == "kmeans" ? rows : centred) - expected * stored("out/result.h5", "factor/components", 3)).norm() /
            centred.norm(),
        1e-4)
        << how;
    if (how == "ica") {
      EXPECT_NEAR(table("loadings")[7].number("mean"), matrix.row(7).mean(), 0.01);
    }
    keep_result();
    run("loadings @m.h5:/dense --from @saved");
    EXPECT_LT(gap(loadings(3), expected), 5e-3) << how;
    std::filesystem::remove_all(at("saved"));
  }
}

TEST_F(FactorCommand, ImagesAndMaskedColumnsKeepTheirPlaces) {
  const Affine flipped{{{{-2, 0, 0, 10}, {0, 2, 0, 0}, {0, 0, 2, 0}}}};
  auto header = nifti_header({2, 3, 1}, flipped, DT_FLOAT32);
  file("mask.nii", nifti_bytes(header, std::vector<float>{1, 1, 1, 1, 1, 0}));
  file("last.nii", nifti_bytes(header, std::vector<float>{3, 6, 9, 12, 15, NAN}));
  header.dim[0] = 4;
  header.dim[4] = 2;
  file("two.nii", nifti_bytes(header, std::vector<float>{1, 2, 3, 4, 5, 6, 2, 4, 6, 8, 10, 12}));
  put_matrix(Eigen::Vector3d(1, 2, 3) * Eigen::RowVector<double, 5>(1, 3, 5, 2, 4));
  for (const std::string input :
       {"@two.nii @last.nii", "@two.nii @last.nii --mask @mask.nii --memory 1e-6", "@m.h5:/dense --mask @mask.nii"}) {
    EXPECT_NEAR(run("factor svd -k 1 " + input)["singular_values"][0], std::sqrt(14 * 55), 1e-4);
    for (int i = 0; i < 6; ++i) EXPECT_NEAR(image("components").values[i], (i + 1) % 6 / std::sqrt(55), 1e-6) << input;
  }
  header.sform_code = NIFTI_XFORM_SCANNER_ANAT;
  const std::string series = nifti_bytes(header, std::vector<float>(12, 1));
  write_gzip(at("own.nii.gz"), 1, [&](std::size_t, std::string& bytes) { bytes = series; }, 1);
  run("factor svd -k 1 @own.nii.gz --memory 1e-6");
  EXPECT_EQ(image("components").header->sform_code, NIFTI_XFORM_ALIGNED_ANAT);
  EXPECT_EQ(table("components")[0].at("label"), "");
  file("cut.nii", series.substr(0, series.size() - 1));
  EXPECT_THAT(refused("factor svd -k 1 @cut.nii"), HasSubstr("is truncated in volume 2"));
  EXPECT_THAT(refused("factor svd -k 1 @last.nii --mask @last.nii --voxel-size 2 --fwhm 8"),
              HasSubstr("--fwhm is for foci"));
  file("all.nii", nifti_bytes(nifti_header({2, 3, 1}, flipped, DT_FLOAT32), std::vector<float>(6, 1)));
  EXPECT_THAT(refused("factor svd -k 1 @last.nii --mask @all.nii"), HasSubstr("the value at (8, 4, 0) mm is missing"));
  file("other.nii", nifti_bytes(nifti_header({2, 3, 1}, {}, DT_FLOAT32), std::vector<float>(6, 1)));
  EXPECT_THAT(refused("factor svd -k 1 @two.nii @other.nii"), HasSubstr("is on another grid"));
}

TEST_F(FactorCommand, FaultsAreNamed) {
  Dense matrix = random_dense(30, 12, 1, 0);
  matrix.row(4).setZero();
  put_matrix(matrix);
  EXPECT_THAT(refused("factor svd @m.h5:/wrong -k 2"),
              HasSubstr("has no matrix \"/wrong\"; it holds \"/csc\", \"/dense\", \"/group/csr\""));
  EXPECT_THAT(refused("factor svd @m.h5 -k 2"), HasSubstr("name a matrix in it"));
  EXPECT_THAT(refused("factor svd @m.h5:/csc/data -k 2"), HasSubstr("has 1 dimension"));
  EXPECT_THAT(refused("factor svd @none.h5:/x -k 2"), HasSubstr("there is no such file"));
  EXPECT_THAT(refused("factor pca @m.h5:/dense -k 2"), HasSubstr("the method is one of svd, nmf"));
  EXPECT_THAT(refused("factor svd @m.h5:/dense -k 13"), HasSubstr("only 30 rows and 12 columns"));
  EXPECT_THAT(refused("factor nmf @pain.txt -k 2 --on words"), HasSubstr("have no word"));
  EXPECT_THAT(refused("factor nmf @pain.txt -k 2 --center"), HasSubstr("--center is for svd"));
  const Json record = run("factor nmf @m.h5:/dense -k 4 --iterations 2");
  EXPECT_EQ(record["converged"], false);
  EXPECT_THAT(record["notes"].get<std::vector<std::string>>(),
              ElementsAre(HasSubstr("1 row is empty, with only zeros: \"row 5\""),
                          HasSubstr("did not converge in 2 iterations")));
  EXPECT_EQ(table("loadings")[4].at("component"), "0");
}

TEST_F(FactorCommand, WordsLabelComponentsAndGrowABush) {
  for (const std::string on : {"voxels", "both"}) {
    run("factor nmf @papers.csv -k 2 --voxel-size 4 --on " + on);
    for (const Record& component : table("components"))
      EXPECT_THAT(component.at("terms"),
                  testing::ContainsRegex(component.number("y") > -35 ? "^(painful|heat)" : "^(memory|recall)"));
  }
  file("stop.txt", "night\r\nTwins\r\n");
  file("job.toml",
       "command='factor'\nmethod='nmf'\ninputs='papers.csv'\non='words'\ncomponents=2\nhierarchy=true\nranks=[1,2]"
       "\nstop-words='stop.txt'\noutput='out'\n");
  succeed(words("run @job.toml --force"));
  EXPECT_EQ(table("columns").size(), 4);
  EXPECT_EQ(table("bush_rows").size(), 24);
  EXPECT_EQ(table("bush_nodes")[2].number("rows"), 12);
  EXPECT_NEAR(table("ranks")[1].number("stability"), 1, 1e-3);
}

TEST_F(FactorCommand, RelatedRanksByExperimentAndByMap) {
  run("related @papers.csv --voxel-size 4 --to c47 --neighbours 2");
  const std::vector<Record> ranked = table("related");
  ASSERT_EQ(ranked.size(), 47);
  for (std::size_t i = 0; i < 47; ++i) EXPECT_EQ(ranked[i].at("title").starts_with("Memory"), i < 23);
  EXPECT_EQ(table("neighbours")[94].at("other_name"), ranked[0].at("name"));
  EXPECT_THAT(refused("related @papers.csv --to c4"), HasSubstr("choose one with --row"));
  run("kde @papers.csv --select title(heat) --fwhm 10 --permutations 0");
  keep_result();
  run("related @papers.csv --map @saved/stat.nii.gz");
  EXPECT_THAT(table("related")[23].at("title"), HasSubstr("heat"));
  EXPECT_GT(table("related")[0].number("similarity"), 0.95);
}

TEST_F(FactorCommand, SegregationTakesASphereAnAtlasOrAnOntology) {
  file("regions.tsv", "term\tparent\ndorsal PCC\tmidline\nventral PCC\tmidline\n");
  for (const std::string region : {"--sphere 0 -35 33 20", "--ontology @regions.tsv", "--regions Right*posterior*"}) {
    EXPECT_EQ(run("segregation @papers.csv --components 2 --permutations 99 --peelings 9 --min-cluster 3 " +
                  region)["min_p_fwe"],
              0.01)
        << region;
    EXPECT_NEAR(table("regions")[0].number("distance_mm"), 22, 1.5);
  }
  EXPECT_THAT(refused("segregation @papers.csv --sphere 50 0 0 5"), HasSubstr("with 0 papers"));
}

using FactorReference = FactorBase<WithPublicData>;

TEST_F(FactorReference, TheMemorySetEndsNoWorseThanScikitLearn) {
  // From scikit-learn 1.9.1 and NumPy on the dense matrix that bench/against_sklearn.py builds.
  const std::string input = " " + shared("data/foci/memory-1000.txt") + " -k 20";
  const Json svd = run("factor svd" + input);
  for (const auto& [i, value] :
       {std::pair(0, 0.0923821), std::pair(1, 0.0728421), std::pair(2, 0.0659369), std::pair(19, 0.0347586)})
    EXPECT_NEAR(svd["singular_values"][i].get<double>() / value, 1, 1e-3);
  EXPECT_LE(run("factor nmf" + input)["relative_error"], 0.85923);
  EXPECT_LE(run("factor kmeans" + input)["relative_error"], 0.92273);
}

}  // namespace
}  // namespace metavox::test
