// A picture with an owner, which is what each stage hands to the next.
#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "daemon/frame/mode.hpp"
#include "daemon/memory/plan.hpp"

namespace fc {

// Where the bytes of a frame are. A JPEG is one plane of one row, whose stride is the JPEG's length.
struct Picture {
  ConstImage host;
  std::optional<ConstImage> device;  // the same bytes, if the GPU can read them where they are
};

// A picture that lies at the start of `memory`.
Picture picture_in(const HostBuffer& memory, const ImageLayout& layout);
Picture jpeg_picture(const uint8_t* data, size_t length, Size size);
inline size_t jpeg_length_of(const Picture& jpeg) { return jpeg.host.stride[0]; }

class PictureBuffer;

// A counted handle to a buffer. A copy shares the pixels and allocates nothing. The last handle only marks
// the buffer as free, on whichever thread drops it, and the buffer's maker decides what happens next.
class Frame {
 public:
  Frame() = default;
  Frame(const Frame& other) : Frame(other.buffer_) {}
  Frame(Frame&& other) noexcept = default;
  Frame& operator=(Frame other) noexcept {
    buffer_.swap(other.buffer_);
    return *this;
  }
  ~Frame();

  explicit operator bool() const { return buffer_ != nullptr; }
  const Picture& picture() const;
  // The memory that the picture lies in; empty if that belongs to someone else.
  const std::vector<HostBuffer>& pieces() const;
  // Whether any thread may hold it, for any time. Any other frame belongs to the camera's thread, which drops
  // it before it asks the source for the next.
  bool keepable() const;
  // Whether the CPU would read it uncached, which takes longer than any conversion.
  bool uncached() const;

 private:
  friend class PictureBuffer;
  explicit Frame(std::shared_ptr<PictureBuffer> buffer);

  std::shared_ptr<PictureBuffer> buffer_;
};

// The memory of one frame at a time. It lasts until its maker and the last frame have both let go of it.
class PictureBuffer : public std::enable_shared_from_this<PictureBuffer> {
 public:
  // `pieces` has one entry, or one for each plane. It is empty if the bytes belong to someone else.
  static std::shared_ptr<PictureBuffer> make(std::vector<HostBuffer> pieces = {});
  explicit PictureBuffer(std::vector<HostBuffer> pieces) : pieces_(std::move(pieces)) {}

  const std::vector<HostBuffer>& pieces() const { return pieces_; }
  // Whether no frame refers to it, so that it may be filled again.
  bool is_free() const { return holders_.load(std::memory_order_acquire) == 0; }
  // Makes a frame of what it now holds. It must be free.
  Frame seal(const Picture& picture, bool keepable);

 private:
  friend class Frame;

  const std::vector<HostBuffer> pieces_;
  Picture picture_{};
  bool keepable_ = false;
  std::atomic<int> holders_{0};
};

// When a frame was captured. The fields are those of framecast_frame_info.
struct Stamp {
  int64_t timestamp_ns = 0, dequeued_ns = 0, driver_timestamp_ns = 0;
  uint64_t driver_sequence = 0;
  uint8_t timestamp_source = 0;
  std::optional<Rate> fps;  // at which frames come now, if that is known
};

// A frame as its source stores it.
struct Captured {
  Frame frame;         // with alternate fields, the earlier one
  Frame second_field;  // empty unless the fields alternate
  Stamp stamp;
};

}  // namespace fc
