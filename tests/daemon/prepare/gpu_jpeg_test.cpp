// nvJPEG's hardware against libjpeg, on a GPU that has it.
#include <gtest/gtest.h>

#include <fstream>

#include "daemon/prepare/preparer.hpp"
#include "tests/daemon/clips.hpp"
#include "tests/daemon/prepare/jpeg_samples.hpp"
#include "tests/support/require.hpp"

namespace fc::test {
namespace {

// Both decoders, for pictures of one layout.
class BothDecoders {
 public:
  BothDecoders(const std::shared_ptr<Gpu>& gpu, PixelFormat format, Size size)
      : plan_(plan_for(gpu, MemoryChoice::kPinned)),
        mode_{{make_layout(format, size)}},
        pinned_(plan_.pinned_buffer(mode_.layout.bytes)),
        expected_(mode_.layout.bytes),
        libjpeg_(size) {
    mode_.jpeg_bytes = mode_.layout.bytes;
    hardware_ = GpuJpegDecoder::open(plan_, mode_);
  }

  bool by_libjpeg(const std::string& jpeg) {
    return libjpeg_.decode(picture_of_jpeg(jpeg, mode_.layout.size), view_of(mode_.layout, expected_.data()));
  }
  bool by_hardware(const std::string& jpeg) {
    std::fill_n(pinned_.host.get(), mode_.layout.bytes, 0);
    return hardware_->decode(picture_of_jpeg(jpeg, mode_.layout.size), view_of(mode_.layout, pinned_.device),
                             const_view_of(mode_.layout, pinned_.host.get()));
  }
  int worst_difference() const {
    int worst = 0;
    for (size_t i = 0; i < expected_.size(); ++i)
      worst = std::max(worst, std::abs(expected_[i] - pinned_.host.get()[i]));
    return worst;
  }

 private:
  const MemoryPlan plan_;
  SourceMode mode_;
  const HostBuffer pinned_;
  std::vector<uint8_t> expected_;
  JpegDecoder libjpeg_;
  std::unique_ptr<GpuJpegDecoder> hardware_;
};

constexpr Size kWebcamSize{1920, 1080};

TEST(GpuJpeg, EachUsualKindIsWithinOneStepOfLibjpeg) {
  const std::shared_ptr<Gpu> gpu = real_gpu();
  FC_NEED(gpu && gpu->open_jpeg_engine(), "nvjpeg");
  struct Kind {
    int across, down;
    PixelFormat format;
  };
  for (const Size size : {kWebcamSize, kJpegSize, Size{641, 479}}) {
    for (const Kind& kind : {Kind{2, 1, PixelFormat::kI422},
                             {2, 2, PixelFormat::kI422},
                             {2, 2, PixelFormat::kI420},
                             {1, 1, PixelFormat::kI444}}) {
      BothDecoders decoders(gpu, kind.format, size);
      for (const int options : {0, 1, 2}) {
        SCOPED_TRACE(to_string(size) + " " + name_of(kind.format) + ", down " + std::to_string(kind.down) +
                     ", options " + std::to_string(options));
        const std::string jpeg = encode_ramp(kind.across, kind.down, options == 1, size, options == 2);
        ASSERT_TRUE(decoders.by_libjpeg(jpeg));
        EXPECT_TRUE(decoders.by_hardware(jpeg));
        EXPECT_LE(decoders.worst_difference(), 1);
      }
    }
  }
}

TEST(GpuJpeg, WhatDoesNotFitThePictureIsLeftToLibjpeg) {
  const std::shared_ptr<Gpu> gpu = real_gpu();
  FC_NEED(gpu && gpu->open_jpeg_engine(), "nvjpeg");
  BothDecoders decoders(gpu, PixelFormat::kI422, kJpegSize);
  EXPECT_FALSE(decoders.by_hardware(encode_ramp(1, 1)));
  EXPECT_FALSE(decoders.by_hardware(encode_ramp(4, 1)));
  EXPECT_FALSE(decoders.by_hardware(encode_ramp(2, 1, false, kWebcamSize)));
  EXPECT_FALSE(decoders.by_hardware("\xFF\xD8 no JPEG"));
  EXPECT_TRUE(decoders.by_hardware(encode_ramp(2, 1)));
}

TEST(GpuJpeg, AJpegThatHasLostBytesIsNeverTaken) {
  const std::shared_ptr<Gpu> gpu = real_gpu();
  FC_NEED(gpu && gpu->open_jpeg_engine(), "nvjpeg");
  BothDecoders decoders(gpu, PixelFormat::kI422, kWebcamSize);
  std::mt19937 random(1);
  for (const bool restarts : {false, true}) {
    const std::string whole = encode_ramp(2, 1, false, kWebcamSize, restarts);
    for (const Damage damage : kDamages) {
      for (int round = 0; round < 25; ++round) {
        const std::string jpeg = damaged(whole, damage, random);
        // Most changed bytes pass libjpeg too.
        if (damage == Damage::kChangedByte && decoders.by_libjpeg(jpeg)) continue;
        EXPECT_FALSE(decoders.by_hardware(jpeg)) << restarts << " " << static_cast<int>(damage);
      }
    }
    EXPECT_TRUE(decoders.by_hardware(whole));
  }
}

TEST(GpuJpeg, ACameraNamesItsDecoderAndItsWaitForTheGpu) {
  const std::shared_ptr<Gpu> gpu = real_gpu();
  FC_NEED(gpu && gpu->open_jpeg_engine(), "nvjpeg");
  const TempDir dir;
  std::ofstream(dir.path() + "/clip", std::ios::binary) << encode_ramp(2, 1, false, kWebcamSize);
  const Rig rig("cameras: {cam: {file: " + dir.path() + "/clip, format: mjpeg, fps: 60}}",
                plan_for(gpu, MemoryChoice::kPinned));
  framecast::Subscriber subscriber = rig.subscribe("cam", {{"format", "gray"}});
  for (int taken = 0; taken < 30; ++taken) {
    const framecast::Frame frame = next_frame(subscriber);
    EXPECT_NEAR(frame.data()[20 * frame.stride() + 30], 2 * 20 + 2 * 30, 2);
  }
  const Json status = rig.camera("cam");
  EXPECT_EQ(status.at("decoder"), "nvjpeg");
  EXPECT_GT(status.at("gpu_work_us").at("p50"), 0);
  EXPECT_GT(status.at("gpu_wait_us").at("p50"), 0);
}

}  // namespace
}  // namespace fc::test
