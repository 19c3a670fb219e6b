// The two demosaics, a pixel at a time, for any back end. C++14: CUDA code includes this.
#pragma once

#include <cmath>

#include "kernels/develop.hpp"

namespace fc {

// `own` is red or blue, whichever the pixel's row has samples of.
struct Colours {
  float own, green, other;
};

// A demosaic overshoots at edges.
FC_HOST_DEVICE Colours clamped(const Colours& p) {
  return {clamp_to_unit(p.own), clamp_to_unit(p.green), clamp_to_unit(p.other)};
}

FC_HOST_DEVICE float weighted(const Colours& weights, const Colours& p) {
  return weights.own * p.own + weights.green * p.green + weights.other * p.other;
}

constexpr int kFastReach = 2;

// The 5x5 gradient-corrected filters of Malvar, He and Cutler. at(dx, dy) is a neighbour's sample.
template <class Neighbours>
FC_HOST_DEVICE Colours demosaic_fast(const Neighbours& at, bool is_green) {
  const float centre = at(0, 0);
  const float beside = at(-1, 0) + at(1, 0), stacked = at(0, -1) + at(0, 1);
  const float far_beside = at(-2, 0) + at(2, 0), far_stacked = at(0, -2) + at(0, 2);
  const float corners = (at(-1, -1) + at(-1, 1)) + (at(1, -1) + at(1, 1));
  const float far = far_beside + far_stacked;

  const float green = 0.5F * centre + 0.25F * (beside + stacked) - 0.125F * far;
  const float opposite = 0.75F * centre + 0.25F * corners - 0.1875F * far;
  const float common = 0.625F * centre - 0.125F * corners;
  const float from_row = common + 0.5F * beside - 0.125F * far_beside + 0.0625F * far_stacked;
  const float from_column = common + 0.5F * stacked - 0.125F * far_stacked + 0.0625F * far_beside;
  return {is_green ? from_row : centre, is_green ? centre : green, is_green ? from_column : opposite};
}

// The directional method follows Pekkucuksen and Altunbasak's gradient-based threshold-free one, with
// smaller windows. It interpolates differences from green, and trusts each of the four directions by how
// little those change there. It also weighs its last step in that way.
//
// A back end fills `mosaic` and then runs the steps below in turn. Each step covers the tile but for a
// margin. The tile's corner is a lead pixel.
constexpr int kBestReach = 8;

template <int kWidth, int kHeight>
struct DirectionalTile {
  using Plane = float[kHeight][kWidth];
  Plane mosaic;
  Plane across, down;              // green less the other colour of the pixel's row, and of its column
  Plane trust_across, trust_down;  // in the estimates around a pixel
  Plane difference;                // at a red or blue pixel, green less that colour
};

FC_HOST_DEVICE bool is_green_at(int x, int y) { return ((x ^ y) & 1) != 0; }

struct EstimateDifferences {
  static constexpr int kMargin = 2;

  template <class Tile>
  FC_HOST_DEVICE static void at(Tile& t, int x, int y) {
    const auto& m = t.mosaic;
    const float sign = is_green_at(x, y) ? -0.5F : 0.5F;
    t.across[y][x] = sign * (m[y][x - 1] + m[y][x + 1] - m[y][x] - 0.5F * (m[y][x - 2] + m[y][x + 2]));
    t.down[y][x] = sign * (m[y - 1][x] + m[y + 1][x] - m[y][x] - 0.5F * (m[y - 2][x] + m[y + 2][x]));
  }
};

struct WeighDirections {
  static constexpr int kMargin = 4;

  template <class Tile>
  FC_HOST_DEVICE static void at(Tile& t, int x, int y) {
    // A flat area trusts all directions alike, and rounding errors stay far below this.
    constexpr float kLeastChange = 1e-3F;
    const auto along_row = [&](int row) {
      const auto& d = t.across[row];
      return fabsf(d[x] - d[x - 2]) + fabsf(d[x + 1] - d[x - 1]) + fabsf(d[x + 2] - d[x]);
    };
    const auto along_column = [&](int column) {
      const auto& d = t.down;
      return fabsf(d[y][column] - d[y - 2][column]) + fabsf(d[y + 1][column] - d[y - 1][column]) +
             fabsf(d[y + 2][column] - d[y][column]);
    };
    const float across = kLeastChange + along_row(y - 1) + along_row(y) + along_row(y + 1);
    const float down = kLeastChange + along_column(x - 1) + along_column(x) + along_column(x + 1);
    t.trust_across[y][x] = 1 / (across * across);
    t.trust_down[y][x] = 1 / (down * down);
  }
};

struct Directions {
  float west, east, north, south;
};

// The weights of the four directions at a pixel. They sum to 1.
template <class Tile>
FC_HOST_DEVICE Directions weights_at(const Tile& t, int x, int y) {
  const Directions trust{t.trust_across[y][x - 2], t.trust_across[y][x + 2], t.trust_down[y - 2][x],
                         t.trust_down[y + 2][x]};
  const float unit = 1 / (trust.west + trust.east + trust.north + trust.south);
  return {trust.west * unit, trust.east * unit, trust.north * unit, trust.south * unit};
}

FC_HOST_DEVICE float blend(const Directions& weights, const Directions& values) {
  return weights.west * values.west + weights.east * values.east + weights.north * values.north +
         weights.south * values.south;
}

struct BlendDifferences {
  static constexpr int kMargin = 6;

  template <class Tile>
  FC_HOST_DEVICE static void at(Tile& t, int x, int y) {
    const auto fading = [](float here, float next, float last) {
      return 0.5F * here + 0.35F * next + 0.15F * last;
    };
    const auto &a = t.across, &d = t.down;
    t.difference[y][x] =
        blend(weights_at(t, x, y),
              {fading(a[y][x], a[y][x - 1], a[y][x - 2]), fading(a[y][x], a[y][x + 1], a[y][x + 2]),
               fading(d[y][x], d[y - 1][x], d[y - 2][x]), fading(d[y][x], d[y + 1][x], d[y + 2][x])});
  }
};

// For a pixel at least kBestReach inside a tile that has been through those steps.
template <class Tile>
FC_HOST_DEVICE Colours demosaic_best(const Tile& t, int x, int y, bool is_green) {
  const auto& d = t.difference;
  const auto opposite = [&](int column, int row) {
    return 0.25F * (d[row - 1][column - 1] + d[row - 1][column + 1] + d[row + 1][column - 1] +
                    d[row + 1][column + 1]);
  };
  const Directions weights = weights_at(t, x, y);
  const float own_at_green =
      blend(weights, {d[y][x - 1], d[y][x + 1], opposite(x, y - 1), opposite(x, y + 1)});
  const float other_at_green =
      blend(weights, {opposite(x - 1, y), opposite(x + 1, y), d[y - 1][x], d[y + 1][x]});
  const float centre = t.mosaic[y][x];
  const float green = centre + d[y][x];
  const float other = green - opposite(x, y);
  return {is_green ? centre - own_at_green : centre, is_green ? centre : green,
          is_green ? centre - other_at_green : other};
}

}  // namespace fc
