#include "io/inputs/name_tables.hpp"

#include "io/formats/text.hpp"
#include "tests/support/fixtures.hpp"

namespace metavox::test {
namespace {

using Names = std::map<std::int64_t, std::string>;

TEST(AtlasNames, AreTheSameInEveryForm) {
  for (const char* text : {
           "index\tname\tcolor\n1\tLeft_A\t#ff0000\n2\tRight_B\t#00ff00\n",
           "Name,Index\r\nLeft_A,1.0\r\n\r\n\"Right_B\", 2\r\n,\r\n",
           "sep=;\nid;label\n1;Left_A\n2;Right_B",
           "\"index\" \"name\"\n1 \"Left_A\"\n2 \"Right_B\"\n",
           "1\tLeft_A\n2\tRight_B\n",
           "1 Left_A 2001\r\n2 Right_B 2002\r\n",
           "# No. Name R G B A\n\n1   Left_A  245 245 245 0\n2\tRight_B\t205 62 78 0\n",
           "1 Left_A 2\n2 Right_B 3\n",
           "# IDX R G B A VIS MSH LABEL\n1 255 0 0 1 1 1 \"Left_A\"\n2 0 9 0 1 1 1 \"Right_B\"\n",
           R"(<atlas><header><type>Probabilistic</type></header>
              <data><label index="0" x="4">Left_A</label><label index="1">Right_B</label></data></atlas>)",
           R"(<atlas><header><type>Label</type></header>
              <data><label><index>1</index><name>Left_A</name></label><label index="2">Right_B</label></data></atlas>)",
       }) {
    EXPECT_EQ(parse_atlas_names(text, "t"), (Names{{1, "Left_A"}, {2, "Right_B"}})) << text;
  }
  EXPECT_EQ(parse_atlas_names("1 Gyrus, anterior\n2 Area 44\n", "t"), (Names{{1, "Gyrus, anterior"}, {2, "Area 44"}}));
  EXPECT_EQ(parse_atlas_names("1 Area 44\n2 Area 45\n", "t"), (Names{{1, "Area 44"}, {2, "Area 45"}}));
}

TEST(AtlasNames, AFaultNamesItsLine) {
  const auto reading = [](const char* text) { return [=] { parse_atlas_names(text, "t"); }; };
  EXPECT_THAT(reading("1,A\n1.5,B\n"), refuses("t:2: a label is a whole number"));
  EXPECT_THAT(reading("1,A\n\n1,B\n"), refuses("t:3: label 1 is both"));
  EXPECT_THAT(reading("Insula\nPutamen\n"), refuses("t:1: a row needs a label's number and its name"));
  EXPECT_THAT(reading("a,b,c\n1,2,3\n"), refuses("`index` and `name`"));
  EXPECT_THAT(reading("index,name\n"), refuses("names no label"));
  EXPECT_THAT(reading("<atlas><data>"), refuses("not well-formed"));
}

TEST(Text, ShortUtf8IsNotTakenForLatin1) {
  for (std::string text = "term,parent\n"; text.size() < 99;) {
    text += "anger,émotion\n";
    EXPECT_EQ(decode_text(text, "t"), text);
  }
  const std::string reported = "term,parent\nfear,émotion\nanger,émotion\n";
  EXPECT_EQ(decode_text(reported, "t"), reported);
}

TEST(Ontology, IsATableOfTermsAndParents) {
  for (const char* text : {"term,parent\nworking memory,memory\nmemory,\n",
                           "Parent\tTerm\tnote\r\nmemory\tworking memory\tx\r\nNA\tmemory\r\n"}) {
    const std::vector<OntologyLink> links = parse_ontology(text, "t");
    ASSERT_EQ(links.size(), 2);
    EXPECT_EQ(links[0].term + "|" + links[0].parent + "|" + links[1].term + "|" + links[1].parent,
              "working memory|memory|memory|");
  }
  const auto reading = [](const char* text) { return [=] { parse_ontology(text, "t"); }; };
  EXPECT_EQ(parse_ontology("term,parent\na,Ärger\nb,ärger\n", "t")[1].parent, "Ärger");
  EXPECT_THAT(reading("term,parent\nfear,emotion;threat\n"), refuses("several parents"));
  EXPECT_THAT(reading("fear,emotion\n"), refuses("t:1: an ontology is a table"));
  EXPECT_THAT(reading("term parent\nworking memory memory\n"), refuses("t:2: has more cells"));
  EXPECT_THAT(reading("term,parent\n,emotion\n"), refuses("t:2: the term is missing"));
}

}  // namespace
}  // namespace metavox::test
