#include "loans.hpp"

#include <gst/video/video.h>

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <string>

#include "core/time.hpp"
#include "owned.hpp"

namespace fc::gst {
namespace {

void copy_planes(GstBuffer* buffer, const GstCaps* caps, const framecast_frame_info& layout, uint8_t* loan) {
  GstVideoInfo video;
  GstVideoFrame frame;
  const bool is_mapped =
      gst_video_info_from_caps(&video, caps) && gst_video_frame_map(&frame, &video, buffer, GST_MAP_READ);
  if (!is_mapped) throw std::runtime_error("a buffer is smaller than its caps say, or cannot be read");
  for (uint32_t p = 0; p < layout.plane_count; ++p) {
    const framecast_plane& plane = layout.planes[p];
    const auto* from = static_cast<const uint8_t*>(GST_VIDEO_FRAME_PLANE_DATA(&frame, p));
    const ptrdiff_t stride = GST_VIDEO_FRAME_PLANE_STRIDE(&frame, p);
    for (ptrdiff_t y = 0; y < plane.rows; ++y)
      std::memcpy(loan + plane.offset + y * plane.stride, from + y * stride, plane.row_bytes);
  }
  gst_video_frame_unmap(&frame);
}

}  // namespace

size_t fill_loan(GstBuffer* buffer, const GstCaps* caps, const framecast_frame_info& layout, uint8_t* loan) {
  const GstStructure* fields = gst_caps_get_structure(caps, 0);
  if (gst_structure_has_name(fields, "video/x-raw")) {
    copy_planes(buffer, caps, layout, loan);
    return layout.size;
  }
  const size_t bytes = gst_buffer_get_size(buffer);
  const bool fits =
      gst_structure_has_name(fields, "image/jpeg") ? bytes <= layout.size : bytes >= layout.size;
  if (!fits)
    throw std::runtime_error("a buffer of " + std::to_string(bytes) + " bytes does not suit its caps");
  return gst_buffer_extract(buffer, 0, loan, layout.size);
}

std::optional<int64_t> age_ns_of(GstBaseSink* sink, const GstBuffer* buffer) {
  if (sink->segment.format != GST_FORMAT_TIME) return std::nullopt;
  const GstClockTime running =
      gst_segment_to_running_time(&sink->segment, GST_FORMAT_TIME, GST_BUFFER_PTS(buffer));
  const Owned<GstClock> clock(gst_element_get_clock(GST_ELEMENT(sink)));
  if (!clock || !GST_CLOCK_TIME_IS_VALID(running)) return std::nullopt;
  return GST_CLOCK_DIFF(gst_element_get_base_time(GST_ELEMENT(sink)) + running,
                        gst_clock_get_time(clock.get()));
}

// The pipeline's clock may be any, so only the buffer's age carries over.
int64_t capture_time_ns(GstBaseSink* sink, const GstBuffer* buffer) {
  const std::optional<int64_t> age_ns = age_ns_of(sink, buffer);
  return age_ns ? now_ns() - std::max<int64_t>(*age_ns, 0) : 0;
}

void allow_any_stride(GstQuery* allocation) {
  gst_query_add_allocation_meta(allocation, GST_VIDEO_META_API_TYPE, nullptr);
}

}  // namespace fc::gst
