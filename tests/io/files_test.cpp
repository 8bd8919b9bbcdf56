#include <random>

#include "io/formats/gzip.hpp"
#include "io/formats/machine.hpp"
#include "io/formats/staging.hpp"
#include "io/report/publish.hpp"
#include "tests/support/fixtures.hpp"

namespace metavox::test {
namespace {

class Files : public InScratch {
 protected:
  std::string packed(const std::vector<std::string>& parts) {
    write_gzip(at("packed.gz"), parts.size(), [&](std::size_t part, std::string& bytes) { bytes = parts[part]; }, 2);
    return text_of(at("packed.gz"));
  }

  static void write_result(const Path& folder) {
    write_file(folder / "run.json", R"({"program": "metavox", "files": ["run.json", "map"]})");
    write_file(folder / "map", "first");
  }
};

TEST_F(Files, ChecksumIsSha256) {
  EXPECT_EQ(sha256("abc"), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  EXPECT_EQ(sha256_of_file(file("abc", "abc")), sha256("abc"));
}

TEST_F(Files, GzipSurvivesNoiseEmptyPartsAndSeveralMembers) {
  std::mt19937 random(1);
  std::string noise(300'000, '\0');
  for (char& c : noise) c = static_cast<char>(random());
  std::string zeros;
  zeros.resize(9'000'000);
  EXPECT_TRUE(gunzip_if_packed(packed({noise, "", "end"}) + packed({"more"}), "", 1 << 30) == noise + "endmore");
  EXPECT_TRUE(gunzip_if_packed(packed({zeros, "end"}), "", 1 << 30) == zeros + "end");
  EXPECT_EQ(gunzip_if_packed("plain", "", 100), "plain");
}

TEST_F(Files, DamagedOrHugeGzipIsRefused) {
  std::string bytes = packed({std::string(3'000'000, 'a')});
  EXPECT_THAT([&] { gunzip_if_packed(bytes, "f", 1 << 20); }, refuses("f: unpacks to more than the limit of 1 MiB"));
  EXPECT_THAT([&] { gunzip_if_packed(bytes + "1 2 3", "f", 1 << 30); }, refuses("other bytes after"));
  for (const std::size_t size : {std::size_t{2}, std::size_t{12}, bytes.size() / 2, bytes.size() - 1}) {
    EXPECT_THAT([&] { gunzip_if_packed(bytes.substr(0, size), "f", 1 << 30); }, refuses("truncated"));
  }
  bytes[bytes.size() - 6] ^= 1;
  EXPECT_THAT([&] { gunzip_if_packed(bytes, "f", 1 << 30); }, refuses("damaged"));
}

TEST_F(Files, EndlessInputAndFoldersAreRefused) {
  EXPECT_THAT([] { read_file("/dev/zero", 1 << 20); }, refuses("larger than the limit"));
  EXPECT_THAT([&] { read_file(at(""), 1 << 20); }, refuses("Is a directory"));
}

TEST_F(Files, AFullDiskIsNamed) {
  EXPECT_THAT([] { write_file("/dev/full", "x"); },
              testing::ThrowsMessage<std::system_error>(HasSubstr("No space left on device")));
}

TEST_F(Files, AResultIsReplacedOnlyOnRequestAndOnlyWhole) {
  const auto kind = Destination::Kind::folder;
  Destination(at("a/out/"), kind, false).publish(write_result);
  EXPECT_THAT([&] { return Destination(at("a/out"), kind, false); }, refuses("--force"));
  const auto fail_midway = [](const Path& folder) {
    write_file(folder / "map", "second");
    throw std::runtime_error("full");
  };
  EXPECT_THROW(Destination(at("a/out"), kind, true).publish(fail_midway), std::runtime_error);
  EXPECT_EQ(text_of(at("a/out/map")), "first");
  Destination(at("a/out"), kind, true).publish([](const Path& folder) { write_file(folder / "other", ""); });
  EXPECT_THAT(listing("a/out"), ElementsAre("other"));
  EXPECT_THAT(listing("a"), ElementsAre("out"));
}

TEST_F(Files, ForceNeverDeletesAUsersFile) {
  const auto kind = Destination::Kind::folder;
  Destination(at("out"), kind, false).publish(write_result);
  const Destination accepted(at("out"), kind, true);
  file("out/figure.png", "mine");
  EXPECT_THAT([&] { accepted.publish(write_result); }, refuses("holds figure.png"));
  EXPECT_THAT([&] { return Destination(at("out/figure.png"), kind, true); }, refuses("is not a folder"));
  EXPECT_THAT([&] { return Destination(at("out/figure.png/x"), kind, true); }, refuses("cannot be"));
  EXPECT_EQ(text_of(at("out/figure.png")), "mine");
}

TEST_F(Files, LimitsOfBothKindsOfControlGroupAreHonoured) {
  file("2/proc/self/cgroup", "0::/jobs/mine\n");
  file("2/sys/fs/cgroup/jobs/memory.max", "5000000\n");
  file("2/sys/fs/cgroup/jobs/mine/memory.max", "max\n");
  file("2/sys/fs/cgroup/jobs/cpu.max", "max 100000\n");
  file("2/sys/fs/cgroup/jobs/mine/cpu.max", "50000 100000\n");
  file("1/proc/self/cgroup", "4:memory:/mine\n2:cpu,cpuacct:/\n");
  file("1/sys/fs/cgroup/memory/mine/memory.limit_in_bytes", "5000000\n");
  file("1/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "100000\n");
  file("1/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  for (const char* root : {"1", "2"}) {
    EXPECT_EQ(machine_limits(at(root)).cores, 1);
    EXPECT_EQ(machine_limits(at(root)).memory_bytes, 5e6);
  }
}

}  // namespace
}  // namespace metavox::test
