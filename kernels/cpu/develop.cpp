// Develops a Bayer picture a tile at a time, in plain loops that compilers vectorise.
#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "kernels/cpu/real_loops.hpp"
#include "kernels/demosaic.hpp"

namespace fc::cpu {
namespace {

// The gamma curve's bytes, by the leading bits of a float. Its steps are thus finest where the curve is
// steepest.
class GammaTable {
 public:
  explicit GammaTable(const GammaCurve& curve) {
    int filled = 1;
    bytes_[0] = 0;
    for (int level = 0; level < 255; ++level) {
      constexpr float kHalfAnEntry = 1 + 1.0F / (3 << kFractionBitsKept);  // at the middle of an octave
      const float next_level_starts = inverse(curve, (static_cast<float>(level) + 0.5F) / 255);
      const int end = std::max(filled, index_of(next_level_starts * kHalfAnEntry));
      std::fill(bytes_ + filled, bytes_ + end, level);
      filled = end;
    }
    std::fill(bytes_ + filled, std::end(bytes_), 255);
  }

  // It clamps `value`. The bits of a negative float are a negative integer.
  static FC_LOOP int32_t index_of(float value) {
    int32_t bits = 0;
    std::memcpy(&bits, &value, sizeof bits);
    return std::min(std::max((bits >> kDroppedBits) - kFirstIndex, 0), kLastIndex);
  }
  uint32_t operator[](size_t index) const { return bytes_[index]; }

 private:
  static constexpr int kOctaves = 32, kFractionBitsKept = 9, kDroppedBits = 23 - kFractionBitsKept;
  static constexpr int kFirstIndex = (127 - kOctaves) << kFractionBitsKept;
  static constexpr int kLastIndex = kOctaves << kFractionBitsKept;

  static float inverse(const GammaCurve& curve, float level) {
    if (level <= curve.toe_end * curve.toe_slope) return level / curve.toe_slope;
    return std::pow((level - curve.offset) / curve.scale, 1 / curve.exponent);
  }

  uint8_t bytes_[kLastIndex + 1];
};

// Each method has a tile, which reaches kReach beyond the pixels that it yields. A row is worked in two
// passes, over its even columns and its odd ones, so that all lanes of a vector hold the same colour.
struct FastMethod {
  static constexpr int kReach = kFastReach, kWidth = 480 + 2 * kReach, kHeight = 32 + 2 * kReach;
  struct Tile {
    float mosaic[kHeight][2][kWidth / 2];
  };

  static FC_LOOP float& sample(Tile& tile, int pair, int parity, int y) {
    return tile.mosaic[y][parity][pair];
  }
  static FC_LOOP void prepare(Tile& /*tile*/, Size /*used*/) {}
  static FC_LOOP Colours colours_at(Tile& tile, int pair, int parity, int y, bool is_green) {
    const auto at = [&](int dx, int dy) {
      return sample(tile, pair + ((parity + dx) >> 1), (parity + dx) & 1, y + dy);
    };
    return demosaic_fast(at, is_green);
  }
};

struct BestMethod {
  static constexpr int kReach = kBestReach, kWidth = 192 + 2 * kReach, kHeight = 64 + 2 * kReach;
  using Tile = DirectionalTile<kWidth, kHeight>;

  template <class Step>
  static FC_LOOP void run(Tile& tile, Size used) {
    for (int y = Step::kMargin; y < used.height - Step::kMargin; ++y) {
      for (int x = Step::kMargin; x < used.width - Step::kMargin; ++x) Step::at(tile, x, y);
    }
  }

  static FC_LOOP float& sample(Tile& tile, int pair, int parity, int y) {
    return tile.mosaic[y][2 * pair + parity];
  }
  static FC_LOOP void prepare(Tile& tile, Size used) {
    run<EstimateDifferences>(tile, used);
    run<WeighDirections>(tile, used);
    run<BlendDifferences>(tile, used);
  }
  static FC_LOOP Colours colours_at(const Tile& tile, int pair, int parity, int y, bool is_green) {
    return demosaic_best(tile, 2 * pair + parity, y, is_green);
  }
};

template <class Method>
class Developer {
 public:
  explicit Developer(const DevelopPlan& plan) : plan_(plan), gamma_(plan.gamma) {}

  FC_LOOP void run(Checkpoint* checkpoint) {
    constexpr Size kYield{Method::kWidth - 2 * kReach, Method::kHeight - 2 * kReach};
    for (int top = plan_.first_lead_row; top < plan_.size.height; top += kYield.height) {
      for (int left = 0; left < plan_.size.width; left += kYield.width) {
        reach(checkpoint);
        develop({left, top, std::min(kYield.width, plan_.size.width - left),
                 std::min(kYield.height, plan_.size.height - top)});
      }
    }
  }

 private:
  static constexpr int kReach = Method::kReach;

  FC_LOOP void develop(const Rect& area) {
    const Size used{area.width + 2 * kReach, area.height + 2 * kReach};
    for (int y = 0; y < used.height; ++y) {
      read_row(area.x - kReach, mirrored(area.y - kReach + y, plan_.size.height), used.width);
      level_row(y, used.width / 2);
    }
    Method::prepare(tile_, used);
    for (int y = std::max(-area.y, 0); y < area.height; ++y) {
      colour_row(kReach + y, area.width / 2);
      store_row(plan_.output + (area.y + y) * plan_.output_stride + 4 * area.x, area.width / 2);
    }
  }

  FC_LOOP void read_row(int left, int y, int count) {
    const int step = plan_.unpacking.packing == Packing::kWords ? 2 : 1;
    const SampleRow row{plan_.unpacking, plan_.input + y * plan_.input_stride, 0, step};
    const int first = std::max(left, 0), end = std::min(left + count, plan_.size.width);
    loops::read_samples(row, first, end - first, samples_ + (first - left));
    const auto reflect = [&](int x) {
      samples_[x - left] = unpack_sample(row.how, row.start, 0, step, mirrored(x, plan_.size.width));
    };
    for (int x = left; x < first; ++x) reflect(x);
    for (int x = end; x < left + count; ++x) reflect(x);
  }

  FC_LOOP void level_row(int y, int pairs) {
    const float black = plan_.black, even_gain = plan_.gain[y % 2], odd_gain = plan_.gain[y % 2 + 1];
    const auto above_black = [&](int x) { return static_cast<float>(samples_[x]) - black; };
    for (int pair = 0; pair < pairs; ++pair) {
      Method::sample(tile_, pair, 0, y) = clamp_to_unit(above_black(2 * pair) * even_gain);
      Method::sample(tile_, pair, 1, y) = clamp_to_unit(above_black(2 * pair + 1) * odd_gain);
    }
  }

  template <int kParity, bool kIsLeadRow>
  FC_LOOP void colour_columns(int y, int pairs) {
    constexpr int kOwn = kIsLeadRow ? 0 : 2;
    constexpr bool kIsGreen = (kParity == 1) == kIsLeadRow;
    Colours weights[3];
    for (int c = 0; c < 3; ++c)
      weights[c] = {plan_.matrix[c][kOwn], plan_.matrix[c][1], plan_.matrix[c][2 - kOwn]};
    for (int pair = 0; pair < pairs; ++pair) {
      const Colours p = clamped(Method::colours_at(tile_, kReach / 2 + pair, kParity, y, kIsGreen));
      indices_[kParity][0][pair] = GammaTable::index_of(weighted(weights[0], p));
      indices_[kParity][1][pair] = GammaTable::index_of(weighted(weights[1], p));
      indices_[kParity][2][pair] = GammaTable::index_of(weighted(weights[2], p));
    }
  }

  FC_LOOP void colour_row(int y, int pairs) {
    if (y % 2 == 0) {
      colour_columns<0, true>(y, pairs);
      colour_columns<1, true>(y, pairs);
    } else {
      colour_columns<0, false>(y, pairs);
      colour_columns<1, false>(y, pairs);
    }
  }

  FC_LOOP void store_row(uint8_t* __restrict out, int pairs) const {
    for (ptrdiff_t pair = 0; pair < pairs; ++pair) {
      for (int parity = 0; parity < 2; ++parity) {
        const auto& indices = indices_[parity];
        const uint32_t pixel = gamma_[indices[0][pair]] | gamma_[indices[1][pair]] << 8 |
                               gamma_[indices[2][pair]] << 16 | 0xFFU << 24;
        std::memcpy(out + 4 * (2 * pair + parity), &pixel, sizeof pixel);
      }
    }
  }

  const DevelopPlan plan_;
  const GammaTable gamma_;
  alignas(64) typename Method::Tile tile_;
  alignas(64) uint16_t samples_[Method::kWidth];
  alignas(64) uint32_t indices_[2][3][Method::kWidth / 2];
};

template <class Method>
__attribute__((flatten)) void develop_plainly(const DevelopPlan& plan, Checkpoint* checkpoint) {
  Developer<Method>(plan).run(checkpoint);
}

#ifdef __x86_64__
template <class Method>
__attribute__((target("avx2,fma"), flatten)) void develop_with_avx2(const DevelopPlan& plan,
                                                                    Checkpoint* checkpoint) {
  Developer<Method>(plan).run(checkpoint);
}
#endif

// Every ARM build compiles the plain loops with NEON.
template <class Method>
void develop_by(const DevelopPlan& plan, [[maybe_unused]] Isa isa, Checkpoint* checkpoint) {
#ifdef __x86_64__
  if (isa == Isa::kAvx2) return develop_with_avx2<Method>(plan, checkpoint);
#endif
  develop_plainly<Method>(plan, checkpoint);
}

}  // namespace

void develop(const DevelopJob& job, Isa isa, Checkpoint* checkpoint) {
  if (!available(isa)) throw std::invalid_argument(std::string("this processor has no ") + name_of(isa));
  if (!is_valid(job)) {
    throw std::invalid_argument("cannot develop " + to_string(job.input.size) + " " +
                                fc::name_of(job.input.format) + " with these settings");
  }
  const DevelopPlan plan = make_plan(job);
  if (job.development.demosaic == Demosaic::kBest) return develop_by<BestMethod>(plan, isa, checkpoint);
  develop_by<FastMethod>(plan, isa, checkpoint);
}

}  // namespace fc::cpu
