// Random jobs, and the running of one that is given by an output's keys.
#pragma once

#include "core/output_spec.hpp"
#include "tests/kernels/back_end.hpp"

namespace fc::test {

// Draws cases. Half of them are aligned, or the vector paths would hardly ever be taken.
class Dice {
 public:
  explicit Dice(unsigned seed) : random_(seed) {}

  int below(int limit) { return static_cast<int>(random_() % limit); }
  bool coin() { return below(2) == 0; }
  PixelFormat one_of(const std::vector<PixelFormat>& formats) { return formats[random_() % formats.size()]; }

  // An input has no bytes after it, and any alignment.
  Margins margins(PixelFormat format, bool aligned, size_t after) {
    const FormatInfo& info = info_of(format);
    const bool is_input = after == 0;
    const size_t unit = aligned ? 16 : is_input ? 1 : info.sample.storage_bits / 8;
    return {unit * below(4), unit * below(4), after};
  }

  Canvas noise(PixelFormat format, Size size, bool aligned = true) {
    Canvas canvas(format, size, margins(format, aligned, 0), 0xff);
    canvas.randomise(random_);
    return canvas;
  }

  // Differences on both sides of what counts as motion, in memory of another stride.
  Canvas disturbed(const Canvas& canvas, bool aligned, int most) {
    Canvas other(canvas.format(), canvas.size(), margins(canvas.format(), aligned, 0), 0xff);
    other.paint([&](int plane, int y, int i) {
      return std::clamp(canvas.row(y, plane)[i] + below(2 * most + 1) - most, 0, 255);
    });
    return other;
  }

  Recipe recipe() {
    Recipe drawn{{kMatrices[below(3)], kRanges[below(2)]}};
    for (int c = 0; c < 3; ++c) {
      drawn.pad[c] = static_cast<uint8_t>(below(256));
      drawn.mean[c] = static_cast<float>(below(100)) / 100;
      drawn.std[c] = static_cast<float>(10 + below(100)) / 100;
    }
    return drawn;
  }

  OutputSpec spec(Size input, bool aligned, bool scaled,
                  const std::vector<PixelFormat>& formats = output_formats()) {
    OutputSpec drawn{one_of(formats)};
    const bool needs_even = info_of(drawn.format.value()).chroma_shift_x != 0;
    Rect crop = whole_picture(input).source;
    if (coin()) {
      crop.x = below(input.width) & (aligned ? ~15 : ~0);
      crop.y = below(input.height);
      crop.width = (below(input.width - crop.x) | (aligned ? 15 : 0)) + 1;
      crop.height = below(input.height - crop.y) + 1;
    }
    if (coin()) {
      drawn.flip = static_cast<Flip>(below(3));
      drawn.rotate = 90 * below(4);
    }
    if (scaled) {
      const int step = needs_even ? 2 : 1;
      drawn.size = Size{aligned ? 16 * (1 + below(6)) : step * (1 + below(50)), step * (1 + below(20))};
      drawn.fit = static_cast<Fit>(below(3));
    } else if (needs_even) {
      if (crop.width == 1 || crop.height == 1) return spec(input, aligned, scaled, formats);
      crop.width &= ~1;
      crop.height &= ~1;
    }
    drawn.crop = crop;
    return drawn;
  }

 private:
  std::mt19937 random_;
};

inline OutputShape shape_for(const OutputSpec& spec, const Canvas& input) {
  return shape_output(spec, {make_layout(input.format(), input.size())});
}

inline double check_spec_on(const BackEnd& back_end, const Canvas& input, Recipe recipe,
                            const OutputSpec& spec, Margins margins = {0, 0, 64}) {
  const OutputShape shape = shape_for(spec, input);
  recipe.geometry = shape.geometry;
  return check_conversion(back_end, input, recipe, shape.layout.format, shape.layout.size, margins);
}

inline Canvas convert_to_spec(const BackEnd& back_end, const Canvas& input, Recipe recipe,
                              const OutputSpec& spec) {
  const OutputShape shape = shape_for(spec, input);
  recipe.geometry = shape.geometry;
  Canvas output(shape.layout.format, shape.layout.size, {}, 0xee);
  back_end.convert(input, recipe, output);
  return output;
}

}  // namespace fc::test
