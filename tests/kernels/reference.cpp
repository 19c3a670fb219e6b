#include "tests/kernels/reference.hpp"

#include <cmath>
#include <stdexcept>

namespace fc::test {
namespace {

using F = PixelFormat;

double float_at(const Canvas& canvas, int plane, int x, int y) {
  if (canvas.format() == F::kRgbPlanarF32) {
    float value = 0;
    std::memcpy(&value, canvas.row(y, plane) + 4 * x, 4);
    return value;
  }
  uint16_t bits = 0;
  std::memcpy(&bits, canvas.row(y, plane) + 2 * x, 2);
  const int exponent = bits >> 10 & 31;
  const int fraction = bits & 1023;
  const double size = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
  return bits >> 15 != 0 ? -size : size;
}

// `half_y` is the row of 4:2:0 chroma.
Triple pixel_at(const Canvas& canvas, int x, int y, int half_y) {
  const auto byte = [&](int plane, int row, int at) { return 1.0 * canvas.row(row, plane)[at]; };
  const auto packed = [&](int a, int b, int c) {
    return Triple{byte(0, y, a), byte(0, y, b), byte(0, y, c)};
  };
  const int pair = x / 2;
  // clang-format off
  switch (canvas.format()) {
    case F::kUyvy: return packed(2 * x + 1, 4 * pair, 4 * pair + 2);
    case F::kVyuy: return packed(2 * x + 1, 4 * pair + 2, 4 * pair);
    case F::kYuyv: return packed(2 * x, 4 * pair + 1, 4 * pair + 3);
    case F::kYvyu: return packed(2 * x, 4 * pair + 3, 4 * pair + 1);
    case F::kNv16: return {byte(0, y, x), byte(1, y, 2 * pair), byte(1, y, 2 * pair + 1)};
    case F::kNv12: return {byte(0, y, x), byte(1, half_y, 2 * pair), byte(1, half_y, 2 * pair + 1)};
    case F::kNv21: return {byte(0, y, x), byte(1, half_y, 2 * pair + 1), byte(1, half_y, 2 * pair)};
    case F::kI444: return {byte(0, y, x), byte(1, y, x), byte(2, y, x)};
    case F::kI422: return {byte(0, y, x), byte(1, y, pair), byte(2, y, pair)};
    case F::kI420: return {byte(0, y, x), byte(1, half_y, pair), byte(2, half_y, pair)};
    case F::kYv12: return {byte(0, y, x), byte(2, half_y, pair), byte(1, half_y, pair)};
    case F::kGray: return {byte(0, y, x), 128, 128};
    case F::kRgb:  return packed(3 * x, 3 * x + 1, 3 * x + 2);
    case F::kBgr:  return packed(3 * x + 2, 3 * x + 1, 3 * x);
    case F::kRgba: return packed(4 * x, 4 * x + 1, 4 * x + 2);
    case F::kBgra: return packed(4 * x + 2, 4 * x + 1, 4 * x);
    case F::kRgbPlanarF32:
    case F::kRgbPlanarF16: return {float_at(canvas, 0, x, y), float_at(canvas, 1, x, y), float_at(canvas, 2, x, y)};
    case F::kMjpeg: break;
  }
  // clang-format on
  throw std::invalid_argument("the format has no pixels");
}

// The result is whole numbers by definition.
Picture deinterlaced(const Canvas& input, const Recipe& recipe) {
  Picture now = read_picture(input, recipe.deinterlace != Deinterlace::kNone);
  const bool adaptive = recipe.deinterlace == Deinterlace::kAdaptive;
  if ((!adaptive && recipe.deinterlace != Deinterlace::kBob) || now.size.height == 1) return now;
  const bool compares = adaptive && recipe.previous;
  const Picture before = compares ? read_picture(*recipe.previous, true) : now;
  for (int y = 1 - recipe.shown; y < now.size.height; y += 2) {
    const int up = y == 0 ? y + 1 : y - 1;
    const int down = y == now.size.height - 1 ? y - 1 : y + 1;
    for (int x = 0; x < now.size.width; ++x) {
      for (int c = 0; c < 3; ++c) {
        bool still = compares;
        for (const int row : {up, y, down})
          still = still && std::abs(now.at(x, row)[c] - before.at(x, row)[c]) <= 10;
        if (!still) now.at(x, y)[c] = std::ceil((now.at(x, up)[c] + now.at(x, down)[c]) / 2);
      }
    }
  }
  return now;
}

Picture transposed(const Picture& picture) {
  Picture result({picture.size.height, picture.size.width});
  for (int y = 0; y < picture.size.height; ++y) {
    for (int x = 0; x < picture.size.width; ++x) result.at(y, x) = picture.at(x, y);
  }
  return result;
}

Picture cropped_and_oriented(const Picture& picture, Rect crop, Orientation orientation) {
  Picture result({crop.width, crop.height});
  for (int y = 0; y < crop.height; ++y) {
    Triple* row = &result.at(0, orientation.mirror_y ? crop.height - 1 - y : y);
    std::copy_n(&picture.at(crop.x, crop.y + y), crop.width, row);
    if (orientation.mirror_x) std::reverse(row, row + crop.width);
  }
  return orientation.transpose ? transposed(result) : result;
}

// Bilinear interpolation is the mean over a window one input pixel wide.
Picture with_height(const Picture& picture, int height) {
  Picture result({picture.size.width, height});
  const double ratio = 1.0 * picture.size.height / height;
  const double window = std::max(ratio, 1.0);
  for (int y = 0; y < height; ++y) {
    const double top = (y + 0.5) * ratio - window / 2;
    for (int row = static_cast<int>(std::floor(top)); row < top + window; ++row) {
      const double share = (std::min(row + 1.0, top + window) - std::max(1.0 * row, top)) / window;
      const int inside = std::clamp(row, 0, picture.size.height - 1);
      for (int x = 0; x < picture.size.width; ++x) {
        for (int c = 0; c < 3; ++c) result.at(x, y)[c] += share * picture.at(x, inside)[c];
      }
    }
  }
  return result;
}

class Recolouring {
 public:
  Recolouring(PixelFormat from, PixelFormat to, Colour colour)
      : from_rgb_(from == F::kRgb || from == F::kBgr),
        to_(to),
        source_(colour),
        target_(to == F::kGray ? Colour{Matrix::kBt709, Range::kFull}
                : from_rgb_    ? Colour{Matrix::kBt709, Range::kLimited}
                               : colour) {}

  Triple of_rgb(Triple rgb) const {
    if (to_ == F::kNv12) rgb = target_.yuv(rgb);
    if (to_ == F::kGray) rgb = {target_.yuv(rgb)[0], 128, 128};
    for (double& value : rgb) value = std::clamp(value, 0.0, 255.0);
    return rgb;
  }

  Triple of_input(const Triple& p) const {
    if (from_rgb_) return of_rgb({source_.expand(p[0]), source_.expand(p[1]), source_.expand(p[2])});
    if (to_ == F::kGray) return {std::clamp(source_.expand(p[0]), 0.0, 255.0), 128, 128};
    return to_ == F::kNv12 ? p : source_.rgb(p[0], p[1], p[2]);
  }

 private:
  bool from_rgb_;
  PixelFormat to_;
  Reference source_, target_;
};

// Leaves rows 2n and 2n + 1 with the chroma of the output's nth row of chroma. Within `interlaced`, those
// rows belong to the two fields in turn, and each is the mean of its field's rows among the four around it.
void share_chroma(Picture& picture, Rect interlaced) {
  const Picture full = picture;
  const auto is_interlaced = [&](int y) { return y >= interlaced.y && y < interlaced.y + interlaced.height; };
  for (int y = 0; y < picture.size.height; y += 2) {
    std::vector<int> rows;
    for (int row = y / 4 * 4; row < y / 4 * 4 + 4; ++row) {
      const bool shares = is_interlaced(y) ? is_interlaced(row) && row % 2 == y / 2 % 2 : row / 2 == y / 2;
      if (shares) rows.push_back(row);
    }
    for (int x = 0; x < picture.size.width; ++x) {
      for (int c = 1; c < 3; ++c) {
        double sum = 0;
        for (const int row : rows) sum += full.at(x & ~1, row)[c] + full.at(x | 1, row)[c];
        picture.at(x, y)[c] = picture.at(x, y + 1)[c] = sum / static_cast<double>(2 * rows.size());
      }
    }
  }
}

}  // namespace

Picture read_picture(const Canvas& canvas, bool interlaced) {
  Picture picture(canvas.size());
  const int chroma_rows = (picture.size.height + 1) / 2;
  for (int y = 0; y < picture.size.height; ++y) {
    int half_y = y / 2;
    if (interlaced) {
      const int field = y % 2;
      const int rows_in_field = (chroma_rows + 1 - field) / 2;
      half_y = rows_in_field == 0 ? 0 : 2 * std::min(y / 4, rows_in_field - 1) + field;
    }
    for (int x = 0; x < picture.size.width; ++x) picture.at(x, y) = pixel_at(canvas, x, y, half_y);
  }
  return picture;
}

Picture reference_output(const Canvas& input, const Recipe& recipe, PixelFormat format, Size size) {
  const auto [source, orientation, target] = recipe.geometry.value_or(whole_picture(input.size()));
  Picture picture = cropped_and_oriented(deinterlaced(input, recipe), source, orientation);
  if (picture.size.height != target.height) picture = with_height(picture, target.height);
  if (picture.size.width != target.width)
    picture = transposed(with_height(transposed(picture), target.width));

  const Recolouring recolouring(input.format(), format, recipe.colour);
  Picture output(size);
  std::fill(output.pixels.begin(), output.pixels.end(),
            recolouring.of_rgb({1.0 * recipe.pad[0], 1.0 * recipe.pad[1], 1.0 * recipe.pad[2]}));
  for (int y = 0; y < target.height; ++y) {
    for (int x = 0; x < target.width; ++x)
      output.at(target.x + x, target.y + y) = recolouring.of_input(picture.at(x, y));
  }
  const bool stays_woven = recipe.deinterlace == Deinterlace::kWeave && source.height == target.height &&
                           !orientation.transpose && !orientation.mirror_y;
  if (format == F::kNv12) share_chroma(output, stays_woven ? target : Rect());
  if (format == F::kRgbPlanarF32 || format == F::kRgbPlanarF16) {
    for (Triple& pixel : output.pixels) {
      for (int c = 0; c < 3; ++c) pixel[c] = (pixel[c] / 255 - recipe.mean[c]) / recipe.std[c];
    }
  }
  return output;
}

}  // namespace fc::test
