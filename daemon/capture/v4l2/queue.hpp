// A device's buffers, for as long as it streams.
#pragma once

#include "daemon/capture/v4l2/format.hpp"

namespace fc {

class BufferQueue {
 public:
  struct Filled {
    uint32_t index, sequence, flags, field;
    int64_t timestamp_ns;
    std::optional<Drop> fault;
    // Unless there is a fault, one of these.
    Picture picture;
    const uint8_t* jpeg = nullptr;
    size_t jpeg_size = 0;
  };

  // Starts streaming, into buffers from `lender` or, if that is empty, into the driver's own.
  BufferQueue(const Device& device, const Negotiated& negotiated, const BufferLender& lender);

  // Empty if no buffer is ready. The caller requeues each one.
  std::optional<Filled> dequeue();
  void requeue(uint32_t index);
  // Stops and starts streaming, and takes back every buffer.
  void restart();

 private:
  struct Plane {
    HostBuffer memory;
    size_t bytes;
  };
  struct Descriptor;
  // Takes the buffers back from the driver. Even a constructor that fails has to, before their memory goes.
  struct StreamOff {
    BufferQueue& queue;
    ~StreamOff();
  };

  void stream_on();
  std::vector<Plane> map_planes(uint32_t index) const;
  void describe_picture(const Descriptor& descriptor, Filled& filled) const;
  void describe_jpeg(const v4l2_plane& plane, Filled& filled) const;

  const Device& device_;
  const Negotiated& negotiated_;
  const uint32_t memory_;
  std::vector<std::vector<Plane>> buffers_;
  StreamOff stream_off_{*this};
};

}  // namespace fc
