// The keys of Bayer, deep gray and depth cameras, and of their outputs.
#include "tests/config/helpers.hpp"

namespace fc::test {
namespace {

IspConfig isp_of(const std::string& keys) {
  return parsed(camera_with({"device: /dev/cam", "isp: " + keys})).cameras.front().isp.value();
}

TEST(SensorKeys, EveryIspKeyReachesItsField) {
  const IspConfig expected{64,   1000, Gains{1.5F, 2}, {1, 2, 3, 4, 5, 6, 7, 8, -9}, 2.2F, Demosaic::kBest,
                           false};
  const std::string others =
      "{black_level: 64, white_level: 1000, white_balance: [1.5, 2], gamma: 2.2, demosaic: best, "
      "auto_exposure: off, ";
  EXPECT_EQ(isp_of(others + "colour_matrix: [1, 2, 3, 4, 5, 6, 7, 8, -9]}"), expected);
  EXPECT_EQ(isp_of(others + "colour_matrix: [[1, 2, 3], [4, 5, 6], [7, 8, -9e0]]}"), expected);
  EXPECT_EQ(isp_of("{white_balance: auto, gamma: sRGB, demosaic: fast, auto_exposure: auto}"), IspConfig());
  EXPECT_EQ(isp_of(""), IspConfig());
  EXPECT_EQ(isp_of("{white_balance: none}").white_balance, Gains());
  EXPECT_EQ(isp_of("{gamma: linear}").gamma, 1);
}

TEST(SensorKeys, AWrongKeyIsNamedWithWhatItTakes) {
  struct Case {
    const char *format, *line, *key, *words;
  };
  const Case cases[] = {
      {"bayer_rggb10", "size: 641x480", "size", "even width and height"},
      {"bayer_rggb10", "isp: {white_level: 1024}", "isp.white_level", "at most 1023"},
      {"bayer_rggb8", "isp: {black_level: 255}", "isp.black_level", "at most 254"},
      {"bayer_rggb10", "isp: {black_level: -1}", "isp.black_level", "from 0 to"},
      {"bayer_rggb10", "isp: {black_level: 64, white_level: 64}", "isp.white_level", "more than 64"},
      {"bayer_rggb10", "isp: {colour_matrix: [1, 0, 0, 0, 1, 0]}", "isp.colour_matrix", "not nine numbers"},
      {"bayer_rggb10", "isp: {colour_matrix: [1024, 0, 0, 0, 1, 0, 0, 0, 1]}", "isp.colour_matrix",
       "from -16 to 16"},
      {"bayer_rggb10", "isp: {color_matrix: 1}", "isp.color_matrix", "did you mean 'colour_matrix'"},
      {"bayer_rggb10", "isp: {white_balance: [2, 1, 1.5]}", "isp.white_balance", "[RED, BLUE]"},
      {"bayer_rggb10", "isp: {white_balance: [0, 1]}", "isp.white_balance", "out of range"},
      {"bayer_rggb10", "isp: {gamma: 0}", "isp.gamma", "from 0.25 to 4"},
      {"bayer_rggb10", "isp: {demosaic: vng}", "isp.demosaic", "fast, best"},
      {"bayer_rggb10", "isp: {auto_exposure: true}", "isp.auto_exposure", "applies to a device"},
      {"bayer_rggb10", "black_level: 64", "black_level", "is a key of 'isp'"},
      {"bayer_rggb10", "deinterlace: bob", "deinterlace", "not to bayer_rggb10"},
      {"bayer_rggb10", "range: limited", "range", "black_level"},
      {"bayer_rggb12", "sample_shift: 5", "sample_shift", "from 0 to 4"},
      {"bayer_rggb10p", "sample_shift: 2", "sample_shift", "16-bit words"},
      {"gray10", "sample_shift: 7", "sample_shift", "from 0 to 6, or auto"},
      {"gray16", "swap_red_blue: true", "swap_red_blue", "a colour camera"},
      {"uyvy", "isp: {gamma: 2}", "isp", "a Bayer camera"},
      {"uyvy", "outputs: {a: {format: gray16}}", "outputs.a.format", "deep gray or depth"},
      {"bayer_rggb10", "outputs: {a: {window: auto}}", "outputs.a.window", "deep gray or depth"},
      {"gray", "outputs: {a: {colormap: turbo}}", "outputs.a.colormap", "deep gray or depth"},
      {"gray16", "outputs: {a: {format: gray16, window: auto}}", "outputs.a.window", "own numbers"},
      {"gray16", "outputs: {a: {format: raw, colormap: turbo}}", "outputs.a.colormap",
       "does not apply to raw"},
      {"gray16", "outputs: {a: {format: raw, filter: nearest}}", "outputs.a.filter", "does not apply to raw"},
      {"gray16", "outputs: {a: {format: gray16, size: 8x8, fit: letterbox, pad: 9}}", "outputs.a.pad",
       "bars are 0"},
      {"gray10", "outputs: {a: {window: [0, 1024]}}", "outputs.a.window", "from 0 to 1023"},
      {"gray16", "outputs: {a: {window: [9, 9]}}", "outputs.a.window", "above LOW"},
      {"gray16", "outputs: {a: {window: 9}}", "outputs.a.window", "auto, or [LOW, HIGH]"},
      {"gray16", "outputs: {a: {colormap: jet}}", "outputs.a.colormap", "gray, turbo, inferno"},
      {"uyvy", "outputs: {a: {format: i420, size: 5x4}}", "outputs.a.size", "i420 needs an even"},
  };
  for (const Case& c : cases) {
    EXPECT_THAT(error_in(camera_with({"pattern: bars", std::string("format: ") + c.format, c.line})),
                says(std::string("5: cameras.front.") + c.key + ": ", c.words));
  }
}

TEST(SensorKeys, ADeviceMayHaveThemBeforeItsFormatIsKnown) {
  EXPECT_EQ(error_in(camera_with({"device: /dev/cam", "size: 64x48", "sample_shift: 6",
                                  "outputs: {a: {format: gray16}, b: {window: auto, colormap: turbo}}"})),
            "accepted");
}

TEST(SensorKeys, OutputsShareAConversionUnlessAKeyChangesTheirFrames) {
  const auto spec = [](const TextOptions& options) { return with_options({}, options); };
  EXPECT_EQ(spec({{"filter", "nearest"}}), spec({}));
  EXPECT_EQ(spec({{"chroma", "nearest"}, {"colormap", "gray"}, {"window", "none"}}), spec({}));
  const OutputSpec small = spec({{"size", "8x8"}});
  for (const auto& option : TextOptions{{"filter", "nearest"},
                                        {"chroma", "linear"},
                                        {"window", "auto"},
                                        {"window", "1,2"},
                                        {"colormap", "turbo"}})
    EXPECT_FALSE(with_options(small, {option}) == small) << option.first;
}

}  // namespace
}  // namespace fc::test
