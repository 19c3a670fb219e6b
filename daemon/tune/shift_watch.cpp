#include "daemon/tune/shift_watch.hpp"

#include <algorithm>
#include <bitset>

namespace fc {
namespace {

// A sample that a Jetson shifts has never been reported to end lower than this.
constexpr int kLowestShiftedTopBit = 13;

// What a grid's words say for and against each shift.
class BitEvidence {
 public:
  BitEvidence(const SampleGrid& grid, ShiftRule rule)
      : grid_(grid),
        bits_(info_of(grid.format()).sample.bits),
        least_shift_(rule == ShiftRule::kFixed ? 1 : kLowestShiftedTopBit + 1 - bits_) {}

  bool overflows(int shift) const {
    return many([&](int word) { return word >> (shift + bits_) != 0; });
  }

  // The bits below a shifted sample are zeros, or repeat its top bits.
  bool is_tidy(int shift) const {
    return !many([&](int word) {
      const int below = word & ((1 << shift) - 1);
      return below != 0 && below != word >> bits_;
    });
  }

  // Whether there are enough different words for tidiness to be no accident.
  bool is_varied() const {
    constexpr size_t kEnough = 16;
    std::bitset<UINT16_MAX + 1> seen;
    for (const SampleGrid::Cell& cell : grid_.cells()) seen.set(cell[0]);
    return seen.count() >= kEnough;
  }

  bool is_noise(int shift) const {
    const Site red = info_of(grid_.format()).red;
    const size_t green = red.x == red.y ? 1 : 0;
    const int largest = largest_sample(grid_.format());
    size_t unlike = 0;
    for (const SampleGrid::Cell& cell : grid_.cells()) {
      const int difference = (cell[green] >> shift & largest) - (cell[3 - green] >> shift & largest);
      unlike += std::abs(difference) > largest / 8 ? 1 : 0;
    }
    return unlike > grid_.cells().size() / 4;
  }

  // For samples that do not fit at `shift`: the next place that they do fit.
  int next_fitting(int shift) const {
    int next = std::max(shift + 1, least_shift_);
    while (overflows(next)) ++next;
    return next;
  }

  // It is `shift` unless the low bits show a higher one.
  int highest_tidy(int shift) const {
    const int least = std::max(shift + 1, least_shift_);
    for (int higher = spare_bits(grid_.format()); higher >= least; --higher) {
      if (is_tidy(higher)) return is_varied() ? higher : shift;
    }
    return shift;
  }

 private:
  // Whether more than a few stray words are so.
  template <class Test>
  bool many(const Test& is_so) const {
    size_t count = 0;
    for (const SampleGrid::Cell& cell : grid_.cells()) {
      for (const uint16_t word : cell) count += is_so(word) ? 1 : 0;
    }
    return count > 4 * grid_.cells().size() / 200;
  }

  const SampleGrid& grid_;
  const int bits_;
  const int least_shift_;  // other than 0
};

}  // namespace

int ShiftWatch::likeliest_shift(const SampleGrid& grid) const {
  const BitEvidence evidence(grid, rule_);
  if (evidence.overflows(shift_)) {
    const int fitting = evidence.next_fitting(shift_);
    const int higher = rule_ == ShiftRule::kByHighBits ? fitting : evidence.highest_tidy(fitting);
    // Some cameras keep flags above their samples, which is no fault.
    const bool explains_them =
        evidence.is_tidy(higher) || (evidence.is_noise(shift_) && !evidence.is_noise(higher));
    return rule_ != ShiftRule::kFixed || explains_them ? higher : shift_;
  }
  const int higher = rule_ == ShiftRule::kByAllBits ? evidence.highest_tidy(shift_) : shift_;
  if (higher != shift_ || shift_ == 0 || evidence.is_tidy(shift_)) return higher;
  for (int lower = shift_ - 1; lower >= 0 && !evidence.overflows(lower); --lower) {
    if (evidence.is_tidy(lower)) return lower;
  }
  return shift_;
}

void ShiftWatch::look(const SampleGrid& grid) {
  if (spare_bits(grid.format()) == 0) return;
  const int finding = likeliest_shift(grid);
  agreeing_ = finding == finding_ ? std::min(agreeing_ + 1, kAgreeingLooks) : 1;
  finding_ = finding;
  if (rule_ != ShiftRule::kFixed && agreeing_ == kAgreeingLooks) shift_ = std::max(shift_, finding_);
}

std::optional<int> ShiftWatch::better_shift() const {
  return agreeing_ == kAgreeingLooks && finding_ != shift_ ? std::optional(finding_) : std::nullopt;
}

}  // namespace fc
