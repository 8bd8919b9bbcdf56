#include "io/formats/hdf5_writer.hpp"
#include "io/formats/numeric_table.hpp"
#include "io/inputs/subjects.hpp"
#include "io/inputs/tensor_file.hpp"
#include "tests/support/commands.hpp"
#include "tests/support/tensors.hpp"

namespace metavox::test {
namespace {

std::string image_bytes(const Tensor& volumes) {
  const auto side = [&](std::size_t mode) { return static_cast<int>(volumes.shape[mode]); };
  auto header =
      nifti_header({side(0), side(1), side(2)}, Affine{{{{2, 0, 0, 0}, {0, 2, 0, 0}, {0, 0, 2, 0}}}}, DT_FLOAT32);
  header.dim[0] = 4;
  header.dim[4] = static_cast<short>(side(3));
  return nifti_bytes(header, std::vector(volumes.values().begin(), volumes.values().end()));
}

template <class Scratch>
class LearnBase : public Commands<Scratch> {
 protected:
  double correct(const std::string& line) {
    this->run("learn " + line + " --no-report" + (line.starts_with("apply") ? "" : " --permutations 0"));
    return this->table("performance").at(0).number("correct");
  }

  void keep_model() {
    std::filesystem::remove_all(this->at("model"));
    std::filesystem::rename(this->at("out"), this->at("model"));
  }
};

/// 24 subjects, of whom the odd ones are patients.
class LearnCommand : public LearnBase<InScratch> {
 protected:
  LearnCommand() {
    std::string labels = "participant_id\tdiagnosis\tsite\tnotes\n";
    std::string first = "subject,a,b,c\n";
    std::string second = "subject,age,sex\n";
    std::filesystem::create_directory(at("matrices"));
    for (int i = 0; i < 24; ++i) {
      float* own = values.slice(i).data.get();
      labels += fmt::format("sub-{}\t{}\t{}\tn/a\n", i, i % 2 == 1 ? "ASD" : i == 0 ? "Control" : "control", i / 8);
      first += fmt::format("sub-{},{},{},{}\n", i, own[0], own[1] + 9 * (i % 2), own[2]);
      second += fmt::format("sub-{},{},{}\n", 23 - i, 40 + i * 7 % 11, i % 3 == 0 ? "F" : "M");
      std::string matrix;
      for (int j = 0; j < 25; ++j) {
        const int edge = std::min(j, j % 5 * 5 + j / 5);
        matrix += fmt::format("{}{}", j % 6 == 0 ? INFINITY : 0.4 + own[edge] / 20 + (edge == 1 ? 0.4 * (i % 2) : 0),
                              j % 5 == 4 ? '\n' : ' ');
      }
      file(fmt::format("matrices/sub-{}_conn.txt", i), matrix);
      for (int j = 30; j < 33; ++j) own[j] += 9.0F * (i % 2);
    }
    file("labels.tsv", labels);
    file("first.csv", first);
    file("second.csv", second);
    file("images.nii", image_bytes({{3, 4, 5, 24}, Tensor::Order::first_fastest, values.data}));
  }

  void edit(const std::string& name, const std::string& from, const std::string& to) {
    std::string text = text_of(at(name));
    file(name, text.replace(text.find(from), from.size(), to));
  }

  Tensor values = noise_tensor({24, 60}, 1);
};

TEST_F(LearnCommand, ReportsAccuracyBesideTheBaselineWithAPValue) {
  const Json record = run("learn svm @first.csv --labels @labels.tsv --sites site --permutations 39 --features 1");
  EXPECT_EQ(record["classes"], Json({"Control", "ASD"}));
  EXPECT_EQ(record["p"], 0.025);
  EXPECT_EQ(table("performance").at(0).number("roc_area"), 1);
  EXPECT_EQ(table("performance").at(1).at("method"), "plain linear SVM");
  EXPECT_EQ(table("predictions").at(17).number("fold"), 3);
  EXPECT_EQ(table("confusion").at(3).number("subjects"), 12);
  EXPECT_EQ(table("features").at(0).at("feature"), "b");
  EXPECT_GT(table("features").at(0).number("weight"), 0);
  EXPECT_THAT(text_of(at("out/report.html")),
              testing::AllOf(HasSubstr("ROC curve"), HasSubstr("Permutation test"), HasSubstr("features.tsv")));
  const std::vector<double> null = dataset_of(at("out/result.h5"), "null/balanced_accuracy");
  run("learn svm @first.csv --labels @labels.tsv --sites site --permutations 39 --features 1 --threads 3 --no-report");
  EXPECT_EQ(dataset_of(at("out/result.h5"), "null/balanced_accuracy"), null);
}

TEST_F(LearnCommand, EveryMethodsSavedModelClassifiesItsInput) {
  for (const auto& [method, views] : {std::pair<std::string, std::string>("svm", "@images.nii"),
                                      {"stm", "@images.nii"},
                                      {"dusk", "@images.nii"},
                                      {"clustering", "@matrices"},
                                      {"subgraphs", "@matrices"},
                                      {"fusion", "@first.csv @second.csv @images.nii"},
                                      {"multiview", "@first.csv @images.nii"}}) {
    run(fmt::format("learn {} {} --labels @labels.tsv --permutations 0 --folds 3", method, views));
    EXPECT_GE(table("performance").at(0).number("correct"), 21) << method;
    keep_model();
    EXPECT_GE(correct(fmt::format("apply {} --labels @labels.tsv --model @model", views)), 23) << method;
  }
}

TEST_F(LearnCommand, NamesTheEdgesAndVoxelsThatItChose) {
  file("regions.txt", "V1\nM1\nA1\nS1\nPFC\n");
  run("learn subgraphs @matrices --labels @labels.tsv --regions @regions.txt --permutations 0 --patterns 3");
  EXPECT_EQ(table("features").at(0).at("feature"), "V1 -- M1");
  EXPECT_EQ(table("features").at(0).number("share_of_folds"), 1);
  run("learn svm @images.nii --labels @labels.tsv --permutations 0 --features 3");
  EXPECT_THAT(table("features").at(0).at("feature"), HasSubstr(", 4, 4) mm"));
  EXPECT_GT(image("weights").at({2, 4, 4}), 0);
  EXPECT_EQ(image("weights").at({2, 2, 4}), 0);
}

TEST_F(LearnCommand, AModelFindsItsColumnsByNameAndNeedsNoLabels) {
  correct("fusion @first.csv @second.csv --labels @labels.tsv --kernel gaussian linear");
  keep_model();
  file("a.csv", "extra;c;b;subject;a\nNA;0;9,5;new;0\n1;0;-0,5;other;0\n");
  file("b.csv", "subject,sex,age\nother,m,44\nnew,m,45\n");
  run("learn apply @a.csv @b.csv --model @model/model.h5");
  EXPECT_EQ(table("predictions").at(0).at("predicted"), "ASD");
  EXPECT_EQ(table("predictions").at(1).at("predicted"), "Control");
  edit("a.csv", ";b;", ";B2;");
  EXPECT_THAT(refused("learn apply @a.csv @b.csv --model @model"), HasSubstr("has no column \"b\""));
  file("newer.h5", hdf5::Writer("metavox classifier", 2, 1).finish());
  EXPECT_THAT(refused("learn apply @a.csv --model @newer.h5"), HasSubstr("newer metavox"));
}

TEST_F(LearnCommand, FaultsOfTheInputAreNamed) {
  const std::string labels = " --labels @labels.tsv";
  EXPECT_THAT(refused("learn svm @first.csv"), HasSubstr("--labels"));
  EXPECT_THAT(refused("learn svm @first.csv --classes ASD" + labels), HasSubstr("the one class \"ASD\""));
  EXPECT_THAT(refused("learn svm @first.csv --sites diagnosis" + labels), HasSubstr("at one site"));
  EXPECT_THAT(run("learn svm @second.csv --permutations 0 --no-report" + labels)["notes"].dump(),
              HasSubstr("holds text"));
  file("units.csv", "id,label,a,b\nx,0,1,12%\ny,1,2,15%\n");
  EXPECT_THAT(refused("learn svm @units.csv"), HasSubstr("\"12%\", which is not a number"));
  EXPECT_THAT(refused("learn svm @first.csv --rank 2" + labels), HasSubstr("--rank is for dusk"));
  EXPECT_THAT(refused("learn svm @first.csv --ignore bb" + labels), HasSubstr("no table has a column \"bb\""));
  EXPECT_THAT(refused("learn dusk @first.csv" + labels), HasSubstr("needs a matrix or an image"));
  EXPECT_THAT(refused("learn subgraphs @matrices --samples 0.5" + labels), HasSubstr("correlations or probabilities"));
  file("short.npy", npy_of(noise_tensor({23, 4}, 1)));
  EXPECT_THAT(refused("learn svm @short.npy" + labels), HasSubstr("has 23 subjects, but"));
  file("square.npy", npy_of(noise_tensor({24, 4, 4}, 1)));
  EXPECT_THAT(refused("learn clustering @square.npy" + labels), HasSubstr("\"sub-0\" is not symmetric"));
  edit("second.csv", "sub-7,", "sub-77,");
  EXPECT_THAT(refused("learn fusion @first.csv @second.csv" + labels),
              testing::AllOf(HasSubstr("lacks 1 subject"), HasSubstr("\"sub-7\"")));
  std::filesystem::remove(at("matrices/sub-1_conn.txt"));
  EXPECT_THAT(refused("learn clustering @matrices" + labels), HasSubstr("no file for 1 subject: \"sub-1\""));
  edit("first.csv", fmt::format("sub-3,{},", values.slice(3).values()[0]), "sub-3,,");
  EXPECT_THAT(refused("learn svm @first.csv" + labels), HasSubstr("subject \"sub-3\" has NaN at \"a\""));
}

TEST_F(LearnCommand, RepeatedScansStayTogetherAndALabelIsNeverAFeature) {
  std::string text = "subject,group,class,x\n";
  for (int i = 0; i < 24; ++i) text += fmt::format("{},{},{},{}\n", i / 2, i / 2 % 2, i / 2 % 2, values.values()[i]);
  file("scans.csv", text);
  run("learn svm @scans.csv --permutations 0 --folds 3 --no-report");
  const std::vector<Record> rows = table("predictions");
  for (std::size_t i = 0; i < 24; i += 2) EXPECT_EQ(rows[i].at("fold"), rows[i + 1].at("fold"));
  EXPECT_EQ(table("features").size(), 1);
  text = "scan,label,x\n";
  for (int i = 0; i < 24; ++i) text += fmt::format("{},{},{}\n", 100 + i, i / 12, values.values()[i]);
  file("sorted.csv", text);
  EXPECT_THAT(refused("learn svm @sorted.csv"), HasSubstr("\"scan\" rises in whole numbers"));
}

TEST(NumericTables, ReadAlikeHoweverTheyAreSaved) {
  for (const char* text :
       {"id,label,a,b\nx,1,1.5,-2\ny,0,NA,3\n",
        "Study, 2020\r\n\r\nID;Label;a;b;\r\nx;1;1,5;\u22122;\r\n;;;;\r\ny;0;;3;\r\n",
        "\"\",\"label\",\"a\",\"b\"\n\"x\",1,1.5,-2\n\"y\",0,NaN,3\n", ",id,label,a,b\n0,x,1,1.5,-2\n1,y,0,,3\n"}) {
    const NumericTable table = parse_numeric_table(text, "t");
    EXPECT_THAT(table.ids->cells, ElementsAre("x", "y")) << text;
    EXPECT_THAT(table.labels->cells, ElementsAre("1", "0"));
    EXPECT_THAT(table.values, ElementsAre(1.5, -2, testing::IsNan(), 3));
  }
  EXPECT_THAT([] { parse_numeric_table("id,a\nx,1\ny,2o\nz,3\n", "t"); }, refuses("t:3"));
  for (const char* text :
       {"1 2\n3  4\n", ",0,1\n0,1,2\n1,3,4\n", "a;b\r\n1,0;2\r\n3;4,0\r\n", "\"\",\"a\",\"b\"\n\"a\",1,2\n\"b\",3,4\n"})
    EXPECT_THAT(parse_text_matrix(text, "m").values(), ElementsAre(1, 2, 3, 4)) << text;
  EXPECT_THAT(parse_text_matrix(",5,6\n5,,7\n6,7,\n", "m").values(),
              ElementsAre(testing::IsNan(), 5, 6, 5, testing::IsNan(), 7, 6, 7, testing::IsNan()));
}

using CpCommand = Commands<>;

TEST_F(CpCommand, GivesOneResultForEveryFormatOfATensor) {
  const Tensor tensor = noise_tensor({4, 5, 3, 6}, 1);
  const Tensor other = tensor.in_order(Tensor::Order::first_fastest);
  file("c.npy", npy_of(tensor));
  file("f.npy", npy_of(other));
  file("t.nii", image_bytes(other));
  file("early.nii", image_bytes({{4, 5, 3, 2}, other.order, other.data}));
  file("late.nii", image_bytes({{4, 5, 3, 4}, other.order, other.slice(2).data}));
  {
    const hdf5::Handle h5(H5Fcreate(at("t.h5").c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
    const hdf5::Handle space(H5Screate_simple(4, std::array<hsize_t, 4>{4, 5, 3, 6}.data(), nullptr));
    const hdf5::Handle dataset(H5Dcreate2(h5, "x", H5T_NATIVE_DOUBLE, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
    H5Dwrite(dataset, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, tensor.data.get());
  }
  const std::string options = " -k 2 --restarts 1 --iterations 10 --tolerance 0";
  const double error = run("factor cp @c.npy" + options)["relative_error"];
  const double loading = table("loadings").at(4).number("c2");
  for (const char* input : {"@f.npy", "@t.h5", "@t.h5:/x", "@early.nii @late.nii", "@t.nii"}) {
    EXPECT_NEAR(run("factor cp " + (input + options))["relative_error"], error, 1e-6) << input;
    EXPECT_NEAR(table("loadings").at(4).number("c2"), loading, 1e-4);
  }
  EXPECT_NEAR(image("components").at({6, 2, 4}),
              table("mode_1")[3].number("c1") * table("mode_2")[1].number("c1") * table("mode_3")[2].number("c1"),
              1e-6);

  tensor.values()[7] = NAN;
  file("nan.npy", npy_of(tensor));
  EXPECT_THAT(refused("factor cp @nan.npy -k 2"), HasSubstr("[0, 0, 1, 1] is NaN"));
  file("matrix.npy", npy_of(noise_tensor({4, 5}, 1)));
  EXPECT_THAT(refused("factor cp @matrix.npy -k 2"), HasSubstr("has 2 modes"));
  file("cut.npy", npy_of(tensor).substr(0, 500));
  EXPECT_THAT(refused("factor cp @cut.npy -k 2"), HasSubstr("truncated"));
  EXPECT_THAT(refused("factor svd @t.nii -k 2 --irregular"), HasSubstr("--irregular is for cp"));
}

TEST_F(CpCommand, FindsANetworkInAScan) {
  const PlantedScan planted;
  const Tensor labels = Tensor::zeros({30, 30, 1, 1});
  for (std::size_t node = 0; node < 4; ++node) {
    for (const std::uint32_t voxel : PlantedScan::box(node, 1)) labels.values()[voxel] = 10.0F * (node + 1);
  }
  file("scan.nii", image_bytes({{30, 30, 1, 200}, planted.scan.order, planted.scan.data}));
  file("nodes.nii", image_bytes(labels));
  file("names.tsv", "10\tPCC\n20\tmPFC\n30\tleft\n40\tright\n");
  EXPECT_THAT(refused("factor cp @scan.nii --nodes @nodes.nii -k 3"), HasSubstr("has 4 nodes"));
  run("factor cp @scan.nii --nodes @nodes.nii --node-names @names.tsv -k 4 --shifts 19 --iterations 30");
  const Record edge = table("edges").at(0);
  EXPECT_EQ(edge.at("name_a") + edge.at("name_b") + edge.at("kept"), "PCCmPFC1");
  EXPECT_EQ(image("labels").at({40, 6, 0}), 2);
  EXPECT_EQ(image("labels").at({52, 18, 0}), 0);
  EXPECT_EQ(table("verification").at(0).number("p"), 0.05);
  EXPECT_THAT(text_of(at("out/report.html")), HasSubstr("Verification"));
}

/// The counts are those of scikit-learn's SVC with C = 1 in the same folds.
class LearnOnPublicData : public LearnBase<WithPublicData> {
 protected:
  static std::string data(const std::string& name) { return shared("data/mining/" + name); }

  /// Writes the rows of a table's given split as train.csv and test.csv.
  void write_split(const std::string& text) {
    std::array<std::string, 2> parts;
    for (const std::string_view line : split(text, "\n")) {
      for (std::size_t i = 0; i < 2; ++i) {
        if (parts[i].empty() || split(line.substr(0, 80), ",")[2] == (i == 0 ? "train" : "test"))
          (parts[i] += line) += '\n';
      }
    }
    file("train.csv", parts[0]);
    file("test.csv", parts[1]);
  }

  double on_split(const std::string& options, const std::string& classes = "") {
    correct("svm @train.csv --cost 1 " + options);
    keep_model();
    return correct("apply @test.csv --model @model " + classes);
  }

  static std::string rewritten_golub(bool takes_logs, bool alternates) {
    const NumericTable golub = parse_numeric_table(text_of(data("golub.csv")), "golub");
    std::string text = "sample,label,split," + join(golub.names, ",");
    for (std::size_t i = 0; i < golub.values.size(); ++i) {
      const std::size_t row = i / golub.names.size();
      if (i % golub.names.size() == 0)
        text += fmt::format("\n{},{},{}", row, alternates ? std::to_string(row % 2) : golub.labels->cells[row],
                            golub.text("split")->cells[row]);
      text += fmt::format(",{:.9g}",
                          takes_logs ? std::log10(std::clamp(golub.values[i], 100.0, 16000.0)) : golub.values[i]);
    }
    return text;
  }
};

TEST_F(LearnOnPublicData, Golub) {
  EXPECT_EQ(correct("svm " + data("golub.csv") + " --cost 1"), 71);
  write_split(text_of(data("golub.csv")));
  EXPECT_EQ(on_split(""), 31);
  write_split(text_of(file("log.csv", rewritten_golub(true, false))));
  EXPECT_EQ(correct("svm @log.csv --cost 1 --features 50"), 68);
  EXPECT_EQ(table("performance").at(1).number("correct"), 71);
  EXPECT_EQ(on_split(""), 29);
  EXPECT_EQ(on_split("--features 50"), 31);
  file("random.csv", rewritten_golub(false, true));
  EXPECT_EQ(correct("svm @random.csv --cost 1 --features 50"), 30);  // Choosing before the folds gives 62.
}

TEST_F(LearnOnPublicData, SrbctAndIris) {
  const std::string classes = "--classes EWS BL NB RMS";
  EXPECT_EQ(correct("svm " + data("srbct.csv") + " --cost 1 --features 50 " + classes), 83);
  EXPECT_EQ(table("performance").at(1).number("correct"), 83);
  write_split(text_of(data("srbct.csv")));
  EXPECT_EQ(on_split("", classes), 18);
  EXPECT_EQ(on_split("--features 50", classes), 20);
  EXPECT_EQ(correct("svm " + data("iris.csv") + " --cost 1"), 143);
}

TEST_F(LearnOnPublicData, Abide) {
  const auto site = [](const std::string& name) {
    return data("abide_" + name + "_edges.npy") + " --labels " + data("abide_" + name + "_labels.csv");
  };
  EXPECT_EQ(correct("svm " + site("nyu") + " --cost 1 --features 200"), 145);
  EXPECT_EQ(correct("svm " + site("usm") + " --cost 1"), 63);
  EXPECT_EQ(correct("svm " + site("nyu") + " --cost 1"), 152);
  keep_model();
  EXPECT_EQ(correct("apply " + site("usm") + " --model @model"), 60);

  InputFiles files;
  Findings findings;
  const learning::View edges = learning::as_edges(array_view(data("abide_nyu_edges.npy"), files, findings, {}), {});
  const Tensor coefficients = learning::clustering_coefficients(edges, 2).data;
  EXPECT_THAT(coefficients.values().first(3),
              testing::Pointwise(testing::FloatNear(5e-6), {0.12755, 0.15725, 0.14127}));
  file("coefficients.npy", npy_of(coefficients));
  EXPECT_EQ(correct("svm @coefficients.npy --cost 1 --labels " + data("abide_nyu_labels.csv")), 136);
}

TEST_F(LearnOnPublicData, HaxbyBlocks) {
  const Tensor scan = standardized_haxby(data("haxby_slice"));
  const std::vector<Record> volumes = records_of(data("haxby_labels.tsv"));
  std::map<std::string, std::vector<std::size_t>> blocks;
  for (std::size_t t = 0; t < volumes.size(); ++t) {
    if (volumes[t].at("label") != "rest") blocks[volumes[t].at("run") + "," + volumes[t].at("label")].push_back(t);
  }
  const Tensor means = Tensor::zeros({96, 40, 20});
  std::string labels = "run,label\n";
  for (float* mean = means.data.get(); const auto& [name, times] : blocks) {
    labels += name + "\n";
    for (const std::size_t t : times) {
      const float* volume = scan.slice(t).data.get();
      for (std::size_t i = 0; i < 800; ++i) mean[i % 40 * 20 + i / 40] += volume[i] / times.size();
    }
    mean += 800;
  }
  file("means.npy", npy_of(means));
  file("means.csv", labels);
  for (const auto& [rank, expected] : {std::pair(1, 44), {3, 39}, {5, 44}})
    EXPECT_EQ(
        correct(fmt::format("dusk @means.npy --labels @means.csv --sites run --no-scaling --cost 1 --rank {}", rank)),
        expected);
  EXPECT_EQ(table("performance").at(1).number("correct"), 73);
  for (const auto& [name, expected] : {std::pair("haxby_slice", 206), {"haxby_25mm", 160}}) {
    file("scan.nii", image_bytes(standardized_haxby(data(name))));
    EXPECT_EQ(correct("svm @scan.nii --sites run --no-scaling --cost 1 --classes face house --labels " +
                      data("haxby_labels.tsv")),
              expected);
  }
}

}  // namespace
}  // namespace metavox::test
