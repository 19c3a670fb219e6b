// Turns a job's formats into compile-time constants, by walking the format table.
// C++14: CUDA code includes this.
#pragma once

#include <cstddef>
#include <type_traits>

#include "kernels/job.hpp"

namespace fc {

template <PixelFormat kFormat>
using FormatTag = std::integral_constant<PixelFormat, kFormat>;

namespace detail {

constexpr size_t kFormatCount = std::extent<decltype(kFormats)>::value;

template <bool kInput, size_t kRow = 0>
struct FormatSearch {
  template <class Visitor>
  static bool visit(PixelFormat format, const Visitor& visitor) {
    if (format != kFormats[kRow].format) return FormatSearch<kInput, kRow + 1>::visit(format, visitor);
    return call(visitor,
                std::integral_constant<bool, (kInput ? kFormats[kRow].input : kFormats[kRow].output)>{});
  }

  template <class Visitor>
  static bool call(const Visitor& visitor, std::true_type /*allowed*/) {
    return visitor(FormatTag<kFormats[kRow].format>{});
  }
  template <class Visitor>
  static bool call(const Visitor& /*visitor*/, std::false_type /*allowed*/) {
    return false;
  }
};

template <bool kInput>
struct FormatSearch<kInput, kFormatCount> {
  template <class Visitor>
  static bool visit(PixelFormat /*format*/, const Visitor& /*visitor*/) {
    return false;
  }
};

}  // namespace detail

// Calls `visitor(FormatTag<input>, FormatTag<output>)`. False if the table does not allow the pair.
// A row of the table that lacks its reader or writer does not compile.
template <class Visitor>
bool with_formats(const Job& job, const Visitor& visitor) {
  return detail::FormatSearch<true>::visit(job.input.format, [&](auto input) {
    return detail::FormatSearch<false>::visit(job.output.format, [&](auto output) {
      visitor(input, output);
      return true;
    });
  });
}

}  // namespace fc
