// A camera's spare buffers, for pictures that it makes itself and for copies of those that cannot be kept.
#pragma once

#include "core/priority_mutex.hpp"
#include "daemon/frame/frame.hpp"

namespace fc {

// A spare buffer to write. It returns to the pool by itself unless it is sealed.
class FrameLoan {
 public:
  FrameLoan(Frame frame, const Image& image) : frame_(std::move(frame)), image_(image) {}

  // It may be uncached, so it is only for writing.
  const Image& image() const { return image_; }
  // The GPU's addresses for the same bytes, if it has any.
  std::optional<Image> device_image() const;
  const Picture& picture() const { return frame_.picture(); }
  Frame seal() { return std::move(frame_); }

 private:
  Frame frame_;
  Image image_;
};

// Its frames are keepable. The camera's thread takes buffers, while one other thread at a time may resize it.
// Whoever asks for a buffer has reserved it from the budget.
class FramePool {
 public:
  // `for_device`: the GPU must be able to read the buffers in place. It starts with none.
  FramePool(const MemoryPlan& plan, const ImageLayout& layout, bool for_device)
      : plan_(plan), layout_(layout), for_device_(for_device) {}

  // Throws a failure to allocate.
  void grow_to(size_t count);
  // Frees buffers down to `count`, but none that a frame still holds.
  void shrink_to(size_t count);

  // These two allocate nothing, and are empty if no buffer is free.
  std::optional<FrameLoan> take();
  // The frame itself if it is keepable and as good as a spare, or else a copy.
  std::optional<Frame> keep(const Frame& frame);

 private:
  const MemoryPlan& plan_;
  const ImageLayout layout_;
  const bool for_device_;
  PriorityMutex mutex_;  // never held while memory is mapped or unmapped
  std::vector<std::shared_ptr<PictureBuffer>> buffers_;
};

}  // namespace fc
