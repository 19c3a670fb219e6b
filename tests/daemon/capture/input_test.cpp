// What vivid cannot give: MJPEG, lost fields, and a grabber that forgets its settings.
#include "daemon/capture/source_opener.hpp"
#include "daemon/prepare/preparer.hpp"
#include "tests/daemon/capture/fixture.hpp"
#include "tests/daemon/prepare/ramp.hpp"

namespace fc::test {
namespace {

Shot shot_of(std::string bytes) {
  Shot shot;
  shot.bytes = std::move(bytes);
  return shot;
}

// Field number `index` of a camera at 60 frames a second.
Shot field_shot(uint32_t field, uint32_t index, uint8_t luma, int64_t start_ns = kSecond) {
  Shot shot{luma};
  shot.field = field;
  shot.sequence = index / 2;
  shot.stamp_ns = start_ns + 8 * kMillisecond * index;
  return shot;
}

// A source with no camera loop around it.
class Input : public FakeCapture {
 protected:
  const SourceMode& open(const std::string& keys = "") {
    preparer.reset();
    source.reset();
    config = parse_config("cameras: {cam: {device: /dev/video0, " + keys + "}}", "test.yaml").cameras[0];
    source = opener.emplace(config, video, drops).open();
    source->start({plan, CaptureWay::kOwn});
    spares.emplace(plan, source->mode().layout, /*for_device=*/false).grow_to(1);
    preparer.emplace(source->mode(), *spares);
    return source->mode();
  }
  std::string refusal(const std::string& keys) {
    try {
      open(keys);
    } catch (const SourceDown& down) {
      return down.what();
    }
    return "it opened";
  }
  void offer(const std::vector<FakeMode>& modes) {
    camera->change([&](FakeState& state) { state.modes = modes; });
  }
  // Captures these, and loads the frame that comes of them.
  Preparer& take(const std::vector<Shot>& shots) {
    // As the camera's loop does. The stop makes the source requeue its buffers, and then return.
    preparer->unload();
    stop.set();
    EXPECT_FALSE(source->next(stop));
    stop.clear();
    camera->push(shots);
    preparer->load(source->next(stop).value());
    return *preparer;
  }
  static size_t jpeg_size(const Preparer& taken) { return jpeg_length_of(taken.captured().frame.picture()); }
  uint64_t count(Drop cause) const { return drops[static_cast<size_t>(cause)]; }
  static std::vector<int> first_lumas(Preparer& taken) {
    const ConstImage& image = taken.picture()->picture().host;
    return {image.plane[0][1], image.plane[0][image.stride[0] + 1]};
  }

  CameraConfig config;
  DropCounts drops;
  Event stop;
  std::optional<SourceOpener> opener;
  std::unique_ptr<Source> source;
  const MemoryPlan plan{};
  std::optional<FramePool> spares;
  std::optional<Preparer> preparer;
};

TEST_F(Input, WebcamJpegsDecodeIntoTheOneSpareBuffer) {
  for (const uint32_t code : {V4L2_PIX_FMT_MJPEG, V4L2_PIX_FMT_JPEG}) {
    offer({{code, kJpegSize}});
    const SourceMode& mode = open();
    EXPECT_EQ(mode.colour.colour, (Colour{Matrix::kBt601, Range::kFull}));
    uint8_t* const spare = spares->take().value().image().plane[0];
    std::string padded_within = encode_ramp(2, 1);
    padded_within.insert(padded_within.size() - 2, 40, '\0');
    // A frame without tables must not inherit those of the frame before it.
    for (const std::string& jpeg :
         {encode_ramp(2, 1, true), encode_ramp(2, 1), encode_ramp(2, 2), encode_ramp(1, 1), padded_within}) {
      std::fill_n(spare, mode.layout.bytes, 0);
      Preparer& taken = take({shot_of(jpeg + std::string(99, '\0'))});
      EXPECT_EQ(jpeg_size(taken), jpeg.size());
      ASSERT_TRUE(taken.picture());
      EXPECT_EQ(taken.picture()->picture().host.plane[0], spare);
      EXPECT_LE(ramp_error(taken.picture()->picture().host), 3);
    }
  }
}

TEST_F(Input, ABrokenJpegGivesNoPicture) {
  offer({{V4L2_PIX_FMT_MJPEG, kJpegSize}});
  open();
  const std::string good = encode_ramp(2, 1), half = good.substr(0, good.size() * 3 / 4);
  uint64_t broken = 0;
  for (const std::string& jpeg : {good.substr(0, 100), good.substr(1), std::string("\xFF\xD8\xFF\xD9")}) {
    EXPECT_EQ(jpeg_size(take({shot_of(good), shot_of(jpeg)})), good.size());
    EXPECT_EQ(count(Drop::kCorrupt), ++broken);
  }
  const std::string padded = half + std::string(2000, '\0');
  for (const std::string& jpeg :
       {half, half + good, half + "\xFF\xD9", padded, encode_ramp(2, 1, false, {80, 50})}) {
    EXPECT_FALSE(take({shot_of(jpeg)}).picture());
    EXPECT_FALSE(take({shot_of(jpeg)}).sound());
  }
  EXPECT_TRUE(take({shot_of(good)}).picture());
  EXPECT_TRUE(take({shot_of(good)}).sound());
}

TEST_F(Input, AJpegThatDecodesWholeIsAPictureWhereverItsStrayBytesAre) {
  using namespace std::string_literals;
  offer({{V4L2_PIX_FMT_MJPEG, kJpegSize}});
  open();
  const std::string good = encode_ramp(2, 1, /*own_tables=*/true, kJpegSize, /*restarts=*/true);
  const std::string unended = good.substr(0, good.size() - 2);
  std::vector<std::string> jpegs = {"\xFF\xD8" + good, unended, unended + std::string(500, '\0'),
                                    unended + good};
  for (const std::string& stray : {"\0"s, "QRSTUVWXYZQRSTUVWXYZ"s, "\xFF\0\xFF\0"s, "\xFF\xFF\xFF\0"s}) {
    jpegs.push_back(stray + good);
    jpegs.push_back(unended + stray);
    for (const char* marker : {"\xFF\xE0", "\xFF\xDA", "\xFF\xD0", "\xFF\xD3", "\xFF\xD9"})
      jpegs.push_back(std::string(good).insert(good.find(marker), stray));
  }
  jpegs.push_back(std::string(good).insert(good.find("\xFF\xD1"), "\xFF\x51"));
  for (size_t at = 0; at < jpegs.size(); ++at) {
    EXPECT_TRUE(take({shot_of(jpegs[at])}).sound()) << at << ": " << preparer->fault();
    ASSERT_TRUE(preparer->picture()) << at;
    EXPECT_LE(ramp_error(preparer->picture()->picture().host), 3) << at;
  }
  // Rows that are missing in the middle leave both ends whole.
  const size_t from = good.find("\xFF\xD1"), to = good.find("\xFF\xD3");
  EXPECT_FALSE(take({shot_of(std::string(good).erase(from, to - from))}).picture());
}

TEST_F(Input, SingleFieldsAreWholeProgressivePictures) {
  for (const uint32_t field : {V4L2_FIELD_TOP, V4L2_FIELD_BOTTOM}) {
    camera->change([&](FakeState& state) { state.field = field; });
    EXPECT_EQ(open().fields, FieldOrder::kProgressive);
    EXPECT_EQ(source->mode().layout.size, (Size{64, 48}));
    EXPECT_EQ(first_lumas(take({Shot()})), (std::vector{235, 235}));
    EXPECT_THAT(refusal("field: interlaced"), HasSubstr("in single fields"));
  }
}

TEST_F(Input, MjpegIsChosenOnlyWhereNothingElseReachesTheSizeAndRate) {
  offer({{V4L2_PIX_FMT_MJPEG, {64, 48}, {30}},
         {V4L2_PIX_FMT_MJPEG, {128, 96}, {30, 5}},
         {V4L2_PIX_FMT_YUYV, {64, 48}, {30}},
         {V4L2_PIX_FMT_YUYV, {128, 96}, {5}}});
  EXPECT_EQ(open("size: 64x48").layout.format, PixelFormat::kYuyv);
  EXPECT_EQ(open("size: 128x96, fps: 5").layout.format, PixelFormat::kYuyv);
  EXPECT_GT(open("size: 128x96, fps: 30").jpeg_bytes, 0);
  EXPECT_GT(open().jpeg_bytes, 0);
}

TEST_F(Input, CompandedBayerIsToldThatItNeedsAnIsp) {
  offer({{V4L2_PIX_FMT_SRGGB10ALAW8, {64, 48}}});
  EXPECT_THAT(refusal(""), ::testing::AllOf(HasSubstr("aRA8"), HasSubstr("needs an ISP")));
  offer({{V4L2_PIX_FMT_H264, {64, 48}}});
  EXPECT_THAT(refusal(""), ::testing::EndsWith("H264, which framecast cannot read"));
}

TEST_F(Input, InputAndStandardAreSetAtEveryOpenAndKept) {
  for (int plugging = 0; plugging < 2; ++plugging) {
    camera->change([](FakeState& state) {
      state.input = 0;
      state.standard = state.detected = V4L2_STD_NTSC;
      state.field = V4L2_FIELD_INTERLACED;
      state.pixel_aspect = {54, 59};
    });
    const SourceMode& mode = open("input: 1, standard: pal");
    EXPECT_EQ(mode.layout.size, (Size{720, 576}));
    EXPECT_EQ(mode.fields, FieldOrder::kTopFirst);
    EXPECT_DOUBLE_EQ(mode.pixel_aspect, 59.0 / 54);
    EXPECT_EQ(camera->state().watched_input, 1);
    EXPECT_EQ(first_lumas(take({Shot()}))[0], 235);
  }
  EXPECT_EQ(open("pixel_aspect: 2").pixel_aspect, 2);
  EXPECT_EQ(source->mode().fields, FieldOrder::kBottomFirst);  // NTSC, as detected
  EXPECT_THAT(refusal("input: 2"), HasSubstr("no input 2; its inputs are 0 (Composite), 1 (S-Video)"));
}

TEST_F(Input, AStatedFieldIsBelievedOnlyIfTheRowsLieThatWay) {
  camera->change([](FakeState& state) { state.field = V4L2_FIELD_NONE; });
  EXPECT_EQ(open("field: interlaced_bt").fields, FieldOrder::kBottomFirst);
  EXPECT_THAT(refusal("field: seq_tb"), ::testing::ContainsRegex("field seq_tb and got .* field none"));
}

TEST_F(Input, AFieldIsNeverPairedWithTheWrongPartner) {
  camera->change([](FakeState& state) { state.field = V4L2_FIELD_ALTERNATE; });
  EXPECT_EQ(open().layout.size, (Size{64, 48}));
  const auto field = [](uint32_t index) {
    return field_shot(index % 2 == 0 ? V4L2_FIELD_TOP : V4L2_FIELD_BOTTOM, index, 100 + index);
  };
  // Fields 1 and 2 are lost, so a top and a bottom field still follow one another.
  Preparer& taken = take({field(0), field(3), field(4), field(5)});
  EXPECT_EQ(first_lumas(taken), (std::vector{104, 105}));
  EXPECT_EQ(taken.captured().stamp.driver_timestamp_ns, field(4).stamp_ns);
  EXPECT_EQ(count(Drop::kField), 2);

  // The newest whole frame wins, and the field after it waits.
  EXPECT_EQ(first_lumas(take({field(6), field(7), field(8), field(9), field(10)})), (std::vector{108, 109}));
  EXPECT_EQ(first_lumas(take({field(11)})), (std::vector{110, 111}));
  EXPECT_EQ(count(Drop::kLate), 1);

  Shot damaged = field(13), renumbered = field(17);
  damaged.flags = V4L2_BUF_FLAG_ERROR;
  renumbered.sequence = field(14).sequence;
  EXPECT_EQ(first_lumas(take({field(12), damaged, field(14), renumbered, field(18), field(19)})),
            (std::vector{118, 119}));
  EXPECT_EQ(count(Drop::kField), 5);
  EXPECT_EQ(count(Drop::kDamaged), 1);
}

TEST_F(Input, BobStaysFlatAndInOrderAcrossALostField) {
  start("field: alternate, deinterlace: bob, field_rate: true");
  framecast::Subscriber subscriber = rig->subscribe("cam", {{"mode", "ordered"}, {"backlog", "16"}});
  uint32_t index = 0;
  const auto field = [&](uint8_t luma) {
    const uint32_t now = index++;
    return field_shot(now % 2 == 0 ? V4L2_FIELD_TOP : V4L2_FIELD_BOTTOM, now, luma);
  };
  wait_for(
      [&] {
        camera->push({field(128), field(128)});
        camera->wait_until_taken();
        return subscriber.next(std::chrono::milliseconds(5)).has_value();
      },
      "a first frame");
  const Shot widow = field(60);
  ++index;
  camera->push({widow, field(235), field(16)});
  std::vector<int> reds;
  while (reds.size() < 2) {
    const framecast::Frame frame = next_frame(subscriber);
    for (int y = 1; y < frame.height(); ++y) ASSERT_EQ(red_at(frame, 0, y), red_at(frame));
    if (red_at(frame) != 130) reds.push_back(red_at(frame));
  }
  EXPECT_EQ(reds, (std::vector{255, 0}));
  EXPECT_EQ(dropped("field"), 1);
}

}  // namespace
}  // namespace fc::test
