#include <fmt/format.h>
#include <fmt/ranges.h>

#include "io/formats/hdf5_writer.hpp"
#include "tests/support/commands.hpp"
#include "tests/support/mixtures.hpp"

namespace metavox::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::Not;

constexpr std::array<std::string_view, 4> targets{"back", "front", "side", "unreached"};
const std::string quick = " --sweeps 200 --chains 2 --no-report";

std::vector<double> column_of(const std::vector<Record>& rows, const std::string& name) {
  std::vector<double> values;
  values.reserve(rows.size());
  for (const Record& row : rows) values.push_back(row.number(name));
  return values;
}

std::vector<std::string> notes_of(const Json& record) { return record["notes"]; }

/// A lopsided seed of three bands across the file's first axis, each with streamlines mostly to its own target.
struct Tracts {
  static constexpr Int3 size{9, 8, 5};

  Tracts(double x_step, unsigned seed, int bands = 3) : affine{{{{x_step, 0, 0, 10}, {0, 2, 0, -20}, {0, 0, 2, 4}}}} {
    std::mt19937 engine(seed);
    for (int index = 0; index < size[0] * size[1] * size[2]; ++index) {
      const Int3 at = from_flat_index(index, size);
      if (at[0] + at[1] < 2 || at[0] > 8 - at[2] / 2 - at[1] % 2) continue;
      voxels.push_back(at);
      truth.push_back(std::min(at[0] / 3, bands - 1));
      auto& row = counts.emplace_back();
      for (int target = 0; target < 3 && voxels.size() != 7; ++target)
        row[target] =
            std::round(std::exp(std::normal_distribution<double>(target == truth.back() ? 7 : 4, 0.3)(engine)));
    }
  }

  template <class Value>
  [[nodiscard]] std::string volume(Value value) const {
    std::vector<float> values(std::size_t{1} * size[0] * size[1] * size[2]);
    for (std::size_t row = 0; row < voxels.size(); ++row) values[flat_index(voxels[row], size)] = value(row);
    return nifti_bytes(nifti_header(size, affine, DT_FLOAT32), values);
  }

  /// The rows, in the order of key(voxel).
  template <class Key>
  [[nodiscard]] std::vector<std::size_t> order(Key key) const {
    std::vector<std::size_t> rows(voxels.size());
    std::iota(rows.begin(), rows.end(), 0);
    std::ranges::stable_sort(rows, {}, [&](std::size_t row) { return key(voxels[row]); });
    return rows;
  }

  [[nodiscard]] std::string text(const std::vector<std::size_t>& rows) const {
    std::string lines;
    for (const std::size_t row : rows) lines += fmt::format("{}  \n", fmt::join(counts[row], "  "));
    return lines;
  }

  /// How well a volume of labels has the bands. The seventh voxel has no streamline.
  [[nodiscard]] double agreement(const StoredImage& labels) const {
    std::vector<double> found;
    std::vector<int> wanted = truth;
    found.reserve(voxels.size());
    for (const Int3& at : voxels) found.push_back(labels.values.at(flat_index(at, size)));
    wanted[6] = -1;
    EXPECT_EQ(found[6], 0);
    EXPECT_EQ(std::ranges::count(labels.values, 0), std::ssize(labels.values) - std::ssize(voxels) + 1);
    EXPECT_EQ(labels.mm(1), affine({1, 0, 0}));
    return adjusted_rand(found, wanted);
  }

  Affine affine;
  std::vector<Int3> voxels;
  std::vector<int> truth;
  std::vector<std::array<double, 4>> counts;
};

class Parcellate : public Commands<> {
 protected:
  void write_volumes(const Tracts& tracts, const std::string& folder) {
    std::filesystem::create_directories(at(folder));
    file(folder + "/mask.nii", tracts.volume([](auto) { return 1; }));
    for (std::size_t i = 0; i < targets.size(); ++i)
      file(fmt::format("{}/seeds_to_{}.nii", folder, targets[i]),
           tracts.volume([&](auto row) { return tracts.counts[row][i]; }));
  }

  std::string plain_table(const Planted& planted, const std::string& header, char separator = ',') {
    std::string text = header + "\n";
    for (std::size_t row = 0; row < planted.truth.size(); ++row) {
      const float* values = &planted.observations.values[3 * row];
      text += fmt::format("{1}{0}{2:.4f}{0}{3:.4f}{0}{4:.4f}\n", separator, planted.truth[row], values[0], values[1],
                          values[2]);
    }
    return text;
  }

  const Tracts tracts_{-2, 1};
};

TEST_F(Parcellate, ReadsTargetVolumes) {
  write_volumes(tracts_, "a");
  file("a/seeds_to_back_lengths.nii", tracts_.volume([](auto row) { return row; }));
  const Json record = run("parcellate @a --mask @a/mask.nii --sweeps 200");
  EXPECT_EQ(tracts_.agreement(image("labels")), 1);
  EXPECT_EQ(record["parcels"], 3);
  EXPECT_EQ(record["targets"], 3);
  EXPECT_THAT(notes_of(record), Contains(HasSubstr("1 column is constant, and left out: \"unreached\"")));
  EXPECT_THAT(notes_of(record),
              Contains(HasSubstr("1 row is empty, with no connection, and labelled 0: \"(-6, -20, 4)\"")));
  const double label = image("labels").at({4, -16, 4});
  EXPECT_GT(image("confidence").at({4, -16, 4}), 0.95);
  double sum = 0;
  for (std::size_t row = 0; row < tracts_.truth.size(); ++row)
    sum += tracts_.truth[row] == 1 ? tracts_.counts[row][1] : 0;
  const Record front = table("profiles").at(1);
  EXPECT_EQ(front.at("target"), "front");
  EXPECT_NEAR(front.number(fmt::format("parcel_{}", label)), sum / std::ranges::count(tracts_.truth, 1), 0.01);
  EXPECT_THAT(text_of(at("out/methods.txt")), AllOf(HasSubstr("ln(1 + count)"), HasSubstr("Jbabdi, S.")));
  const std::string report = text_of(at("out/report.html"));
  for (const char* figure : {"labels", "levels", "hierarchy", "profiles", "posterior", "traces"})
    EXPECT_THAT(report, HasSubstr(fmt::format("data-figure=\"{}\"", figure)));
  EXPECT_THAT(report, HasSubstr("may be many more than the anatomical areas"));

  run("parcellate @a/seeds_to_side.nii @a/seeds_to_back.nii @a/seeds_to_front.nii --mask @a/mask.nii --parcels 2" +
      quick);
  EXPECT_EQ(table("parcels").size(), 2U);
  EXPECT_EQ(table("components").size(), 3U);
  const StoredImage levels = image("hierarchy");
  EXPECT_EQ(levels.header->nt, 3);
  EXPECT_TRUE(std::ranges::equal(image("labels").values, std::span(levels.values).subspan(360, 360)));
}

TEST_F(Parcellate, ReadsTheSparseMatrixInTheOrderOfItsCoordinates) {
  const std::vector<std::size_t> rows = tracts_.order([](const Int3& at) { return (7 * at[0] + 3 * at[1]) % 5; });
  std::string dot;
  std::string coordinates;
  for (std::size_t target = 0; target < 3; ++target) {
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const double count = tracts_.counts[rows[i]][target];
      if (count > 0) dot += fmt::format("{0}  {1}  1\r\n{0}  {1}  {2:e}\r\n", i + 1, target + 1, count - 1);
    }
  }
  for (const std::size_t row : rows)
    coordinates += fmt::format("{}  0  {}  \n", fmt::join(tracts_.voxels[row], "  "), row);
  write_volumes(tracts_, "a");
  run("parcellate @a --mask @a/mask.nii" + quick);
  const std::vector<double> means = column_of(table("profiles"), "parcel_1");
  file("coords_for_fdt_matrix2", coordinates);
  file("tract_space_coords_for_fdt_matrix2", "1 2 3\n2 2 3\n3 2 3\n4 2 3\n");
  file("fdt_matrix2.dot", dot + fmt::format("{}  4  0\n", rows.size()));
  run("parcellate @. --mask @a/mask.nii" + quick);
  EXPECT_EQ(tracts_.agreement(image("labels")), 1);
  EXPECT_EQ(column_of(table("profiles"), "parcel_1"), means);
  EXPECT_EQ(table("profiles")[3].at("target"), "voxel_4_2_3");

  EXPECT_THAT(refused("parcellate " + file("cut.dot", "1 1 5\n9 1 2\n2 2 1\n")), HasSubstr("may have been cut short"));
  EXPECT_THAT(refused("parcellate " + file("zero.dot", "1 1 5\n0 1 2\n")),
              HasSubstr("zero.dot:2: rows and columns are whole numbers from 1"));
  EXPECT_THAT(refused("parcellate " + file("bad.dot", "1 1 5\n\n2 1\n")),
              HasSubstr("bad.dot:3: \"2 1\" is not `row column value`"));
  file("coords_for_fdt_matrix2", "3 3 3\n");
  EXPECT_THAT(refused("parcellate @fdt_matrix2.dot"), HasSubstr("lists 1 voxel, but"));
}

TEST_F(Parcellate, DoesNotGuessWhetherASymmetricMaskIsMirrored) {
  const Affine rightward{{{{2, 0, 0, 10}, {0, 2, 0, -20}, {0, 0, 2, 4}}}};
  file("box.nii", nifti_bytes(nifti_header({6, 4, 3}, rightward, DT_FLOAT32), std::vector<float>(72, 1)));
  std::string rows;
  for (int i = 0; i < 72; ++i) rows += fmt::format("{} {}\n", (i % 6 < 2 ? 900 : 50) + i % 7, 100 + i % 5);
  const std::string line = "parcellate " + file("rows", rows) + " --mask @box.nii --components 2" + quick;
  EXPECT_THAT(refused(line), HasSubstr("give --row-order fsl"));
  run(line + " --row-order x");
  EXPECT_EQ(image("labels").at({10, -20, 4}), 2);
  run(line + " --row-order fsl");
  EXPECT_EQ(image("labels").at({20, -20, 4}), 2);
}

TEST_F(Parcellate, RefusesAnEndlessRow) {
  std::string row(17 << 20, '1');
  for (std::size_t i = 1; i < row.size(); i += 2) row[i] = ' ';
  EXPECT_THAT(refused("parcellate " + file("rows", row)), HasSubstr("rows:1: the row is longer than 16 MiB"));
}

TEST_F(Parcellate, FindsTheOrderOfRowsWithoutCoordinates) {
  const Tracts tracts(2, 2);
  write_volumes(tracts, "a");
  const auto as_fsl = tracts.order([](const Int3& at) { return Int3{at[2], at[1], -at[0]}; });
  const auto as_numpy = tracts.order(std::identity());
  for (const auto& [rows, words] : {std::pair(tracts.order([](auto) { return 0; }), "first axis fastest;"),
                                    {as_fsl, "as FSL reads it"},
                                    {as_numpy, "NumPy's order"}}) {
    file("matrix_seeds_to_all_targets", tracts.text(rows));
    EXPECT_THAT(notes_of(run("parcellate @. --mask @a/mask.nii" + quick)), Contains(HasSubstr(words)));
    EXPECT_EQ(tracts.agreement(image("labels")), 1);
  }
  hdf5::Writer writer("anyone's", 1, 1);
  std::vector<double> values;
  for (const std::size_t row : as_numpy)
    values.insert(values.end(), tracts.counts[row].begin(), tracts.counts[row].end());
  writer.write<double>("x", values, {4});
  file("data.h5", std::move(writer).finish());
  EXPECT_THAT(notes_of(run("parcellate @data.h5:/x --mask @a/mask.nii --row-order numpy" + quick)),
              Contains(HasSubstr("taken as counts")));
  EXPECT_EQ(tracts.agreement(image("labels")), 1);
  EXPECT_THAT(refused("parcellate " + file("few", "1 2\n3 4\n") + " --mask @a/mask.nii"),
              HasSubstr("has 2 rows, but the mask"));
}

TEST_F(Parcellate, MatchesParcelsAcrossSubjectsAndNamesGridsThatDiffer) {
  const Tracts lacking(-2, 3, 2);
  const Tracts wider(-3, 4);
  write_volumes(tracts_, "sub-01/tracks");
  write_volumes(lacking, "sub-02/tracks");
  write_volumes(wider, "sub-03/tracks");
  const std::string printed =
      succeed(words("parcellate @sub-01/tracks @sub-02/tracks/ --mask @sub-01/tracks/mask.nii -o @out --sweeps 200"));
  const double third = image("sub-01_labels").at({-2, -16, 4});
  EXPECT_THAT(printed, HasSubstr(fmt::format("Subject sub-02 lacks label {}\n", third)));
  EXPECT_EQ(lacking.agreement(image("sub-02_labels")), 1);
  EXPECT_EQ(image("labels").at({10, -10, 4}), image("sub-02_labels").at({10, -10, 4}));
  EXPECT_NEAR(image("confidence").at({-2, -16, 4}), 0.5, 0.02);
  EXPECT_EQ(image("frequency").values.at(360 * (third - 1) + flat_index({6, 2, 0}, Tracts::size)), 0.5);

  EXPECT_THAT(refused("parcellate @sub-01/tracks @sub-03/tracks --mask @sub-01/tracks/mask.nii"),
              AllOf(HasSubstr("sub-03/tracks/seeds_to_back.nii: its grid, 9 x 8 x 5 voxels of 3 x 2 x 2 mm"),
                    HasSubstr("--masks")));
  const std::string apart =
      "parcellate @sub-01/tracks @sub-03/tracks --masks @sub-01/tracks/mask.nii @sub-03/tracks/mask.nii --sweeps 200";
  EXPECT_THAT(notes_of(run(apart)), Contains(HasSubstr("the grids of \"sub-03\" differ from that of \"sub-01\"")));
  EXPECT_THAT(listing("out"), Not(Contains("labels.nii.gz")));
  EXPECT_EQ(wider.agreement(image("sub-03_labels")), 1);
  EXPECT_EQ(image("sub-03_labels").at({-8, -16, 4}), image("sub-01_labels").at({-2, -16, 4}));

  std::filesystem::remove(at("sub-03/tracks/seeds_to_side.nii"));
  EXPECT_THAT(refused(apart), HasSubstr("the subject \"sub-03\" lacks 1 target of \"sub-01\": \"side\""));
  EXPECT_THAT(refused("parcellate @sub-01/tracks"), HasSubstr("give the seed mask with --mask"));
}

TEST_F(Parcellate, LabelsTheRowsOfATableHoweverItIsSaved) {
  const Planted planted(150, 3, 3, 1, 9, 1);
  const std::string clean = plain_table(planted, "truth,a,b,c");
  const Json record = run("parcellate " + file("clean.csv", clean) + quick);
  const std::vector<double> labels = column_of(table("labels"), "label");
  EXPECT_EQ(adjusted_rand(labels, planted.truth), 1);
  EXPECT_EQ(record["targets"], 3);
  EXPECT_THAT(notes_of(record), Contains(HasSubstr("left out as labels or text: \"truth\"")));
  const std::string confidence = text_of(at("out/labels.tsv"));
  std::string european = plain_table(planted, "Profiles, 2020;;;\n\ntruth;a;b;c", ';');
  std::ranges::replace(european, '.', ',');
  for (const std::string& text :
       {european, "\xEF\xBB\xBF" + clean + ",,,\n", plain_table(planted, "\"\" \"a a\"   \"b\" \"c\"", ' '),
        plain_table(planted, ",0,1,2")}) {
    run("parcellate " + file("saved.txt", text) + quick);
    EXPECT_EQ(text_of(at("out/labels.tsv")), confidence);
  }
  EXPECT_EQ(run("parcellate @clean.csv --columns a b t* --ignore b" + quick)["targets"], 2);
  const Json numbered = run("parcellate " + file("numbered.csv", "n,a\n1,0.5\n2,NaN\n3,2\n4,-1\n5,0.7\n") + quick);
  EXPECT_EQ(numbered["targets"], 1);
  EXPECT_EQ(numbered["empty_rows"], 1);
  EXPECT_EQ(run("parcellate @clean.csv --components 2" + quick)["parcels"], 2);
  EXPECT_THAT(notes_of(run("parcellate @clean.csv --parcels 5" + quick)), Contains(HasSubstr("has only 3 components")));
}

TEST_F(Parcellate, KeepsTheOrderAndTheTextOfInterleavedSubjects) {
  file("t.csv",
       "name,subject,x,y,z,a\n=1+1,../p,0,0,0,1.5\nv,<q>,0,0,0,2.5\nw,../p,3,0,0,\nv,<q>,3,0,0,-4\nu,../p,6,0,0,1\n");
  run("parcellate @t.csv --sweeps 20");
  const std::vector<Record> rows = table("labels");
  EXPECT_EQ(rows.at(0).at("name"), "'=1+1");
  EXPECT_EQ(rows.at(3).at("subject"), "<q>");
  EXPECT_THAT(column_of(rows, "x"), ElementsAre(0, 0, 3, 3, 6));
  EXPECT_THAT(column_of(rows, "label"), ElementsAre(Not(0), Not(0), 0, Not(0), Not(0)));
  EXPECT_THAT(listing("out"), Contains("sub----p_labels.nii.gz"));
  EXPECT_THAT(text_of(at("out/report.html")), Not(HasSubstr("<q>")));
}

TEST_F(Parcellate, NamesChainsThatDisagree) {
  const Planted planted(900, 3, 3, 1, 5, 2);
  const Json record = run("parcellate " + file("t.csv", plain_table(planted, "truth,a,b,c")) +
                          " --sweeps 16 --burn-in 0 --split-merges 0 --no-report");
  EXPECT_EQ(record["chains_agree"], false);
  EXPECT_THAT(notes_of(record), Contains(AllOf(HasSubstr("the chains disagree"), HasSubstr("chain 4 has"))));
}

TEST_F(Parcellate, RefusesWhatItCannotSplit) {
  const auto refusal_of = [&](std::string_view text, const std::string& more = "") {
    return refused("parcellate " + file("t.csv", text) + more);
  };
  EXPECT_THAT(refusal_of("a,b\n1,2\n3,\n"), HasSubstr("t.csv:3: \"b\" is missing"));
  EXPECT_THAT(refusal_of("a,b\n1,2\n3,x\n"), HasSubstr("t.csv:3: \"b\" is \"x\", which is not a number"));
  EXPECT_THAT(refusal_of("1 2\n3 4 5\n"), HasSubstr("t.csv:2: has 3 values, but the first row has 2"));
  EXPECT_THAT(refusal_of("Title\n1,2,3\n4,5,6\n7,8,0\n"), HasSubstr("no row names the columns"));
  EXPECT_THAT(refusal_of("1,200\t2\n3\t4,000\n"), HasSubstr("could mark decimals or thousands"));
  EXPECT_THAT(refusal_of("a,a\n1,2\n3,4\n"), HasSubstr("two columns named \"a\""));
  EXPECT_THAT(refusal_of("a,b\n1,2\n1,2\n"), HasSubstr("every column is constant"));
  EXPECT_THAT(refusal_of("a,b\n0,0\n0,0\n"), HasSubstr("every row is empty"));
  EXPECT_THAT(refusal_of("subject,a\n1,1\n1,2\n2,0\n"), HasSubstr("every row of the subject \"2\" is empty"));
  EXPECT_THAT(refusal_of("i,j,k,a\n0,0,0,1\n1,0,0,2\n0,0,0,3\n"), HasSubstr("rows 1 and 3 are of one voxel"));
  EXPECT_THAT(refusal_of("a,b\n1,-2\n3,4\n", " --values counts"), HasSubstr("counts cannot be negative"));
  EXPECT_THAT(refusal_of("a,b\n1,2\n3,4\n", " --spatial 1"), HasSubstr("--spatial needs the rows' voxels"));
  EXPECT_THAT(refusal_of("a,b\n1,2\n3,4\n", " --columns c"), HasSubstr("has no column \"c\""));
  EXPECT_THAT(refusal_of("a,b\n1,2\n3,4\n", " --burn-in 2000"), HasSubstr("leaves fewer than 4"));
  EXPECT_THAT(refusal_of("a,b\n1,2\n3,4\n", " --radius 3"), HasSubstr("--radius is for foci"));
  EXPECT_THAT(refusal_of("study,x,y,z\nA,10,20,30\n"), HasSubstr("holds foci, so give the region"));
  EXPECT_THAT(refusal_of("study,x,y,z\nA,10,20,30\nA,-40,-60,10\n", " --space mni --sphere 10 20 30 4"),
              HasSubstr("use a larger corpus"));
}

class ParcellateData : public Commands<WithPublicData> {
 protected:
  /// A column of a table of public data, by its place.
  static std::vector<double> given(const std::string& path, std::size_t column) {
    std::vector<double> values;
    for_each_row(text_of(path), ',', path, [&](std::uint32_t line, Cells cells) {
      if (line > 1) values.push_back(parse_number(cells[column]).value());
    });
    return values;
  }
};

TEST_F(ParcellateData, FindsThePlantedParcelsAndTheSubjectThatLacksOne) {
  const std::string path = shared("data/mining/planted_easy.csv");
  const std::vector<double> truth = given(path, 4);
  for (const std::string start : {"kmeans", "one"}) {
    EXPECT_EQ(run(fmt::format("parcellate {} --no-report --start {}", path, start))["parcels"], 5);
    const std::vector<double> labels = column_of(table("labels"), "label");
    EXPECT_GE(adjusted_rand(labels, truth), 0.95);
    EXPECT_THAT(column_of(table("subjects"), "large_components"), ElementsAre(5, 5, 5, 4));
    EXPECT_THAT(column_of(table("subjects"), "lacks"),
                ElementsAre(0, 0, 0, labels[std::ranges::find(truth, 5) - truth.begin()]));
  }
}

TEST_F(ParcellateData, FindsThemInOneSubject) {
  const std::string all = text_of(shared("data/mining/planted_easy.csv"));
  const std::string path = file("first.csv", all.substr(0, all.find("\n2,") + 1));
  for (const std::string more : {"", " --start one", " --start one --sampler blocked"}) {
    EXPECT_EQ(run("parcellate @first.csv --no-report" + more)["parcels"], 5);
    EXPECT_GE(adjusted_rand(column_of(table("labels"), "label"), given(path, 4)), 0.95);
  }
  EXPECT_EQ(run("parcellate @first.csv --spatial 0.5 --sweeps 600 --no-report")["large_components_without_spatial"], 5);
}

TEST_F(ParcellateData, WarnsThatRealComponentsAreNoAreas) {
  const Json record = run("parcellate " + shared("data/mining/probtrackx_matrix_seeds_to_all_targets.txt") + quick);
  EXPECT_NEAR(record["explained_variance"], 0.863, 5e-4);
  EXPECT_GT(record["components"], 10);
  EXPECT_THAT(notes_of(record), Contains(HasSubstr("13 columns are constant")));
  EXPECT_THAT(notes_of(record), Contains(HasSubstr("as a number of areas")));
}

TEST_F(ParcellateData, SplitsTheMedialFrontalCortexFromFrontToBack) {
  for (const std::string& input : {shared("data/mining/coactivation_medial_frontal.csv"),
                                   shared("data/neurosynth") + " --box -8 8 -20 26 48 66"}) {
    run(fmt::format("parcellate {} --parcels 2{}", input, quick));
    std::vector<double> centres = column_of(table("parcels"), "y");
    std::ranges::sort(centres);
    // Those of k-means on the table.
    EXPECT_THAT(centres, ElementsAre(testing::DoubleNear(-7.5, 4), testing::DoubleNear(16.2, 4))) << input;
  }
}

}  // namespace
}  // namespace metavox::test
