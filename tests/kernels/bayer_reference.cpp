#include "tests/kernels/bayer_reference.hpp"

#include <cmath>
#include <string_view>

namespace fc::test {
namespace {

// Values for a picture and a border around it.
class Field {
 public:
  Field(Size size, int border, const std::function<double(int, int)>& value)
      : border_(border), pitch_(size.width + 2 * border) {
    for (int y = -border; y < size.height + border; ++y) {
      for (int x = -border; x < size.width + border; ++x) values_.push_back(value(x, y));
    }
  }
  double operator()(int x, int y) const { return values_.at((y + border_) * pitch_ + x + border_); }

 private:
  int border_, pitch_;
  std::vector<double> values_;
};

// 0, 1 or 2 for red, green or blue.
int colour_at(PixelFormat format, int x, int y) {
  const char letter = name_of(format)[std::strlen("bayer_") + 2 * (y & 1) + (x & 1)];
  return static_cast<int>(std::string_view("rgb").find(letter));
}

int reflected(int position, int length) {
  const int within = std::abs(position) % (2 * length - 2);
  return std::min(within, 2 * length - 2 - within);
}

Picture gradient_corrected(const Field& mosaic, PixelFormat format, Size size) {
  using Mask = std::array<std::array<double, 5>, 5>;  // in eighths
  constexpr Mask kGreen{
      {{0, 0, -1, 0, 0}, {0, 0, 2, 0, 0}, {-1, 2, 4, 2, -1}, {0, 0, 2, 0, 0}, {0, 0, -1, 0, 0}}};
  constexpr Mask kInRow{
      {{0, 0, .5, 0, 0}, {0, -1, 0, -1, 0}, {-1, 4, 5, 4, -1}, {0, -1, 0, -1, 0}, {0, 0, .5, 0, 0}}};
  constexpr Mask kInColumn{
      {{0, 0, -1, 0, 0}, {0, -1, 4, -1, 0}, {.5, 0, 5, 0, .5}, {0, -1, 4, -1, 0}, {0, 0, -1, 0, 0}}};
  constexpr Mask kDiagonal{
      {{0, 0, -1.5, 0, 0}, {0, 2, 0, 2, 0}, {-1.5, 0, 6, 0, -1.5}, {0, 2, 0, 2, 0}, {0, 0, -1.5, 0, 0}}};
  const auto estimate = [&](int x, int y, int c) {
    if (colour_at(format, x, y) == c) return mosaic(x, y);
    const Mask* mask = &kDiagonal;
    if (colour_at(format, x + 1, y) == c) mask = &kInRow;
    if (colour_at(format, x, y + 1) == c) mask = &kInColumn;
    if (c == 1) mask = &kGreen;
    double sum = 0;
    for (int n = 0; n < 25; ++n) sum += (*mask)[n / 5][n % 5] * mosaic(x + n % 5 - 2, y + n / 5 - 2);
    return sum / 8;
  };
  Picture picture(size);
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x)
      picture.at(x, y) = {estimate(x, y, 0), estimate(x, y, 1), estimate(x, y, 2)};
  }
  return picture;
}

// Along one axis: green less the line's other colour, and how much that changes around each pixel.
struct Along {
  Along(const Field& mosaic, PixelFormat format, Size size, int dx, int dy)
      : difference(size, 6,
                   [&](int x, int y) {
                     const auto at = [&](int step) { return mosaic(x + step * dx, y + step * dy); };
                     const double missing = (at(-1) + at(1)) / 2 + (2 * at(0) - at(-2) - at(2)) / 4;
                     return colour_at(format, x, y) == 1 ? at(0) - missing : missing - at(0);
                   }),
        change(size, 4, [&](int x, int y) {
          double sum = 0;
          for (int n = 0; n < 9; ++n) {
            const int u = x + n % 3 - 1, v = y + n / 3 - 1;
            sum += std::abs(difference(u + dx, v + dy) - difference(u - dx, v - dy));
          }
          return sum;
        }) {}

  Field difference, change;
};

Picture directional(const Field& mosaic, PixelFormat format, Size size) {
  const Along rows(mosaic, format, size, 1, 0), columns(mosaic, format, size, 0, 1);
  const auto by_trust = [&](int x, int y, const std::function<double(const Along&, int, int)>& towards) {
    double sum = 0, weights = 0;
    for (const auto& [dx, dy] : {std::pair{1, 0}, {-1, 0}, {0, 1}, {0, -1}}) {
      const Along& axis = dx != 0 ? rows : columns;
      const double weight = std::pow(0.001 + axis.change(x + 2 * dx, y + 2 * dy), -2);
      sum += weight * towards(axis, dx, dy);
      weights += weight;
    }
    return sum / weights;
  };
  const Field sampled(size, 2, [&](int x, int y) {
    return by_trust(x, y, [&](const Along& axis, int dx, int dy) {
      const Field& d = axis.difference;
      return 0.5 * d(x, y) + 0.35 * d(x + dx, y + dy) + 0.15 * d(x + 2 * dx, y + 2 * dy);
    });
  });
  // Green less colour `c`, at a pixel that is not green.
  const auto less = [&](int x, int y, int c) {
    if (colour_at(format, x, y) == c) return sampled(x, y);
    return (sampled(x - 1, y - 1) + sampled(x + 1, y - 1) + sampled(x - 1, y + 1) + sampled(x + 1, y + 1)) /
           4;
  };
  Picture picture(size);
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) {
      const bool is_green = colour_at(format, x, y) == 1;
      const double green = mosaic(x, y) + (is_green ? 0 : sampled(x, y));
      const auto colour = [&](int c) {
        const auto neighbour = [&](const Along&, int dx, int dy) { return less(x + dx, y + dy, c); };
        return green - (is_green ? by_trust(x, y, neighbour) : less(x, y, c));
      };
      picture.at(x, y) = {colour(0), green, colour(2)};
    }
  }
  return picture;
}

}  // namespace

Picture reference_development(const Canvas& input, int sample_shift, const Development& how) {
  const Size size = input.size();
  const Triple gains{how.gains.red, 1, how.gains.blue};
  const double ceiling = *std::min_element(gains.begin(), gains.end());
  const int values = 1 << depth_of(input.format());
  // It is 1 at the ceiling.
  const Field mosaic(size, 8, [&](int x, int y) {
    const int sample =
        (sensor_bits_at(input, reflected(x, size.width), reflected(y, size.height)) >> sample_shift) % values;
    const double level = 1.0 * (sample - how.black_level) / (how.white_level - how.black_level);
    return std::clamp(level * gains[colour_at(input.format(), x, y)], 0.0, ceiling) / ceiling;
  });
  Picture picture =
      (how.demosaic == Demosaic::kBest ? directional : gradient_corrected)(mosaic, input.format(), size);
  for (Triple& pixel : picture.pixels) {
    Triple mixed{};
    for (int n = 0; n < 9; ++n)
      mixed[n / 3] += how.matrix[n / 3][n % 3] * ceiling * std::clamp(pixel[n % 3], 0.0, 1.0);
    for (int c = 0; c < 3; ++c) pixel[c] = std::clamp(mixed[c], 0.0, 1.0);
  }
  return picture;
}

double reference_gamma(double linear, float gamma) {
  const double x = std::clamp(linear, 0.0, 1.0);
  if (gamma != kSrgbGamma) return 255 * std::pow(x, 1.0 / gamma);
  return 255 * (x <= 0.0031308 ? 12.92 * x : 1.055 * std::pow(x, 1 / 2.4) - 0.055);
}

}  // namespace fc::test
