#include "ipc/server/headroom.hpp"

#include <gtest/gtest.h>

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

}  // namespace
}  // namespace fc::test
