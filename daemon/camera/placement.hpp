// Which requested outputs a camera's own thread has time for. Nothing here reads a clock.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace fc {

// What an output's last few frames took.
class CostHistory {
 public:
  void add(int64_t took_ns) { samples_[count_++ % samples_.size()] = took_ns; }
  bool empty() const { return count_ == 0; }
  bool full() const { return count_ >= samples_.size(); }
  // 0 if it is empty.
  int64_t median_ns() const;

 private:
  std::array<int64_t, 5> samples_{};
  size_t count_ = 0;
};

enum class Place { kCamera, kLane };

struct Placement {
  Place place;
  int64_t cost_ns;
  bool may_return;  // from its lane, now
};

// Changes the `place` of those that should move. While the outputs on the camera's thread take more than a
// quarter of the period, the dearest goes to a lane. Otherwise the cheapest on a lane returns, if they would
// then take less than an eighth. The gap between the two keeps an output from going to and fro.
void place(std::vector<Placement>& outputs, int64_t period_ns);

}  // namespace fc
