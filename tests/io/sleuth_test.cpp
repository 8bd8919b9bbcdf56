#include "io/formats/gzip.hpp"
#include "tests/support/reading.hpp"

namespace metavox::test {
namespace {

using Sleuth = ReadingTest;
using Kind = Finding::Kind;

const std::string clean =
    "// Reference=MNI\n// Ames 2010: faces\n// Subjects=12\n-38 4.5 2\n6 -7 8\n\n// Byrne: words\n// Subjects=9\n1 2 "
    "3\n";
const std::vector<std::string> expected{"Ames 2010: faces|12|-38 4.5 2 MNI,6 -7 8 MNI", "Byrne: words|9|1 2 3 MNI"};

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  EXPECT_THAT(text, HasSubstr(from));
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
    text.replace(at, from.size(), to);
  return text;
}

TEST_F(Sleuth, EveryHarmlessFormGivesTheCleanResult) {
  const std::vector<std::pair<std::string, std::string>> forms{
      {"\n", "\r\n"},
      {"\n", "\r"},
      {"\n", "\r\r\n"},
      {"2\n", "2\r"},
      {"\n", "\t\t\n"},
      {"\n", ",,\n"},
      {"\n", ";;\n"},
      {"\n\n", "\n"},
      {"\n\n", "\n\t\t\n \n\n"},
      {"=12\n", "=12\n\n"},
      {"faces\n", "faces\n\n"},
      {"3\n", "3"},
      {"// ", "//"},
      {"// ", "  \t// "},
      {"// ", "/ "},
      {"// ", ""},
      {"// ", "/// "},
      {"// Byrne: words", "\"// Byrne: words\"\t\t"},
      {"// Subjects=9", "\"// Subjects=9\",,"},
      {"Subjects=", "Subjects = "},
      {"Subjects=", "subjects="},
      {"Subjects=", "Subject="},
      {"Subjects=", "Subjects: "},
      {"Subjects=", "Subjects "},
      {"=12", "=12.0"},
      {"Reference=MNI", "Reference = mni"},
      {"// Byrne", "// Reference=MNI\n// Byrne"},
      {"// Byrne: words\n// Subjects=9", "// Subjects=9\n// Byrne: words"},
      {"-", "\u2212"},
      {"-", "\u2013"},
      {"-", "- "},
      {"6 -7", "6\u00A0-7"},
      {"6 -7 8", "6,\t-7   8"},
      {"1 2 3", "1,2,3"},
      {"1 2 3", "+1; 2; 3"},
      {"1 2 3", "x\ty\tz\n1 2 3"},
      {"4.5", "4,5"},
      {"-38 4.5 2", "-38;4,5;2"},
      {"-38 4.5 2", "-38,\"4,5\",2"},
      {"// Reference", "\uFEFF// Reference"},
      {"-", "\x96"},
      {"6 -7", "6\xA0-7"},  // Windows-1252
  };
  EXPECT_EQ(read(clean), expected);
  for (const auto& form : forms)
    EXPECT_NO_THROW(EXPECT_EQ(read(replaced(clean, form.first, form.second)), expected)) << form.second;
}

TEST_F(Sleuth, Utf16AndGzipGiveTheCleanResult) {
  std::string little = "\xFF\xFE";
  std::string big = "\xFE\xFF";
  for (const char c : clean) {
    little += {c, '\0'};
    big += {'\0', c};
  }
  EXPECT_EQ(read(little), expected);
  EXPECT_EQ(read(big), expected);
  write_gzip(at("f.gz"), 1, [&](std::size_t, std::string& bytes) { bytes = clean; }, 1);
  EXPECT_EQ(briefs(read_paths({at("f.gz")})), expected);
}

TEST_F(Sleuth, NamesKeepTheirAccentsAndCannotBreakTheFoci) {
  EXPECT_THAT(read(replaced(clean, "Byrne", "M\xFCller"))[1], HasSubstr("Müller"));
  EXPECT_THAT(read(replaced(clean, "Byrne", "李 – Müller"))[1], HasSubstr("李 – Müller"));
  EXPECT_THAT(read(replaced(clean, "Byrne", "M\x9Fller"))[1], testing::EndsWith("|9|1 2 3 MNI"));  // Mac Roman
}

TEST_F(Sleuth, AnExperimentIsItsPositionAndItsNameMaySpanLines) {
  EXPECT_THAT(read("//Reference=TAL\n//A\n//Subjects with pain\n//Subjects=5\n1 2 3\n//A\n//Subjects=6\n1 2 "
                   "3\n//\n//Subjects=7\n4 5 6\n"),
              ElementsAre("A; Subjects with pain|5|1 2 3 Tal", "A|6|1 2 3 Tal", "|7|4 5 6 Tal"));
}

TEST_F(Sleuth, TheStudyIsTheNameUpToItsYearOrColon) {
  const std::map<std::string, std::string> studies{{"Ames, 2010, self > other", "Ames, 2010"},
                                                   {"Ames (2010b) faces", "Ames (2010b)"},
                                                   {"Ames: 2010 words", "Ames"},
                                                   {"Ames et al.; faces", "Ames et al."},
                                                   {"PMID 20104455", "PMID 20104455"}};
  for (const auto& [name, study] : studies) {
    EXPECT_EQ(read_paths({file("f", replaced(clean, "Byrne: words", name))}).experiments[1].paper->id, study);
  }
}

TEST_F(Sleuth, AnEmptyExperimentGivesItsSampleSizeToNobody) {
  for (const std::string gap : {"", "\n", "NA\n", "NA\tNA\tNA\n"}) {
    EXPECT_THAT(read("//Reference=MNI\n//A\n//Subjects=5\n" + gap + "//B\n//Subjects=6\n1 2 3\n"),
                ElementsAre("A|5|", "B|6|1 2 3 MNI"));
    EXPECT_THAT(findings.notes(), ElementsAre(HasSubstr("1 experiment without foci, left out (line 2)")));
  }
  EXPECT_THAT(read("//Reference=MNI\n//A\n//Subjects=5\n\n//B\n1 2 3\n"), ElementsAre("A|5|", "B|0|1 2 3 MNI"));
}

TEST_F(Sleuth, EveryAmbiguousFormIsRefusedWithItsLine) {
  const auto with = [](const std::string& from, const std::string& to) { return replaced(clean, from, to); };
  expect_refusals({
      {with("// Reference=MNI\n", ""), "f:3: the file does not give the space"},
      {with("=MNI", "=native"), "f:1: the space \"native\""},
      {with("// Byrne", "// Reference=Talairach\n// Byrne"), "f:7: the Reference changes"},
      {with("=12", "=12 patients, 14 controls"), "f:3: the sample size"},
      {with("// Byrne", "// Space=TAL\n// Byrne"), "f:7: the Reference changes"},
      {with("// Byrne", "// Talairach\n// Byrne"), "f:7: the Reference changes"},
      {with("6 -7", "// cluster 2\n6 -7"), "f:5: this line may be a comment"},
      {with("=12", "=0"), "f:3: the sample size"},
      {with("=12", "=-4"), "f:3: the sample size"},
      {with("=12", "=1.200"), "f:3: the sample size"},
      {with("=12\n", "=12\n// Subjects=14\n"), "f:4: line 3 already gave"},
      {with("6 -7 8", "6 -7 8 3.1"), "f:5: the row \"6 -7 8 3.1\" has 4 numbers"},
      {with("6 -7 8", "6 -7"), "f:5: the row \"6 -7\" has 2 numbers"},
      {with("-38", "_38"), "f:4: \"_38\" is not a number"},
      {with("6 -7", "O -7"), "f:5: \"O\" is not a number"},
      {with("6 -7", "Insula 6 -7"), "f:5: \"Insula\" is not a number"},
      {with("6 -7", "left side\n6 -7"), "f:5: \"left side\" is neither"},
      {with("6 -7", "\n6 -7"), "f:6: these foci follow a blank line"},
      {with("6 -7 8", "6,5 8\n1,5 2,5 3"), "f:5: other rows have decimal commas"},
      {with("6 -7 8", "NaN NaN NaN"), "f:5: (nan, nan, nan) is not a place"},
      {with("6 -7", "inf -7"), "f:5: (inf, -7, 8) is not a place"},
      {with("6 -7", "600 -7"), "f:5: (600, -7, 8) is not a place"},
      {"// Reference=MNI\n// A\n0.038 -0.004 0.002\n", "look like metres"},
      {"// Reference=MNI\n// A\n128 130 74\n52 140 90\n60 70 80\n", "look like voxel indices"},
      {"// Reference=MNI\n// A\nNA\n", "there is no focus"},
      {"", "there is no focus"},
      {"{\\rtf1\\ansi", "rich text"},
      {std::string("\x01\0\0\0\0\0\x02\0\0\0\0\0\0", 13), "not text"},
      {std::string(70000, '1'), "f:1: the line is longer"},
  });
}

TEST_F(Sleuth, ReadingStopsInAFileOfErrors) {
  std::string text;
  for (int i = 0; i < 100000; ++i) text += "1 2\n";
  expect_refusals({{text, "f:200: the row \"1 2\" has 2 numbers; a row is x, y and z\n(stopped after 200 errors)"}});
}

TEST_F(Sleuth, AMissingOrCommentedRowAmongFociIsListed) {
  for (const std::string row : {"NA", "// 11 -21 31"}) {
    EXPECT_EQ(read(replaced(clean, "6 -7", row + "\n6 -7")), expected);
    EXPECT_EQ(findings.count(Kind::skipped_row), 1);
  }
}

}  // namespace
}  // namespace metavox::test
