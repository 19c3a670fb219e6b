#include "daemon/frame/pool.hpp"

#include <gtest/gtest.h>

#include <thread>

namespace fc::test {
namespace {

class Pool : public testing::Test {
 protected:
  static const uint8_t* bytes_of(const Frame& frame) { return frame.picture().host.plane[0]; }
  Frame frame_in(const HostBuffer& memory, bool keepable) const {
    return PictureBuffer::make({memory})->seal(picture_in(memory, layout), keepable);
  }

  const ImageLayout layout = make_layout(PixelFormat::kGray, {8, 2});
  const MemoryPlan plan{};
  std::optional<FramePool> pool{std::in_place, plan, layout, /*for_device=*/false};
};

TEST_F(Pool, TheLastHandleFreesABufferOnAnyThread) {
  pool->grow_to(1);
  Frame frame = pool->take().value().seal();
  Frame copy = frame;
  EXPECT_EQ(bytes_of(copy), bytes_of(frame));
  frame = {};
  EXPECT_FALSE(pool->take());
  std::thread([&] { copy = {}; }).join();
  EXPECT_TRUE(pool->take());
  EXPECT_TRUE(pool->take()) << "a loan that is not sealed returns by itself";
}

TEST_F(Pool, AHeldFrameOutlivesItsPool) {
  pool->grow_to(1);
  FrameLoan loan = pool->take().value();
  loan.image().plane[0][3] = 7;
  const Frame frame = loan.seal();
  pool->shrink_to(0);
  pool.reset();
  EXPECT_EQ(bytes_of(frame)[3], 7);
}

TEST_F(Pool, OnlyAFrameThatCannotBeKeptIsCopied) {
  const HostBuffer memory = ordinary_buffer(layout.bytes);
  memory.host.get()[15] = 9;
  EXPECT_EQ(bytes_of(pool->keep(frame_in(memory, true)).value()), memory.host.get());
  EXPECT_FALSE(pool->keep(frame_in(memory, false))) << "there is no spare";
  pool->grow_to(1);
  const Frame kept = pool->keep(frame_in(memory, false)).value();
  memory.host.get()[15] = 0;
  EXPECT_TRUE(kept.keepable());
  EXPECT_EQ(bytes_of(kept)[15], 9);
}

TEST_F(Pool, ManagedMemoryIsNeverKeepable) {
  HostBuffer memory = ordinary_buffer(layout.bytes);
  memory.managed = true;
  EXPECT_FALSE(frame_in(memory, true).keepable());
}

}  // namespace
}  // namespace fc::test
