// A device's buffers, for as long as it streams.
#pragma once

#include "daemon/capture/v4l2/negotiation.hpp"

namespace fc {

class BufferQueue {
 public:
  struct Filled {
    uint32_t sequence, field;
    int64_t timestamp_ns;
    std::optional<Drop> fault;
    Frame frame;  // empty if there is a fault
  };

  // Starts streaming, into buffers that `supply` lends, or else into the driver's own.
  BufferQueue(const Device& device, const Negotiated& negotiated, const BufferSupply& supply);

  // Empty if no buffer is ready.
  std::optional<Filled> dequeue();
  // Gives the driver every buffer whose frame has been dropped.
  void requeue_free();
  // Stops and starts streaming.
  void restart();

 private:
  struct Buffer {
    std::shared_ptr<PictureBuffer> memory;
    std::vector<size_t> piece_bytes;
    bool with_driver = false;
  };
  struct Descriptor;
  // Takes the buffers back from the driver. Even a constructor that fails has to, before their memory goes.
  struct StreamOff {
    BufferQueue& queue;
    ~StreamOff();
  };

  void stream_on();
  Buffer map_buffer(uint32_t index, const BufferSupply& supply) const;
  Buffer borrow_buffer(const BufferSupply& supply) const;
  void requeue(uint32_t index);
  bool can_spare_one() const;
  // Each is empty if the buffer holds less than it should.
  std::optional<Picture> picture_of(const Descriptor& descriptor, const Buffer& buffer) const;
  std::optional<Picture> jpeg_of(const Descriptor& descriptor, const Buffer& buffer) const;

  const Device& device_;
  const Negotiated& negotiated_;
  const uint32_t memory_;
  std::vector<Buffer> buffers_;
  StreamOff stream_off_{*this};
};

}  // namespace fc
