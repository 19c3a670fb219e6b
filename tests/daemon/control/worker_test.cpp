#include "daemon/control/worker.hpp"

#include <gtest/gtest.h>

#include "tests/daemon/rig.hpp"

namespace fc::test {
namespace {

TEST(Worker, ATaskThatHangsHoldsUpOnlyItsOwnQueue) {
  const Event released;
  const int stuck_camera = 0, other_camera = 0;
  std::string done;
  Worker worker;
  const auto post = [&](Worker::Queue queue, char name, int64_t wait_until_ns = 0) {
    worker.post(queue, [&, name, wait_until_ns] {
      released.wait_until(wait_until_ns);
      return [&, name] { done += name; };
    });
  };
  const auto turn_until = [&](size_t count) {
    wait_for(
        [&] {
          worker.relieve();
          worker.complete();
          return done.size() >= count;
        },
        "the tasks");
  };
  post(&stuck_camera, 'A', now_ns() + std::chrono::nanoseconds(kPatience).count());
  post(&stuck_camera, 'B');
  for (const char name : {'x', 'y', 'z'}) post(&other_camera, name);
  turn_until(3);
  EXPECT_EQ(done, "xyz");
  EXPECT_EQ(worker.waiting(&stuck_camera), 1);
  released.set();
  turn_until(5);
  EXPECT_EQ(done, "xyzAB");
  EXPECT_TRUE(worker.idle());
}

}  // namespace
}  // namespace fc::test
