// The back end for any processor, and for the columns that vector blocks leave over.
#include "kernels/cpu/back_ends.hpp"
#include "kernels/dispatch.hpp"
#include "kernels/pixel_access.hpp"

namespace fc::cpu {
namespace {

template <class Reader, class Writer>
void convert_pixels(const Job& job, int first_column) {
  // Copies, because a store of bytes could alias the job and force it to be read again.
  const ConstImage input = job.input;
  const Image output = job.output;
  const YuvToRgb k = yuv_to_rgb(job.colour);
  for (int y = 0; y < output.size.height; ++y) {
    for (int x = first_column; x < output.size.width; ++x) {
      Writer::write(output, x, y, to_rgb(Reader::read(input, x, y), k));
    }
  }
}

}  // namespace

bool convert_scalar(const Job& job, int first_column) {
  return with_formats(job, [&](auto input, auto output) {
    convert_pixels<PixelReader<decltype(input)::value>, PixelWriter<decltype(output)::value>>(job,
                                                                                              first_column);
  });
}

}  // namespace fc::cpu
