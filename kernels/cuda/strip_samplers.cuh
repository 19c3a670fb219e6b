// The strip kernel's samplers. Each splits its work into what depends on a column of the target, on a row,
// and on both. kBatch is how many pixels a thread should load before it uses the first.
#pragma once

#include "kernels/cuda/box_axis.cuh"
#include "kernels/cuda/planes.cuh"

namespace fc {
namespace cuda {

// Crops and mirrors. It gives a pixel's three bytes.
template <class Pairs>
class PickSampler {
 public:
  static constexpr int kBatch = 8;
  struct Column {
    typename Pairs::Column pairs;
    unsigned luma_selector;
  };
  using Row = unsigned;

  PickSampler(const Pairs& pairs, const Plan& plan) : pairs_(pairs), x_(plan.x), y_(plan.y) {}

  __device__ Column column(int u) const {
    const unsigned x = source_of(x_, u);
    return {pairs_.column(x / 2), byte_selector(x % 2)};
  }
  __device__ Row row(int v) const { return source_of(y_, v); }
  __device__ int3 at(const Column& column, Row row) const {
    const uint32_t word = pairs_.load(column.pairs, row, 0);
    return make_int3(select_byte(word, column.luma_selector), select_byte(word, byte_selector(2)),
                     select_byte(word, byte_selector(3)));
  }

 private:
  Pairs pairs_;
  Axis x_, y_;
};

// The weights of a row add up to this, so its sums stay below kFloatBias.
constexpr uint32_t kRowWeight = 1 << 15;

// sum + the low and the high half of `weights` times bytes kFirst and kFirst + 1 of `word`.
template <int kFirst>
__device__ __forceinline__ uint32_t add_two_products(uint32_t sum, uint32_t weights, uint32_t word) {
#if __CUDA_ARCH__ >= 610
  return kFirst == 0 ? __dp2a_lo(weights, word, sum) : __dp2a_hi(weights, word, sum);
#else
  return sum + (weights & 0xFFFF) * select_byte(word, byte_selector(kFirst)) +
         (weights >> 16) * select_byte(word, byte_selector(kFirst + 1));
#endif
}

// Scales, where no box covers more than kPairs pairs of a row. It takes kRows rows at a time, and with kLoops
// as many times as it needs. It gives each component as kFloatBias + kRowWeight * its mean.
template <class Pairs, int kPairs, int kRows, bool kLoops>
class BoxSampler {
 public:
  static constexpr int kBatch = kLoops ? 1 : 4;
  struct Column {
    typename Pairs::Column pairs;
    uint32_t luma[kPairs], cb[kPairs], cr[kPairs];  // weights, for add_two_products()
  };
  struct alignas(8) Row {
    int first;    // of the source's rows that are read
    float share;  // of the box that lies before it: 0 or less
  };

  // The input has room for a box's pairs and rows. `most_rows` is what a box can cover.
  BoxSampler(const Pairs& pairs, const Plan& plan, int most_rows)
      : pairs_(pairs),
        x_(plan.x),
        y_(plan.y),
        rows_read_((most_rows + kRows - 1) / kRows * kRows),
        last_pair_(plan.input_size.width / 2 - kPairs),
        last_row_(plan.input_size.height - rows_read_) {}

  // Rounding the running total makes the weights add up exactly.
  __device__ Column column(int u) const {
    const BoxAxis::Box box = x_.box(u);
    const int pair = min(x_.first_of(box) / 2, last_pair_);
    const float share = x_.share_before(box, 2 * pair);
    Column column;
    column.pairs = pairs_.column(pair);
    const auto total_before = [&](int pixel) {
      if (pixel == 0 || pixel == 2 * kPairs) return kFloatBiasBits + (pixel == 0 ? 0 : kRowWeight);
      return __float_as_uint(fmaf(x_.share_with(share, pixel), kRowWeight, kFloatBias));
    };
#pragma unroll
    for (int n = 0; n < kPairs; ++n) {
      const uint32_t start = total_before(2 * n), middle = total_before(2 * n + 1),
                     end = total_before(2 * n + 2);
      column.luma[n] = (middle - start) | (end - middle) << 16;
      column.cb[n] = end - start;
      column.cr[n] = (end - start) << 16;
    }
    return column;
  }

  __device__ Row row(int v) const {
    const BoxAxis::Box box = y_.box(v);
    const int first = min(y_.first_of(box), last_row_);
    return {first, y_.share_before(box, first)};
  }

  __device__ float3 at(const Column& column, Row rows) const {
    float3 sum = make_float3(0, 0, 0);
    float share_done = 0;
    int done = 0;
#pragma unroll 1
    do {
#pragma unroll
      for (int r = 1; r <= kRows; ++r) {
        const float3 row = sum_of_row(column, rows.first + done + r - 1);
        const float share = !kLoops && r == kRows ? 1 : y_.share_with(rows.share, done + r);
        const float weight = share - share_done;
        share_done = share;
        sum = make_float3(fmaf(weight, row.x, sum.x), fmaf(weight, row.y, sum.y), fmaf(weight, row.z, sum.z));
      }
      done += kRows;
    } while (kLoops && done < rows_read_);
    return sum;
  }

 private:
  __device__ float3 sum_of_row(const Column& column, int y) const {
    uint32_t luma = kFloatBiasBits, cb = kFloatBiasBits, cr = kFloatBiasBits;
#pragma unroll
    for (int n = 0; n < kPairs; ++n) {
      const uint32_t word = pairs_.load(column.pairs, y, n);
      luma = add_two_products<0>(luma, column.luma[n], word);
      cb = add_two_products<2>(cb, column.cb[n], word);
      cr = add_two_products<2>(cr, column.cr[n], word);
    }
    return make_float3(__uint_as_float(luma), __uint_as_float(cb), __uint_as_float(cr));
  }

  Pairs pairs_;
  BoxAxis x_, y_;
  int rows_read_, last_pair_, last_row_;
};

}  // namespace cuda
}  // namespace fc
