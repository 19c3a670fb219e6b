#include "daemon/prepare/weave.hpp"

#include <cstring>

namespace fc {

void weave_fields(const ConstImage& top, const ConstImage& bottom, const Image& frame) {
  for (int p = 0; p < info_of(frame.format).plane_count; ++p) {
    const size_t bytes = row_bytes(frame.format, p, frame.size.width);
    const size_t rows = row_count(frame.format, p, frame.size.height);
    for (size_t y = 0; y < rows; ++y) {
      const ConstImage& field = y % 2 == 0 ? top : bottom;
      std::memcpy(frame.plane[p] + y * frame.stride[p], field.plane[p] + y / 2 * field.stride[p], bytes);
    }
  }
}

void weave_sequential(const ConstImage& fields, FieldOrder order, const Image& frame) {
  const bool top_first = order == FieldOrder::kTopFirst;
  ConstImage later = fields;
  for (int p = 0; p < info_of(frame.format).plane_count; ++p) {
    // The top field has the odd row out.
    const size_t rows = row_count(frame.format, p, frame.size.height);
    later.plane[p] += (top_first ? rows + 1 : rows) / 2 * fields.stride[p];
  }
  const ConstImage& top = top_first ? fields : later;
  const ConstImage& bottom = top_first ? later : fields;
  weave_fields(top, bottom, frame);
}

}  // namespace fc
