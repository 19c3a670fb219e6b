// What subscribers are told of a layout.
#include "ipc/ring/description.hpp"

#include <gtest/gtest.h>

namespace fc::test {
namespace {

using Numbers = std::vector<uint64_t>;

Numbers shape_in(const framecast_frame_info& info) {
  return {info.width, info.height, info.size, info.plane_count};
}

Numbers numbers_of(const framecast_plane& plane) {
  return {plane.offset, plane.stride, plane.row_bytes, plane.rows};
}

framecast_frame_info described(const ImageLayout& layout, size_t jpeg_size = 0) {
  framecast_frame_info info{};
  describe_layout(layout, jpeg_size, info);
  return info;
}

Numbers samples_of(PixelFormat format) {
  const framecast_frame_info info = described(make_layout(format, {4, 2}));
  return {info.sample_type, info.sample_bits, info.sample_storage_bits};
}

TEST(Description, GivesEachPlaneWithItsPadding) {
  const framecast_frame_info info = described(make_layout(PixelFormat::kNv12, {6, 4}, 8));
  EXPECT_STREQ(info.format, "nv12");
  EXPECT_EQ(shape_in(info), (Numbers{6, 4, 48, 2}));
  EXPECT_EQ(numbers_of(info.planes[0]), (Numbers{0, 8, 6, 4}));
  EXPECT_EQ(numbers_of(info.planes[1]), (Numbers{32, 8, 6, 2}));
}

TEST(Description, AJpegIsOneRowOfItsOwnLength) {
  const framecast_frame_info info = described(make_layout(PixelFormat::kMjpeg, {64, 48}), 123);
  EXPECT_EQ(shape_in(info), (Numbers{64, 48, 123, 1}));
  EXPECT_EQ(numbers_of(info.planes[0]), (Numbers{0, 123, 123, 1}));
}

TEST(Description, SaysWhatASampleIs) {
  EXPECT_EQ(samples_of(PixelFormat::kUyvy), (Numbers{FRAMECAST_SAMPLE_UINT, 8, 8}));
  EXPECT_EQ(samples_of(PixelFormat::kRgba), (Numbers{FRAMECAST_SAMPLE_UINT, 8, 8}));
  EXPECT_EQ(samples_of(PixelFormat::kRgbPlanarF16), (Numbers{FRAMECAST_SAMPLE_FLOAT, 16, 16}));
  EXPECT_EQ(samples_of(PixelFormat::kRgbPlanarF32), (Numbers{FRAMECAST_SAMPLE_FLOAT, 32, 32}));
  EXPECT_EQ(samples_of(PixelFormat::kMjpeg), (Numbers{FRAMECAST_SAMPLE_UNKNOWN, 0, 0}));
}

}  // namespace
}  // namespace fc::test
