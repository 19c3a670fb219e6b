#include "daemon/frame/frame.hpp"

#include <algorithm>

namespace fc {

Picture picture_in(const HostBuffer& memory, const ImageLayout& layout) {
  Picture picture{const_view_of(layout, memory.host.get()), std::nullopt};
  if (memory.device) picture.device = const_view_of(layout, memory.device);
  return picture;
}

Picture jpeg_picture(const uint8_t* data, size_t length, Size size) {
  return {{PixelFormat::kMjpeg, size, {data}, {length}}, std::nullopt};
}

Frame::Frame(std::shared_ptr<PictureBuffer> buffer) : buffer_(std::move(buffer)) {
  if (buffer_) buffer_->holders_.fetch_add(1, std::memory_order_relaxed);
}

Frame::~Frame() {
  if (buffer_) buffer_->holders_.fetch_sub(1, std::memory_order_release);
}

const Picture& Frame::picture() const { return buffer_->picture_; }

const std::vector<HostBuffer>& Frame::pieces() const { return buffer_->pieces_; }

bool Frame::keepable() const { return buffer_->keepable_; }

bool Frame::uncached() const {
  return std::any_of(pieces().begin(), pieces().end(),
                     [](const HostBuffer& piece) { return piece.uncached; });
}

std::shared_ptr<PictureBuffer> PictureBuffer::make(std::vector<HostBuffer> pieces) {
  return std::make_shared<PictureBuffer>(std::move(pieces));
}

Frame PictureBuffer::seal(const Picture& picture, bool keepable) {
  // Managed memory is attached to one stream at a time, and the CPU faults on it meanwhile.
  const bool managed =
      std::any_of(pieces_.begin(), pieces_.end(), [](const HostBuffer& piece) { return piece.managed; });
  picture_ = picture;
  keepable_ = keepable && !managed;
  return Frame(shared_from_this());
}

}  // namespace fc
