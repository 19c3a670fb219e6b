#include "daemon/capture/v4l2/queue.hpp"

#include <algorithm>

#include "daemon/frame/jpeg.hpp"
#include "daemon/memory/needs.hpp"

namespace fc {

// v4l2_buffer with its planes. In the single-planar API, planes[0] stands for the buffer's own fields.
struct BufferQueue::Descriptor {
  Descriptor(const BufferQueue& queue, uint32_t index) : multiplanar(queue.device_.multiplanar()) {
    buffer.index = index;
    buffer.type = queue.device_.buffer_type();
    buffer.memory = queue.memory_;
    if (!multiplanar) return;
    buffer.m.planes = planes;
    buffer.length = queue.negotiated_.format.plane_count;
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;

  int pass(const Device& device, unsigned long request) {
    if (!multiplanar) {
      buffer.m.userptr = planes[0].m.userptr;
      buffer.length = planes[0].length;
    }
    const int error = device.node().ioctl(request, &buffer);
    if (!multiplanar) planes[0] = {buffer.bytesused, buffer.length, {buffer.m.offset}};
    return error;
  }

  const bool multiplanar;
  v4l2_buffer buffer{};
  v4l2_plane planes[VIDEO_MAX_PLANES] = {};
};

BufferQueue::BufferQueue(const Device& device, const Negotiated& negotiated, const BufferSupply& supply)
    : device_(device),
      negotiated_(negotiated),
      memory_(supply.lends() ? V4L2_MEMORY_USERPTR : V4L2_MEMORY_MMAP) {
  const uint32_t count = kCaptureBuffers * (negotiated.mode.stored_fields == FieldLayout::kAlternate ? 2 : 1);
  v4l2_requestbuffers request{count, device.buffer_type(), memory_};
  device.call(VIDIOC_REQBUFS, &request, supply.lends() ? "VIDIOC_REQBUFS for USERPTR" : "VIDIOC_REQBUFS");
  if (request.count < 2 || (supply.lends() && request.count > count)) {
    throw SourceDown("driver_error", device.path() + " granted " + std::to_string(request.count) +
                                         " buffers for " + std::to_string(count));
  }
  for (uint32_t index = 0; index < request.count; ++index)
    buffers_.push_back(supply.lends() ? borrow_buffer(supply) : map_buffer(index, supply));
  stream_on();
}

void BufferQueue::stream_on() {
  requeue_free();
  uint32_t type = device_.buffer_type();
  device_.call(VIDIOC_STREAMON, &type, "VIDIOC_STREAMON");
}

void BufferQueue::restart() {
  uint32_t type = device_.buffer_type();
  device_.call(VIDIOC_STREAMOFF, &type, "VIDIOC_STREAMOFF");
  for (Buffer& buffer : buffers_) buffer.with_driver = false;
  stream_on();
}

BufferQueue::StreamOff::~StreamOff() {
  VideoNode& node = queue.device_.node();
  uint32_t type = queue.device_.buffer_type();
  node.ioctl(VIDIOC_STREAMOFF, &type);
  // Older kernels refuse to free buffers that are still mapped.
  if (queue.memory_ == V4L2_MEMORY_MMAP) queue.buffers_.clear();
  v4l2_requestbuffers none{0, type, queue.memory_};
  node.ioctl(VIDIOC_REQBUFS, &none);
}

BufferQueue::Buffer BufferQueue::map_buffer(uint32_t index, const BufferSupply& supply) const {
  Descriptor descriptor(*this, index);
  if (const int error = descriptor.pass(device_, VIDIOC_QUERYBUF)) device_.fail("VIDIOC_QUERYBUF", error);
  Buffer buffer;
  std::vector<HostBuffer> pieces;
  for (size_t p = 0; p < negotiated_.format.plane_count; ++p) {
    const v4l2_plane& plane = descriptor.planes[p];
    pieces.push_back(supply.adopt(device_.node().map(plane.length, plane.m.mem_offset), plane.length));
    buffer.piece_bytes.push_back(plane.length);
  }
  buffer.memory = PictureBuffer::make(std::move(pieces));
  return buffer;
}

BufferQueue::Buffer BufferQueue::borrow_buffer(const BufferSupply& supply) const {
  Buffer buffer;
  std::vector<HostBuffer> pieces;
  for (size_t p = 0; p < negotiated_.format.plane_count; ++p) {
    const size_t bytes = round_up_to_page(negotiated_.format.planes[p].bytes);
    pieces.push_back(supply.lend(bytes));
    buffer.piece_bytes.push_back(bytes);
  }
  buffer.memory = PictureBuffer::make(std::move(pieces));
  return buffer;
}

void BufferQueue::requeue_free() {
  for (uint32_t index = 0; index < buffers_.size(); ++index) {
    if (!buffers_[index].with_driver && buffers_[index].memory->is_free()) requeue(index);
  }
}

void BufferQueue::requeue(uint32_t index) {
  Buffer& buffer = buffers_[index];
  Descriptor descriptor(*this, index);
  for (size_t p = 0; memory_ == V4L2_MEMORY_USERPTR && p < buffer.piece_bytes.size(); ++p) {
    descriptor.planes[p].m.userptr = reinterpret_cast<uintptr_t>(buffer.memory->pieces()[p].host.get());
    descriptor.planes[p].length = buffer.piece_bytes[p];
  }
  if (const int error = descriptor.pass(device_, VIDIOC_QBUF)) device_.fail("VIDIOC_QBUF", error);
  buffer.with_driver = true;
}

// Whether the buffer just dequeued may stay away for any time. A driver's own may not, because older kernels
// cannot free them while they are mapped, and the camera could then not be opened again.
bool BufferQueue::can_spare_one() const {
  constexpr ptrdiff_t kFewestWithDriver = 3;
  const auto with_driver = [](const Buffer& buffer) { return buffer.with_driver; };
  return memory_ == V4L2_MEMORY_USERPTR &&
         std::count_if(buffers_.begin(), buffers_.end(), with_driver) >= kFewestWithDriver;
}

std::optional<BufferQueue::Filled> BufferQueue::dequeue() {
  Descriptor descriptor(*this, 0);
  const int error = descriptor.pass(device_, VIDIOC_DQBUF);
  if (error == EAGAIN) return std::nullopt;
  if (error != 0) device_.fail("VIDIOC_DQBUF", error);
  const v4l2_buffer& raw = descriptor.buffer;
  if (raw.index >= buffers_.size() || !buffers_[raw.index].with_driver) device_.fail("VIDIOC_DQBUF", ERANGE);
  Buffer& buffer = buffers_[raw.index];
  buffer.with_driver = false;

  // Unsigned, since a broken clock may give anything.
  const uint64_t stamp = static_cast<uint64_t>(raw.timestamp.tv_sec) * kSecond +
                         static_cast<uint64_t>(raw.timestamp.tv_usec) * 1000;
  Filled filled{raw.sequence, raw.field, static_cast<int64_t>(stamp)};
  if (raw.flags & V4L2_BUF_FLAG_ERROR) {
    filled.fault = Drop::kDamaged;
    return filled;
  }
  const bool is_jpeg = negotiated_.mode.is_jpeg();
  const std::optional<Picture> picture =
      is_jpeg ? jpeg_of(descriptor, buffer) : picture_of(descriptor, buffer);
  if (picture) {
    filled.frame = buffer.memory->seal(*picture, /*keepable=*/can_spare_one());
  } else {
    filled.fault = is_jpeg ? Drop::kCorrupt : Drop::kShort;
  }
  return filled;
}

std::optional<Picture> BufferQueue::jpeg_of(const Descriptor& descriptor, const Buffer& buffer) const {
  const v4l2_plane& plane = descriptor.planes[0];
  const size_t end = std::min<size_t>(plane.bytesused, buffer.piece_bytes[0]);
  const size_t start = std::min<size_t>(plane.data_offset, end);
  const uint8_t* data = buffer.memory->pieces()[0].host.get() + start;
  const JpegSpan jpeg = find_jpeg(data, std::min(end - start, negotiated_.mode.jpeg_bytes));
  if (jpeg.length == 0) return std::nullopt;
  return jpeg_picture(data + jpeg.start, jpeg.length, negotiated_.mode.layout.size);
}

std::optional<Picture> BufferQueue::picture_of(const Descriptor& descriptor, const Buffer& buffer) const {
  const ImageLayout& layout = negotiated_.buffer;
  const std::vector<HostBuffer>& pieces = buffer.memory->pieces();
  ConstImage host{layout.format, layout.size, {}, {}};
  ConstImage device = host;
  for (int p = 0; p < info_of(layout.format).plane_count; ++p) {
    const size_t piece = pieces.size() == 1 ? 0 : p;
    const HostBuffer& memory = pieces[piece];
    const size_t start = descriptor.planes[piece].data_offset + layout.offset[p];
    // The last row need not be padded.
    const size_t end = start + layout.stride[p] * (row_count(layout.format, p, layout.size.height) - 1) +
                       row_bytes(layout.format, p, layout.size.width);
    if (end > std::min<size_t>(descriptor.planes[piece].bytesused, buffer.piece_bytes[piece]))
      return std::nullopt;
    host.plane[p] = memory.host.get() + start;
    device.plane[p] = memory.device ? memory.device + start : nullptr;
    host.stride[p] = device.stride[p] = layout.stride[p];
  }
  Picture picture{host};
  if (device.plane[0]) picture.device = device;
  return picture;
}

}  // namespace fc
