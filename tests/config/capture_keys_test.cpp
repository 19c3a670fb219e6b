// The keys that choose a node, its back end and its EDID.
#include <cstdio>
#include <fstream>

#include "config/edid.hpp"
#include "tests/config/helpers.hpp"

namespace fc::test {
namespace {

using Bytes = std::vector<uint8_t>;

TEST(CaptureKeys, ANodeIndexTellsTheStreamsOfOneBusApart) {
  const std::string colour = "cameras:\n  colour: {bus_info: usb-1, node_index: 0}\n";
  EXPECT_EQ(parsed(colour + "  infrared: {bus_info: usb-1, node_index: 2}").cameras[1].node_index, 2);
  EXPECT_THAT(error_in(colour + "  again: {bus_info: usb-1, node_index: 0}"),
              says("3", "already the device"));
  EXPECT_THAT(error_in(camera_with({"device: /dev/video0", "node_index: 2"})), says("4", "one bus_info"));
}

TEST(CaptureKeys, ACameraMayLeaveTheGpuAlone) {
  const Config config = parsed("backend: cuda\n" + camera_with({"pattern: bars", "backend: cpu"}));
  EXPECT_EQ(config.backend, BackendChoice::kCuda);
  EXPECT_EQ(config.cameras[0].backend, BackendChoice::kCpu);
  EXPECT_THAT(error_in(camera_with({"pattern: bars", "backend: cuda"})), says("4", "cpu"));
}

class EdidFile : public testing::Test {
 protected:
  ~EdidFile() override { std::remove(path.c_str()); }

  std::string naming(const std::string& contents) const {
    std::ofstream(path, std::ios::binary) << contents;
    return camera_with({"device: /dev/video0", "edid: " + path});
  }

  // `format` is that of one byte, and each line has 16.
  static std::string as_hex(const Bytes& bytes, const char* format, const char* line_end) {
    std::string text;
    for (size_t at = 0; at < bytes.size(); ++at) {
      char pair[8];
      std::snprintf(pair, sizeof pair, format, bytes[at]);
      text += pair + std::string(at % 16 == 15 ? line_end : "");
    }
    return text;
  }

  const std::string path =
      testing::TempDir() + "edid-" + testing::UnitTest::GetInstance()->current_test_info()->name();
  const Bytes edid = config::builtin_edid("1080p30");
  const std::string binary{edid.begin(), edid.end()};
};

TEST_F(EdidFile, GivesTheSameBytesHoweverItWasSaved) {
  Bytes unsummed = edid;
  unsummed.back() = 0;
  for (const std::string& contents :
       {binary, as_hex(edid, "%02x ", "\n"), as_hex(edid, "%02X", "\n\n"),
        as_hex(edid, "0x%02x,", " # a row\n"), "\xEF\xBB\xBF" + as_hex(edid, "%02x ", "\r\n"),
        as_hex(unsummed, "%02x ", "\n"),
        "edid-decode (hex):\n\n" + as_hex(edid, "%02x ", "\n") +
            "\n----------------\n\nBlock 0, Base EDID:\n"}) {
    EXPECT_EQ(parsed(naming(contents)).cameras[0].edid, edid) << contents;
  }
}

TEST_F(EdidFile, SaysWhatIsWrongWithIt) {
  std::string damaged = binary;
  ++damaged[60];
  EXPECT_THAT(error_in(naming(damaged)), says("4", "wrong checksum"));
  EXPECT_THAT(error_in(naming(binary.substr(0, 200))), says("4", "has 200 bytes"));
  EXPECT_THAT(error_in(naming(binary.substr(0, 128))), says("4", "promises 256"));
  EXPECT_THAT(error_in(naming("00 ff\nhello\n")), says("4", "line 2 is 'hello'"));
  EXPECT_THAT(error_in(naming("")), says("4", "does not start with"));
  EXPECT_THAT(error_in(camera_with({"device: /dev/video0", "edid: 1080p50"})),
              says("4", "1080p60, 1080p30 and 720p60"));
  EXPECT_THAT(error_in(camera_with({"pattern: bars", "edid: 720p60"})), says("4", "applies to a device"));
}

TEST_F(EdidFile, NewContentsAreAChangeForAReload) {
  const CameraConfig before = parsed(naming(binary)).cameras[0];
  const Bytes other = config::builtin_edid("720p60");
  EXPECT_FALSE(same_but_for_live_keys(before, parsed(naming({other.begin(), other.end()})).cameras[0]));
}

}  // namespace
}  // namespace fc::test
