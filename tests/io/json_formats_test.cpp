#include "tests/support/reading.hpp"

namespace metavox::test {
namespace {

using JsonFormats = ReadingTest;

const std::string studyset = R"({"studies": [
  {"id": "s1", "name": "On pain", "year": 2010, "metadata": {"sample_size": "12"}, "analyses": [
    {"id": "a", "name": "hot", "points": [
      {"coordinates": [1, 2, 3], "space": "MNI"},
      {"x": 4, "y": "5", "z": 6, "space": "TAL", "deactivation": true},
      {"coordinates": [7, 8, 9], "space": "MNI", "deactivation": false, "values": [{"kind": "T", "value": -3.5}]}]}]},
  {"id": "s2", "analyses": [
    {"id": "a", "name": "cold", "metadata": {"sample_sizes": [10, 20], "task": "ice"},
     "points": [{"coordinates": [1, 2, 3], "space": "UNKNOWN"}]}]},
  {"id": "s3", "analyses": null}]})";

std::string with_points(const std::string& points, const std::string& metadata = "null") {
  return R"({"studies": [{"id": "s", "metadata": )" + metadata + R"(, "analyses": [{"name": "a", "points": [)" +
         points + "]}]}]}";
}

TEST_F(JsonFormats, AStudysetGivesSpacesSignsAndSampleSizes) {
  EXPECT_THAT(read(studyset), ElementsAre("s1: hot|12|1 2 3 MNI,4 5 6 Tal-,7 8 9 MNI-", "s2: cold|15|1 2 3 UNK"));
  EXPECT_THAT(findings.notes(), testing::Contains(HasSubstr("1 study without analyses")));
}

TEST_F(JsonFormats, AnAnnotationInAFileOfItsOwnGivesTagsAndTerms) {
  const std::string notes = file("notes", R"({"notes": [
    {"study": "s2", "analysis": "a", "note": {"include": true, "age": 31.5, "tfidf__pain": 0.25, "none": null}},
    {"study": "s1", "analysis": "a", "note": {"include": false, "tfidf__pain": 0.5}}]})");
  const Literature literature = read_paths({notes, file("set", studyset)});
  EXPECT_THAT(literature.experiments[1].tags,
              ElementsAre(Tag{"age", "31.5"}, Tag{"include", "true"}, Tag{"task", "ice"}));
  EXPECT_THAT(literature.features, ElementsAre(Features{{"tfidf", {"pain"}}, {{{0, 1}, {0.5, 0.25}}}}));
  EXPECT_EQ(literature.experiments[0].paper->title, "On pain");
  EXPECT_THAT([&] { read_paths({notes}); }, refuses("give the studyset too"));
  EXPECT_THAT([&] { read_paths({file("vague", R"({"notes": [{"analysis": "a"}]})"), at("set")}); },
              refuses("several analyses have the id"));
}

TEST_F(JsonFormats, ANimareDatasetMayHoldPythonsNaN) {
  const Literature literature = read_paths({file("f", R"({"NaN": {"metadata": {"year": 1999}, "contrasts": {"1": {
    "coords": {"space": "TAL", "x": [1, 4], "y": [2, 5], "z": [3, 6], "z_stat": [NaN, -2.0]},
    "metadata": {"sample_sizes": [25], "other": -Infinity}, "labels": {"lda__pain": 0.5}}, "2": {}}}})")});
  EXPECT_THAT(briefs(literature), ElementsAre("NaN: 1|25|1 2 3 Tal,4 5 6 Tal-", "NaN: 2|0|"));
  EXPECT_EQ(literature.experiments[0].paper->year, 1999);
  EXPECT_EQ(literature.features[0].vocabulary.terms[0], "pain");
}

TEST_F(JsonFormats, FaultsAreRefusedWithTheirExperiment) {
  const std::string point = R"({"coordinates": [1, 2, 3], "space": "MNI"})";
  expect_refusals({
      {with_points(R"({"coordinates": [1, 2, 3]})"), "f, \"s: a\": the file does not give the space"},
      {with_points(R"({"coordinates": [1, 2], "space": "MNI"})"), "a point has 2 coordinates"},
      {with_points(R"({"coordinates": [1, NaN, 3], "space": "MNI"})"), "the y of a point is missing"},
      {with_points(R"({"coordinates": [1, 2, 3000], "space": "MNI"})"), "is not a place"},
      {with_points(point, R"({"sample_size": 0.5})"), "the sample size \"0.5\""},
      {with_points("\"an id\""), "exported nested"},
      {R"({"s": {"contrasts": {"1": {"coords": {"x": [1], "y": [1, 2], "z": [1]}}}}})", "lists of one length"},
      {R"({"name": "something else"})", "not a NIMADS studyset"},
      {studyset.substr(0, 200), "is not valid JSON: parse error at line 4"},
      {std::string(1'000'000, '['), "nested more than 64 levels"},
  });
}

}  // namespace
}  // namespace metavox::test
