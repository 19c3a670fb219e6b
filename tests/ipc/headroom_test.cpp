#include "ipc/server/headroom.hpp"

#include <gtest/gtest.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/posix.hpp"

namespace fc::test {
namespace {

TEST(DescriptorPromise, TwoClaimsCannotBothHaveTheSameRoom) {
  const long most_of_the_room = descriptor_limit() * 3 / 5;
  DescriptorPromise first, second;
  EXPECT_TRUE(first.try_set(most_of_the_room));
  EXPECT_FALSE(second.try_set(most_of_the_room));
  first.set(0);
  EXPECT_TRUE(second.try_set(most_of_the_room));
}

TEST(DescriptorPromise, TheQuickAnswerIsTheExactOne) {
  const long spare = descriptors_to_spare();
  EXPECT_TRUE(can_spare_descriptors(spare));
  EXPECT_FALSE(can_spare_descriptors(spare + 1));
}

TEST(ExpectedConnection, HasRoomWhenNoOtherHasAndOnlyOnce) {
  int ends[2];
  ASSERT_EQ(::socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
  const UniqueFd ours(ends[0]), theirs(ends[1]);
  const ExpectedConnection of_another_process(::getpid() + 1);
  DescriptorPromise all;
  all.set(descriptor_limit());
  EXPECT_FALSE(has_room_for_connection(ours.get()));
  const ExpectedConnection expected(::getpid());
  EXPECT_TRUE(has_room_for_connection(ours.get()));
  EXPECT_FALSE(has_room_for_connection(ours.get()));
}

}  // namespace
}  // namespace fc::test
