// How the strip kernel shares a picture out. Its coordinates are the output's, but `u` always runs along the
// input's rows and `v` down them: after a quarter turn they are the output's y and x.
#pragma once

#include "kernels/cuda/planes.cuh"

namespace fc {
namespace cuda {

constexpr unsigned kStripThreads = 128;
// An upright block is one thread for each of 128 columns, and a few rows. A turned one is a square, so that
// it both reads and writes whole lines of memory.
constexpr int kUprightColumnBits = 7, kMostUprightRows = 16;
constexpr int kTurnedColumnBits = 5, kTurnedSide = 1 << kTurnedColumnBits;
constexpr int kTurnedRows = kTurnedSide * kTurnedSide / kStripThreads;
constexpr unsigned kMostBlockRows = kTurnedSide;

struct Span {
  int start, length;

  __device__ bool has(int position) const { return static_cast<unsigned>(position - start) < length; }
};

struct Strips {
  Size output;
  Span across, down;  // the target, along u and v
  int column_bits;
  int rows;  // of each thread: a multiple of the sampler's batch, and even for nv12
  bool turned;

  __host__ __device__ int block_columns() const { return 1 << column_bits; }
  __host__ __device__ int block_rows() const { return rows << (kUprightColumnBits - column_bits); }
};

// One thread's share: part of a column of its block.
struct Strip {
  __device__ explicit Strip(const Strips& s)
      : block_u(blockIdx.x << s.column_bits),
        block_v(blockIdx.y * s.block_rows()),
        column(threadIdx.x & (s.block_columns() - 1)),
        first_row((threadIdx.x >> s.column_bits) * s.rows) {}

  __device__ int u() const { return block_u + column; }

  int block_u, block_v, column, first_row;
};

}  // namespace cuda
}  // namespace fc
