// Turns frames into GstBuffers, with no copy where that is possible.
#pragma once

#include <gst/video/video.h>

#include <atomic>
#include <framecast/framecast.hpp>
#include <memory>
#include <optional>

namespace fc::gst {

class BufferMaker {
 public:
  // At most `hold` leases are downstream at once. Further frames are copied.
  explicit BufferMaker(unsigned hold) : hold_(hold) {}

  void configure(const GstCaps* caps, bool downstream_takes_meta);
  GstBuffer* make(const framecast::Frame& frame) const;

 private:
  GstBuffer* wrap(const framecast::Frame& frame, size_t bytes) const;
  GstBuffer* make_video(const framecast::Frame& frame, GstVideoInfo layout) const;

  const unsigned hold_;
  const std::shared_ptr<std::atomic<unsigned>> lent_ = std::make_shared<std::atomic<unsigned>>(0);
  std::optional<GstVideoInfo> default_layout_;  // none for JPEG
  bool takes_meta_ = false;
};

}  // namespace fc::gst
