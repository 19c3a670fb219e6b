#include "daemon/capture/v4l2/queue.hpp"

#include "daemon/prepare/jpeg_decoder.hpp"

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

BufferQueue::BufferQueue(const Device& device, const Negotiated& negotiated, const BufferLender& lender)
    : device_(device), negotiated_(negotiated), memory_(lender ? V4L2_MEMORY_USERPTR : V4L2_MEMORY_MMAP) {
  const uint32_t count = kCaptureBuffers * (negotiated.fields == FieldLayout::kAlternate ? 2 : 1);
  v4l2_requestbuffers request{count, device.buffer_type(), memory_};
  device.call(VIDIOC_REQBUFS, &request, lender ? "VIDIOC_REQBUFS for USERPTR" : "VIDIOC_REQBUFS");
  if (request.count < 2 || (lender && request.count > count)) {
    throw SourceDown("driver_error", device.path() + " granted " + std::to_string(request.count) +
                                         " buffers for " + std::to_string(count));
  }
  for (uint32_t index = 0; index < request.count; ++index) {
    buffers_.push_back(lender ? std::vector<Plane>() : map_planes(index));
    for (size_t p = buffers_.back().size(); p < negotiated.format.plane_count; ++p) {
      const size_t bytes = round_up_to_page(negotiated.format.planes[p].bytes);
      buffers_.back().push_back({lender(bytes), bytes});
    }
  }
  stream_on();
}

void BufferQueue::stream_on() {
  for (uint32_t index = 0; index < buffers_.size(); ++index) requeue(index);
  uint32_t type = device_.buffer_type();
  device_.call(VIDIOC_STREAMON, &type, "VIDIOC_STREAMON");
}

void BufferQueue::restart() {
  uint32_t type = device_.buffer_type();
  device_.call(VIDIOC_STREAMOFF, &type, "VIDIOC_STREAMOFF");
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

std::vector<BufferQueue::Plane> BufferQueue::map_planes(uint32_t index) const {
  Descriptor descriptor(*this, index);
  if (const int error = descriptor.pass(device_, VIDIOC_QUERYBUF)) device_.fail("VIDIOC_QUERYBUF", error);
  std::vector<Plane> planes;
  for (size_t p = 0; p < negotiated_.format.plane_count; ++p) {
    const v4l2_plane& plane = descriptor.planes[p];
    const auto mapping = std::make_shared<Mapping>(device_.node().map(plane.length, plane.m.mem_offset));
    planes.push_back({{{mapping, mapping->data()}}, plane.length});
  }
  return planes;
}

void BufferQueue::requeue(uint32_t index) {
  Descriptor descriptor(*this, index);
  for (size_t p = 0; memory_ == V4L2_MEMORY_USERPTR && p < buffers_[index].size(); ++p) {
    descriptor.planes[p].m.userptr = reinterpret_cast<uintptr_t>(buffers_[index][p].memory.host.get());
    descriptor.planes[p].length = buffers_[index][p].bytes;
  }
  if (const int error = descriptor.pass(device_, VIDIOC_QBUF)) device_.fail("VIDIOC_QBUF", error);
}

std::optional<BufferQueue::Filled> BufferQueue::dequeue() {
  Descriptor descriptor(*this, 0);
  const int error = descriptor.pass(device_, VIDIOC_DQBUF);
  if (error == EAGAIN) return std::nullopt;
  const v4l2_buffer& buffer = descriptor.buffer;
  if (error != 0 || buffer.index >= buffers_.size())
    device_.fail("VIDIOC_DQBUF", error != 0 ? error : ERANGE);
  // Unsigned, since a broken clock may give anything.
  const uint64_t stamp = static_cast<uint64_t>(buffer.timestamp.tv_sec) * kSecond +
                         static_cast<uint64_t>(buffer.timestamp.tv_usec) * 1000;
  Filled filled{
      buffer.index, buffer.sequence, buffer.flags, buffer.field, static_cast<int64_t>(stamp), {}, {}};
  if (buffer.flags & V4L2_BUF_FLAG_ERROR) {
    filled.fault = Drop::kDamaged;
  } else if (negotiated_.mode.jpeg_bytes != 0) {
    describe_jpeg(descriptor.planes[0], filled);
  } else {
    describe_picture(descriptor, filled);
  }
  return filled;
}

void BufferQueue::describe_jpeg(const v4l2_plane& plane, Filled& filled) const {
  const Plane& memory = buffers_[filled.index][0];
  const size_t end = std::min<size_t>(plane.bytesused, memory.bytes);
  const size_t start = std::min<size_t>(plane.data_offset, end);
  filled.jpeg = memory.memory.host.get() + start;
  filled.jpeg_size = jpeg_length(filled.jpeg, std::min(end - start, negotiated_.mode.jpeg_bytes));
  if (filled.jpeg_size == 0) filled.fault = Drop::kCorrupt;
}

void BufferQueue::describe_picture(const Descriptor& descriptor, Filled& filled) const {
  const ImageLayout& layout = negotiated_.buffer;
  const std::vector<Plane>& planes = buffers_[filled.index];
  ConstImage host{layout.format, layout.size, {}, {}};
  ConstImage device = host;
  for (int p = 0; p < info_of(layout.format).plane_count; ++p) {
    const size_t piece = planes.size() == 1 ? 0 : p;
    const HostBuffer& memory = planes[piece].memory;
    const size_t start = descriptor.planes[piece].data_offset + layout.offset[p];
    // The last row need not be padded.
    const size_t end = start + layout.stride[p] * (row_count(layout.format, p, layout.size.height) - 1) +
                       row_bytes(layout.format, p, layout.size.width);
    if (end > std::min<size_t>(descriptor.planes[piece].bytesused, planes[piece].bytes)) {
      filled.fault = Drop::kShort;
      return;
    }
    host.plane[p] = memory.host.get() + start;
    device.plane[p] = memory.device ? memory.device + start : nullptr;
    host.stride[p] = device.stride[p] = layout.stride[p];
  }
  filled.picture = {host, device.plane[0] ? std::optional(device) : std::nullopt,
                    negotiated_.mode.colour.colour};
}

}  // namespace fc
