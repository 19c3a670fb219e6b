// The ring's rules, one step at a time.
#include <gmock/gmock.h>

#include "ipc/refusal.hpp"
#include "tests/ipc/ring_rig.hpp"

namespace fc::test {
namespace {

using ::testing::Pair;

constexpr ReaderTerms kLatest{false, 1, 1};
constexpr ReaderTerms kOrdered{true, 1, 4};

TEST(Ring, LatestGivesTheNewestFrameOnceAndCountsTheRest) {
  RingRig rig;
  RigReader reader(rig, kLatest);
  EXPECT_THAT(reader.glance(), Pair(0, 0));
  ASSERT_TRUE(rig.write(7));
  EXPECT_THAT(reader.glance(), Pair(7, 6));
  EXPECT_THAT(reader.glance(), Pair(0, 0));
}

// The description that a reader gets from a daemon whose struct has `daemon_bytes`. Whatever follows the
// first release's fields in the slot is 0xff.
framecast_frame_info description_from(uint32_t daemon_bytes) {
  RingRig rig;
  RigReader reader(rig, kLatest);
  rig.write();
  auto& shared = const_cast<framecast_frame_info&>(rig.header.slots[rig.header.index[1]].info);
  shared.struct_size = daemon_bytes;
  shared.driver_sequence = 7;
  std::fill(reinterpret_cast<uint8_t*>(&shared) + kFirstInfoBytes, reinterpret_cast<uint8_t*>(&shared + 1),
            0xff);
  return reader.take().value().info;
}

std::vector<uint8_t> later_fields_of(const framecast_frame_info& info) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(&info);
  return {bytes + kFirstInfoBytes, bytes + sizeof info};
}

TEST(Ring, FieldsThatAnOlderDaemonLacksAreZeroAndUncounted) {
  for (const uint32_t daemon_bytes : {kFirstInfoBytes, 0U}) {
    const framecast_frame_info info = description_from(daemon_bytes);
    EXPECT_EQ(info.struct_size, kFirstInfoBytes);
    EXPECT_EQ(info.driver_sequence, 7U);
    EXPECT_THAT(later_fields_of(info), testing::Each(0));
  }
}

TEST(Ring, ANewerDaemonsDescriptionIsCutToOurs) {
  const framecast_frame_info info = description_from(UINT32_MAX);
  EXPECT_EQ(info.struct_size, sizeof info);
  EXPECT_THAT(later_fields_of(info), testing::Each(0xff));
}

TEST(Ring, OrderedGivesItsBacklogAndCountsTheGap) {
  RingRig rig;
  RigReader reader(rig, kOrdered);
  ASSERT_TRUE(rig.write(4));
  for (int sequence = 1; sequence <= 4; ++sequence) EXPECT_THAT(reader.glance(), Pair(sequence, 0));
  ASSERT_TRUE(rig.write(300));
  EXPECT_THAT(reader.glance(), Pair(301, 296));
  EXPECT_THAT(reader.glance(), Pair(302, 0));
}

TEST(Ring, APauseHidesTheLastFrameFromLatestAndFromNewcomersOnly) {
  RingRig rig;
  RigReader latest(rig, kLatest), ordered(rig, kOrdered);
  ASSERT_TRUE(rig.write());
  rig.writer.pause();
  RigReader newcomer(rig, kOrdered);
  EXPECT_THAT(latest.glance(), Pair(0, 0));
  EXPECT_THAT(newcomer.glance(), Pair(0, 0));
  EXPECT_THAT(ordered.glance(), Pair(1, 0));
  ASSERT_TRUE(rig.write());
  EXPECT_THAT(latest.glance(), Pair(2, 1));
  EXPECT_THAT(newcomer.glance(), Pair(2, 0));
}

TEST(Ring, HeldFramesStayWholeAndCostAnotherReaderNothing) {
  RingRig rig;
  RigReader hoarder(rig, {false, kMaxHold, 1}), other(rig, kOrdered);
  std::vector<RigReader::Held> held;
  for (int sequence = 1; sequence <= 500; ++sequence) {
    ASSERT_TRUE(rig.write());
    if (sequence <= kMaxHold) held.push_back(hoarder.take(sequence - 1).value());
    ASSERT_THAT(other.glance(), Pair(sequence, 0));
  }
  for (const RigReader::Held& frame : held) EXPECT_TRUE(frame.whole()) << frame.info.sequence;
  EXPECT_EQ(rig.writer.usable_slots(), 1 + 4 + kMaxHold + 1);
}

TEST(Ring, AnOutgrownBufferGoesOnlyWhenItsLeaseEnds) {
  RingRig rig;
  RigReader reader(rig, kLatest);
  ASSERT_TRUE(rig.write());
  const uint64_t id = rig.header.slots[0].buffer_id;
  const RigReader::Held held = reader.take().value();
  rig.writer.shrink_to(0);
  rig.fit();
  ASSERT_TRUE(rig.write(10));
  rig.writer.sweep();
  EXPECT_TRUE(rig.writer.find_buffer(id));
  EXPECT_TRUE(held.whole());
  reader.release(held);
  rig.writer.sweep();
  EXPECT_FALSE(rig.writer.find_buffer(id));
}

TEST(Ring, ABacklogIsFreedThoughItsReaderLeavesAfterThePause) {
  RingRig rig;
  {
    RigReader reader(rig, kOrdered);
    ASSERT_TRUE(rig.write(10));
    rig.writer.pause();
  }
  rig.fit();
  const auto has_buffer = [](const RingSlot& slot) { return slot.buffer_id != 0; };
  EXPECT_EQ(std::count_if(rig.header.slots, rig.header.slots + 10, has_buffer), 2);
}

TEST(Ring, TheSlotBeingWrittenSurvivesAShrink) {
  RingRig rig;
  const RingWriter::Loan loan = rig.writer.begin().value();
  rig.writer.shrink_to(0);
  rig.writer.sweep();
  EXPECT_TRUE(rig.writer.find_buffer(loan.buffer->id));
}

TEST(Ring, AReaderRefusesAnotherLayoutAndAFrameLargerThanItsBuffer) {
  RingRig rig;
  LeasePage page{};
  const Mapping zeros = Mapping::anonymous(sizeof(RingHeader));
  EXPECT_THROW(RingReader(*reinterpret_cast<const RingHeader*>(zeros.data()), page, kLatest), Refusal);
  ASSERT_TRUE(rig.write());
  RingReader reader(rig.header, page, kLatest);
  EXPECT_THROW(reader.accept(reader.lease(0).value(), kRigBytes - 1), Refusal);
}

// docs/reference/protocol.md gives these to programs that do not include the header.
TEST(Ring, FrameInfoLiesWhereTheProtocolSays) {
  EXPECT_EQ(offsetof(framecast_frame_info, format), 32);
  EXPECT_EQ(offsetof(framecast_frame_info, width), 56);
  EXPECT_EQ(offsetof(framecast_frame_info, planes), 72);
  EXPECT_EQ(offsetof(framecast_frame_info, matrix), 168);
  EXPECT_EQ(offsetof(framecast_frame_info, fps_numerator), 176);
  EXPECT_EQ(offsetof(framecast_frame_info, to_camera), 192);
  EXPECT_EQ(offsetof(framecast_frame_info, timestamp_ns), 240);
  EXPECT_EQ(offsetof(framecast_frame_info, driver_sequence), 280);
}

}  // namespace
}  // namespace fc::test
