#include "daemon/prepare/preparer.hpp"

#include <gtest/gtest.h>

#include "tests/daemon/prepare/ramp.hpp"

namespace fc::test {
namespace {

Captured captured_as(const Picture& picture) { return {PictureBuffer::make()->seal(picture, false)}; }

TEST(Preparer, AnOrdinaryFramePassesThroughWithNoSpare) {
  const MemoryPlan plan{};
  const SourceMode mode{{make_layout(PixelFormat::kUyvy, {8, 2})}};
  const HostBuffer memory = ordinary_buffer(mode.layout.bytes);
  FramePool spares(plan, mode.layout, false);
  Preparer preparer(mode, spares);
  preparer.load(captured_as(picture_in(memory, mode.layout)));
  EXPECT_EQ(preparer.picture()->picture().host.plane[0], memory.host.get());
}

TEST(Preparer, AJpegIsDecodedOnDemandAndOnlyOnce) {
  const MemoryPlan plan{};
  std::string jpeg = encode_ramp(2, 1);
  SourceMode mode{{make_layout(PixelFormat::kI422, kJpegSize)}};
  mode.jpeg_bytes = jpeg.size();
  FramePool spares(plan, mode.layout, false);
  spares.grow_to(1);
  Preparer preparer(mode, spares);
  preparer.load(captured_as(jpeg_picture(reinterpret_cast<uint8_t*>(jpeg.data()), jpeg.size(), kJpegSize)));
  EXPECT_TRUE(preparer.sound());
  EXPECT_TRUE(spares.take()) << "the check makes no picture";

  ASSERT_TRUE(preparer.picture());
  std::fill(jpeg.begin(), jpeg.end(), 0);
  ASSERT_TRUE(preparer.picture());
  EXPECT_LE(ramp_error(preparer.picture()->picture().host), 3);
  EXPECT_TRUE(preparer.picture()->keepable());
  preparer.unload();
  EXPECT_TRUE(spares.take());
}

}  // namespace
}  // namespace fc::test
