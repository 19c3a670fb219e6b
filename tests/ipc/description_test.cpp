// What subscribers are told of a layout.
#include "ipc/ring/description.hpp"

#include <gmock/gmock.h>

namespace fc::test {
namespace {

using ::testing::FieldsAre;

framecast_frame_info described(const ImageLayout& layout, size_t jpeg_size = 0) {
  framecast_frame_info info{};
  describe_layout(layout, jpeg_size, info);
  return info;
}

std::tuple<int, int, int> samples_of(PixelFormat format) {
  const framecast_frame_info info = described(make_layout(format, {4, 2}));
  return {info.sample_type, info.sample_bits, info.sample_storage_bits};
}

TEST(Description, GivesEachPlaneWithItsPadding) {
  const framecast_frame_info info = described(make_layout(PixelFormat::kNv12, {6, 4}, 8));
  EXPECT_STREQ(info.format, "nv12");
  EXPECT_THAT(std::tie(info.width, info.height, info.size, info.plane_count), FieldsAre(6, 4, 48, 2));
  EXPECT_THAT(info.planes[0], FieldsAre(0, 8, 6, 4, 0));
  EXPECT_THAT(info.planes[1], FieldsAre(32, 8, 6, 2, 0));
}

TEST(Description, AJpegIsOneRowOfItsOwnLength) {
  const framecast_frame_info info = described(make_layout(PixelFormat::kMjpeg, {64, 48}), 123);
  EXPECT_THAT(std::tie(info.width, info.height, info.size, info.plane_count), FieldsAre(64, 48, 123, 1));
  EXPECT_THAT(info.planes[0], FieldsAre(0, 123, 123, 1, 0));
}

TEST(Description, SaysWhatASampleIs) {
  EXPECT_THAT(samples_of(PixelFormat::kUyvy), FieldsAre(FRAMECAST_SAMPLE_UINT, 8, 8));
  EXPECT_THAT(samples_of(PixelFormat::kRgba), FieldsAre(FRAMECAST_SAMPLE_UINT, 8, 8));
  EXPECT_THAT(samples_of(PixelFormat::kRgbPlanarF16), FieldsAre(FRAMECAST_SAMPLE_FLOAT, 16, 16));
  EXPECT_THAT(samples_of(PixelFormat::kRgbPlanarF32), FieldsAre(FRAMECAST_SAMPLE_FLOAT, 32, 32));
  EXPECT_THAT(samples_of(PixelFormat::kMjpeg), FieldsAre(FRAMECAST_SAMPLE_UNKNOWN, 0, 0));
}

}  // namespace
}  // namespace fc::test
