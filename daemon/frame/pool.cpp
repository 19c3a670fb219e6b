#include "daemon/frame/pool.hpp"

namespace fc {

std::optional<Image> FrameLoan::device_image() const {
  const HostBuffer& memory = frame_.pieces().front();
  if (!memory.device) return std::nullopt;
  Image image = image_;
  for (int p = 0; p < info_of(image.format).plane_count; ++p)
    image.plane[p] = memory.device + (image_.plane[p] - memory.host.get());
  return image;
}

void FramePool::grow_to(size_t count) {
  while (buffers_.size() < count) {
    HostBuffer memory = for_device_ ? plan_.pinned_buffer(layout_.bytes) : ordinary_buffer(layout_.bytes);
    std::shared_ptr<PictureBuffer> buffer = PictureBuffer::make({std::move(memory)});
    const std::lock_guard lock(mutex_);
    buffers_.push_back(std::move(buffer));
  }
}

void FramePool::shrink_to(size_t count) {
  std::vector<std::shared_ptr<PictureBuffer>> freed;  // outlives the lock
  const std::lock_guard lock(mutex_);
  for (auto buffer = buffers_.begin(); buffer != buffers_.end() && buffers_.size() > count;) {
    if ((*buffer)->is_free()) {
      freed.push_back(std::move(*buffer));
      buffer = buffers_.erase(buffer);
    } else {
      ++buffer;
    }
  }
}

std::optional<FrameLoan> FramePool::take() {
  const std::lock_guard lock(mutex_);
  for (const auto& buffer : buffers_) {
    if (!buffer->is_free()) continue;
    const HostBuffer& memory = buffer->pieces().front();
    return FrameLoan(buffer->seal(picture_in(memory, layout_), /*keepable=*/true),
                     view_of(layout_, memory.host.get()));
  }
  return std::nullopt;
}

std::optional<Frame> FramePool::keep(const Frame& frame) {
  const bool suits_readers = !for_device_ || frame.picture().device;
  if (frame.keepable() && suits_readers) return frame;
  std::optional<FrameLoan> loan = take();
  if (!loan) return std::nullopt;
  copy_image(frame.picture().host, loan->image());
  return loan->seal();
}

}  // namespace fc
