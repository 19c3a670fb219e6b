// Files as people save them, YAML's own features, and the limits.
#include <sys/resource.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <random>
#include <regex>
#include <sstream>

#include "core/limits.hpp"
#include "core/text.hpp"
#include "tests/config/helpers.hpp"

namespace fc::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

std::string replaced(const std::string& text, const std::string& from, const std::string& to) {
  std::string result = text;
  for (size_t at = 0; (at = result.find(from, at)) != std::string::npos; at += to.size())
    result.replace(at, from.size(), to);
  return result;
}

std::string repeated(const std::string& text, size_t count) {
  std::string result;
  while (count-- > 0) result += text;
  return result;
}

// ASCII as UTF-16 or UTF-32, with a byte-order mark.
std::string widened(const std::string& text, int width, bool big_endian) {
  std::string result;
  const auto put = [&](uint32_t code) {
    for (int i = 0; i < width; ++i) result += static_cast<char>(code >> 8 * (big_endian ? width - 1 - i : i));
  };
  put(0xfeff);
  for (const char c : text) put(c);
  return result;
}

std::vector<std::string> ways_to_save(const std::string& text) {
  const std::string crlf = replaced(text, "\n", "\r\n");
  return {text,
          crlf,
          replaced(text, "\n", "\r"),
          "\xef\xbb\xbf" + crlf,
          widened(crlf, 2, false),
          widened(text, 2, true),
          widened(text, 4, false),
          text.substr(0, text.size() - 1),
          replaced(text, " ", "\u00a0"),
          replaced(text, ": ", ":\t"),
          replaced(text, "\n", " \t\n"),
          replaced(text, "\n", "\t# caf\xe9\n"),
          text + "\t\n\t# end\n",
          text + "---\n",
          text + "...\n"};
}

TEST(File, EveryWayToSaveItGivesTheSameResult) {
  for (const std::string& text : ways_to_save(camera_with({"device: /dev/a", "size: 1280x720"}))) {
    SCOPED_TRACE(printable(text));
    ASSERT_EQ(error_in(text), "accepted");
    EXPECT_EQ(parsed(text).cameras.at(0).location, "/dev/a");
    EXPECT_EQ(parsed(text).cameras.at(0).size, (Size{1280, 720}));
  }
  for (const std::string& text : ways_to_save(camera_with({"device: /dev/a", "fps: 0"}))) {
    EXPECT_THAT(error_in(text), says("4: cameras.front.fps: '0'", "out of range")) << printable(text);
  }
}

TEST(File, DocumentMarkersAndJson) {
  EXPECT_EQ(error_in("%YAML 1.2\n---\n" + camera_with({"pattern: !!str bars"})), "accepted");
  EXPECT_EQ(error_in(R"({"cameras":{"front":{"pattern":"bars","fps":30}}})"), "accepted");
}

TEST(File, BrokenSyntaxNamesItsCause) {
  const std::string good = camera_with({"pattern: bars"});
  EXPECT_THAT(error_in("cameras:\n\tfront: {pattern: bars}"), says("2: ", "indent with spaces"));
  EXPECT_THAT(error_in(good + "---\ngpu: 1\n"), says("4: ", "second YAML document"));
  EXPECT_THAT(error_in(good + "      fps: 1\n"), says("4: ", "indentation"));
  EXPECT_THAT(error_in(good + "   fps: 1\n"), says("4: ", "indentation"));
  EXPECT_THAT(error_in(good + "    fps:1\n"), says("4: ", "space after"));
  EXPECT_THAT(error_in(good + "    fps:1\n    size: 2x2\n"), says("", "space after"));
  EXPECT_THAT(error_in(camera_with({"device:/dev/a"})), says("2: ", "space after"));
  EXPECT_THAT(error_in(camera_with({"device: \"/dev/a", "fps: 1", "size: 2x2"})),
              says("3: ", "quote is never closed"));
  EXPECT_THAT(error_in("cameras:\n  a: {pattern: bars\n\n"), says("2: ", "bracket"));
  EXPECT_THAT(error_in(camera_with({"device: !env CAMERA"})), says("3: cameras.front.device: ", "'!env'"));
  EXPECT_THAT(error_in(camera_with({"<<: *nowhere"})), says("3: ", "&NAME"));
  EXPECT_THAT(error_in(camera_with({"<<: base"})), says("3: cameras.front.<<: ", "*NAME"));
  EXPECT_THAT(error_in("cameras: {[a]: 1}"), says("1: cameras: ", "not text"));
  EXPECT_THAT(error_in(","), says("1: ", "stray"));
  EXPECT_THAT(error_in(widened(good, 2, false).substr(2)), says("1: ", "UTF-8"));
  EXPECT_THAT(error_in(widened(good, 2, false) + "x"), says(" begins as UTF-16", "UTF-8"));
}

TEST(File, OwnKeysBeatMergedOnesAndEarlierMergesBeatLater) {
  const Config config = parsed(R"(
x-a: &a {pattern: bars, fps: 1, size: 2x2}
x-b: &b {<<: *a, fps: 2}
x-c: &c {size: 4x4, fps: &three 3}
cameras:
  before: {fps: 9, <<: *b}
  chain: *b
  list: {<<: [*c, *b]}
  value: {<<: *a, fps: *three}
)");
  std::vector<std::string> modes;
  modes.reserve(config.cameras.size());
  for (const CameraConfig& camera : config.cameras)
    modes.push_back(to_string(*camera.size) + "@" + format_number(camera.fps->fps()));
  EXPECT_THAT(modes, testing::ElementsAre("2x2@9", "2x2@2", "4x4@3", "2x2@3"));
  EXPECT_THAT(error_in("x-a: &a\n  fps: 0\n" + camera_with({"<<: *a"})),
              says("2: cameras.front.fps: ", "range"));
}

std::string numbered_members(int count, const std::string& value) {
  std::string text = "{";
  for (int i = 0; i < count; ++i) text += "n" + std::to_string(i) + ": " + value + ", ";
  return text + "}";
}

TEST(Limits, EachIsReachableAndIsNamedWhenPassed) {
  const std::string good = camera_with({"pattern: bars"});
  const auto cameras = [](int count, int outputs) {
    return "cameras: " +
           numbered_members(count,
                            "{pattern: bars, outputs: " + numbered_members(outputs, "{format: rgba}") + "}");
  };
  const auto nested = [&](int depth) {
    return good + "x-a: &a " + repeated("[", depth - 1) + repeated("]", depth - 1);
  };
  const auto named = [&](int length) { return replaced(good, "front", repeated("n", length)); };
  const std::string largest = good + "#" + std::string(kMaxConfigBytes - good.size() - 1, '.');

  EXPECT_EQ(error_in(cameras(kMaxCameras, kMaxOutputsPerCamera)), "accepted");
  EXPECT_THAT(error_in(cameras(kMaxCameras + 1, 1)), says("1: cameras.n128: ", "limit of 128 cameras"));
  EXPECT_THAT(error_in(cameras(1, kMaxOutputsPerCamera + 1)), says("1: ", "limit of 16 outputs"));
  EXPECT_EQ(error_in(nested(kMaxConfigDepth) + "\nx-b: *a"), "accepted");
  EXPECT_THAT(error_in(nested(kMaxConfigDepth + 1)), says("4: x-a: ", "limit of 16 levels"));
  EXPECT_THAT(error_in(nested(kMaxConfigDepth) + "\nx-b: [*a]"), says("5: x-b: ", "limit of 16 levels"));
  EXPECT_EQ(error_in(named(kMaxNameLength)), "accepted");
  EXPECT_THAT(error_in(named(kMaxNameLength + 1)), says("2: ", "limit of 64 characters"));
  EXPECT_EQ(error_in(good + repeated("# {{{\n", 1000)), "accepted");
  EXPECT_EQ(error_in(largest), "accepted");
  EXPECT_THAT(error_in(largest + "."), says(" is over", "limit of 1.0 MiB"));
}

TEST(Limits, HostileFilesAreRefusedInLittleMemory) {
  std::string lists = "x-0: &n0 []\n", merges = "x-0: &n0 {a: b}\n";
  for (int i = 1; i < 14; ++i) {
    const std::string head = "x-" + std::to_string(i) + ": &n" + std::to_string(i);
    const std::string aliases = "[" + repeated("*n" + std::to_string(i - 1) + ",", 30) + "]";
    lists += head + " " + aliases + "\n";
    merges += head + " {<<: " + aliases + "}\n";
  }
  const auto peak_kib = [] {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
  };
  const long before_kib = peak_kib();
  EXPECT_THAT(error_in(lists), says("", "aliases expanded the file is over the limit"));
  EXPECT_THAT(error_in(merges), says("", "aliases expanded the file is over the limit"));
  EXPECT_THAT(error_in("cameras: &a {front: *a}"), says("1: cameras.front: ", "its own anchor"));
  EXPECT_THAT(error_in("cameras: &a {<<: *a}"), says("1: ", "its own anchor"));
  for (const char* level : {"[", "{", "- ", "? ", "{a: ", "[\n"}) {
    EXPECT_THAT(error_in(repeated(level, kMaxConfigBytes / std::string(level).size())),
                says("", "limit of 16 levels"))
        << level;
  }
  EXPECT_LT(peak_kib() - before_kib, 128 * 1024);
}

TEST(File, DamagedFilesGiveOnlyLocatedPrintableErrors) {
  const std::string good =
      "x-a: &a {format: uyvy, size: [2, 2]}\n" + camera_with({"<<: *a", "file: 'clip'", "outputs: {a: {}}"});
  const std::string alphabet = "[]{}:,-?&*!|>'\"%@#\\\n\t a1";
  const std::regex shape("a\\.yaml:[1-9][0-9]*: [ -~]+; [ -~]+");
  std::mt19937 random(2);
  int refused = 0;
  for (int i = 0; i < 3000; ++i) {
    std::string text = good;
    for (int edits = 1 + i % 3; edits > 0; --edits)
      text[random() % text.size()] = alphabet[random() % alphabet.size()];
    const std::string message = error_in(text);
    if (message == "accepted") continue;
    ++refused;
    ASSERT_TRUE(std::regex_match(message, shape)) << message << "\n" << text;
  }
  EXPECT_GT(refused, 2000);
}

class OnDisk : public testing::Test {
 protected:
  void SetUp() override { fs::create_directories(folder); }
  void TearDown() override { fs::remove_all(folder); }

  std::string save(const std::string& text) const {
    std::ofstream(folder / "a.yaml") << text;
    return folder / "a.yaml";
  }
  static std::string error_loading(const std::string& path) {
    return error_from([&] { load_config(path); });
  }

  const fs::path folder = fs::temp_directory_path() / ("framecast-config-" + std::to_string(getpid()));
};

TEST_F(OnDisk, WhatIsNoConfigurationIsNamed) {
  EXPECT_THAT(error_loading(folder), HasSubstr(folder.string() + ": is a folder"));
  EXPECT_THAT(error_loading(folder / "none.yaml"), HasSubstr("none.yaml: cannot read it: No such file"));
  EXPECT_THAT(error_loading("/dev/zero"), HasSubstr("is a device"));
  fs::resize_file(save(""), size_t{1} << 33);
  EXPECT_THAT(error_loading(folder / "a.yaml"), HasSubstr("over the limit"));
}

TEST_F(OnDisk, RelativePathsStartAtTheFilesFolder) {
  const std::string path = save(camera_with({"file: my clip.uyvy", "format: uyvy", "size: 2x2"}));
  const fs::path location = load_config(fs::relative(path)).cameras.at(0).location;
  EXPECT_TRUE(location.is_absolute());
  EXPECT_EQ(fs::weakly_canonical(location), fs::canonical(folder) / "my clip.uyvy");
}

TEST_F(OnDisk, ALinkToAnotherCamerasDeviceIsTheSameDevice) {
  std::ofstream(folder / "node") << "";
  fs::create_symlink("node", folder / "link");
  EXPECT_THAT(error_loading(save("cameras: {a: {device: node}, b: {device: link}}")),
              HasSubstr("camera 'a'"));
  EXPECT_EQ(error_loading(save("cameras: {a: &a {file: node, format: uyvy, size: 2x2}, b: *a}")), "accepted");
}

TEST(Examples, AllLoad) {
  int count = 0;
  for (const auto& entry : fs::directory_iterator(FRAMECAST_SOURCE_DIR "/config/examples")) {
    EXPECT_FALSE(load_config(entry.path()).cameras.empty()) << entry.path();
    ++count;
  }
  EXPECT_GE(count, 2);
}

TEST(Examples, ThoseOfTheReferenceLoad) {
  std::stringstream page;
  page << std::ifstream(FRAMECAST_SOURCE_DIR "/docs/reference/configuration.md").rdbuf();
  page << std::ifstream(FRAMECAST_SOURCE_DIR "/docs/reference/outputs.md").rdbuf();
  const std::string text = page.str(), fence = "```yaml\n";
  int count = 0;
  for (size_t at = 0; (at = text.find(fence, at)) != std::string::npos; ++count) {
    at += fence.size();
    EXPECT_EQ(error_in(text.substr(at, text.find("```", at) - at)), "accepted");
  }
  EXPECT_GE(count, 3);
}

}  // namespace
}  // namespace fc::test
