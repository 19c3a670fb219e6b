// The quick check of a JPEG, the race between the decoders, and the team.
#include <gtest/gtest.h>

#include "daemon/prepare/decode_team.hpp"
#include "daemon/prepare/decoder_race.hpp"
#include "daemon/prepare/scan_check.hpp"
#include "tests/daemon/prepare/jpeg_samples.hpp"

namespace fc::test {
namespace {

// Every usual sampling, with and without tables of its own and restart markers.
std::vector<std::string> kinds_of_jpeg() {
  std::vector<std::string> jpegs;
  for (const auto& [across, down] : {std::pair(2, 1), std::pair(2, 2), std::pair(1, 1)}) {
    for (const int options : {0, 1, 2, 3})
      jpegs.push_back(encode_ramp(across, down, (options & 1) != 0, kJpegSize, (options & 2) != 0));
  }
  return jpegs;
}

TEST(ScanCheck, PassesEveryWholeJpegByItself) {
  for (const std::string& jpeg : kinds_of_jpeg()) {
    EXPECT_TRUE(is_flawless_jpeg(jpeg));
    EXPECT_TRUE(is_flawless_jpeg(jpeg.substr(0, jpeg.size() - 2)));
    EXPECT_FALSE(is_flawless_jpeg(jpeg.substr(0, jpeg.size() - 6)));
  }
}

TEST(ScanCheck, GivesTheVerdictOfAWholeDecode) {
  const ImageLayout layout = make_layout(PixelFormat::kI422, kJpegSize);
  std::vector<uint8_t> picture(layout.bytes);
  JpegDecoder decoder(kJpegSize);
  std::mt19937 random(1);
  int verdicts[2] = {};
  for (const std::string& whole : kinds_of_jpeg()) {
    for (int round = 0; round < 400; ++round) {
      const std::string jpeg = damaged(whole, kDamages[round % std::size(kDamages)], random);
      const bool decodes = decoder.decode(picture_of_jpeg(jpeg, kJpegSize), view_of(layout, picture.data()));
      ASSERT_EQ(decoder.check(picture_of_jpeg(jpeg, kJpegSize)), decodes) << "round " << round;
      ++verdicts[decodes];
    }
  }
  EXPECT_GT(std::min(verdicts[0], verdicts[1]), 100);
}

// Returns how many of the frames went to the GPU.
int run_race(DecoderRace& race, int frames, int64_t gpu_ns, int64_t cpu_ns) {
  int on_gpu = 0;
  for (int frame = 0; frame < frames; ++frame) {
    if (race.is_gpus_turn()) {
      race.add_gpu(gpu_ns);
      ++on_gpu;
    } else {
      race.add_cpu(cpu_ns);
    }
  }
  return on_gpu;
}

TEST(DecoderRace, TheQuickerOneTakesTheFramesAsTheGpusLoadChanges) {
  constexpr int kRound = DecoderRace::kFramesBetweenRetries + 1;
  DecoderRace race(/*has_gpu=*/true);
  EXPECT_EQ(run_race(race, 100, 2, 10), 95);
  EXPECT_TRUE(race.gpu_leads());
  EXPECT_EQ(run_race(race, 3 + 2 * kRound, 20, 10), 3 + 2);
  EXPECT_FALSE(race.gpu_leads());
  run_race(race, 3 * kRound, 2, 10);
  EXPECT_TRUE(race.gpu_leads());

  DecoderRace alone(/*has_gpu=*/false);
  EXPECT_EQ(run_race(alone, 200, 2, 10), 0);
  EXPECT_TRUE(alone.is_decided());
}

TEST(DecodeTeam, HasAsManyThreadsAsTheRateNeedsAndTheCpusAllow) {
  EXPECT_EQ(decoders_needed(80, 100, 16), 1);
  EXPECT_EQ(decoders_needed(81, 100, 16), 3);
  EXPECT_EQ(decoders_needed(300, 100, 16), 5);
  EXPECT_EQ(decoders_needed(300, 100, 2), 3);
  EXPECT_EQ(decoders_needed(300, 100, 1), 1);
  EXPECT_EQ(decoders_needed(9000, 100, 64), 8);
}

TEST(DecodeTeam, GivesFramesBackInOrderWithTheirOwnJpegs) {
  constexpr size_t kThreads = 3;
  const std::vector<std::string> jpegs = kinds_of_jpeg();
  SourceMode mode{{make_layout(PixelFormat::kI422, kJpegSize)}};
  mode.jpeg_bytes = mode.layout.bytes;
  const MemoryPlan plan{};
  FramePool spares(plan, mode.layout, false);
  spares.grow_to(kThreads);
  const Event finished;
  DecodeTeam team(mode, kThreads, finished);
  const auto is_corrupt = [](uint64_t sequence) { return sequence % 5 == 1; };
  const auto is_wanted = [](uint64_t sequence) { return sequence % 7 != 2; };
  const auto jpeg_of = [&](uint64_t sequence) {
    const std::string& whole = jpegs[sequence % jpegs.size()];
    return is_corrupt(sequence) ? whole.substr(0, whole.size() - 100) : whole;
  };

  for (uint64_t added = 0, taken = 0; taken < 200;) {
    for (; !team.is_full(); ++added) {
      const std::string jpeg = jpeg_of(added);
      Captured captured{PictureBuffer::make()->seal(picture_of_jpeg(jpeg, kJpegSize), false)};
      captured.stamp.driver_sequence = added;
      team.add(captured, is_wanted(added) ? spares.take() : std::nullopt);
    }
    finished.clear();
    const std::optional<DecodeTeam::Result> result = team.take();
    if (!result) {
      ASSERT_TRUE(finished.wait_until(now_ns() + 60 * kSecond));
      continue;
    }
    ASSERT_EQ(result->captured.stamp.driver_sequence, taken);
    const Picture& copy = result->captured.frame.picture();
    EXPECT_EQ(std::string(copy.host.plane[0], copy.host.plane[0] + jpeg_length_of(copy)), jpeg_of(taken));
    ASSERT_EQ(static_cast<bool>(result->decoded), is_wanted(taken) && !is_corrupt(taken));
    if (result->decoded) {
      EXPECT_LE(ramp_error(result->decoded.picture().host), 3);
    }
    ++taken;
  }
}

}  // namespace
}  // namespace fc::test
