#include "ipc/ring/description.hpp"

#include <cstdio>

namespace fc {

static_assert(static_cast<int>(SampleType::kUnknown) == FRAMECAST_SAMPLE_UNKNOWN);
static_assert(static_cast<int>(SampleType::kUint) == FRAMECAST_SAMPLE_UINT);
static_assert(static_cast<int>(SampleType::kFloat) == FRAMECAST_SAMPLE_FLOAT);

void describe_layout(const ImageLayout& layout, size_t jpeg_size, framecast_frame_info& info) {
  const FormatInfo& format = info_of(layout.format);
  std::snprintf(info.format, sizeof info.format, "%s", format.name);
  info.width = layout.size.width;
  info.height = layout.size.height;
  info.sample_type = static_cast<uint8_t>(format.sample.type);
  info.sample_bits = format.sample.bits;
  info.sample_storage_bits = format.sample.storage_bits;
  info.plane_count = format.plane_count;

  if (format.model == ColourModel::kCompressed) {
    const auto bytes = static_cast<uint32_t>(jpeg_size);
    info.size = jpeg_size;
    info.planes[0] = {0, bytes, bytes, 1};
    return;
  }
  info.size = layout.bytes;
  for (int p = 0; p < format.plane_count; ++p) {
    info.planes[p] = {layout.offset[p], static_cast<uint32_t>(layout.stride[p]),
                      static_cast<uint32_t>(row_bytes(layout.format, p, layout.size.width)),
                      static_cast<uint32_t>(row_count(layout.format, p, layout.size.height))};
  }
}

}  // namespace fc
