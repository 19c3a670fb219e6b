// From a sink's GstBuffer to a publisher's loan.
#pragma once

#include <framecast/framecast.h>
#include <gst/base/gstbasesink.h>

#include <optional>

namespace fc::gst {

// Returns the size to send. `layout` is that of description_of(caps). Throws if the buffer does not fit it.
size_t fill_loan(GstBuffer* buffer, const GstCaps* caps, const framecast_frame_info& layout, uint8_t* loan);

// How long ago the buffer was captured or fell due. It is negative for one that is not due yet.
std::optional<int64_t> age_ns_of(GstBaseSink* sink, const GstBuffer* buffer);
// That moment on CLOCK_MONOTONIC. It is 0 if the buffer does not tell.
int64_t capture_time_ns(GstBaseSink* sink, const GstBuffer* buffer);

// Tells upstream that padded rows will do, which saves a decoder a copy.
void allow_any_stride(GstQuery* allocation);

}  // namespace fc::gst
