// V4L2 devices that do what vivid cannot. They are single-planar, and give a frame only when the test says
// so.
#pragma once

#include <linux/videodev2.h>

#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <thread>

#include "core/image.hpp"
#include "daemon/capture/v4l2/system.hpp"
#include "tests/daemon/gpu/guarded_memory.hpp"

namespace fc::test {

// One buffer. The picture has `luma` in its left half and black in its right.
struct Shot {
  uint8_t luma = 235;
  uint32_t flags = 0;
  double filled = 1;                 // bytesused, as a share of a picture
  std::optional<uint32_t> sequence;  // default: one more than the last
  std::optional<int64_t> stamp_ns;   // default: now, on CLOCK_MONOTONIC
  uint32_t field = V4L2_FIELD_NONE;
  std::string bytes;  // if not empty, these instead of the picture
};

struct FakeMode {
  uint32_t fourcc;
  Size size;
  std::vector<uint32_t> rates = {60};
  bool rates_are_span = false;  // then there are two: the fastest and the slowest
};

// Its value is in FakeState::controls.
struct FakeControl {
  std::string name;
  uint32_t type = V4L2_CTRL_TYPE_INTEGER;
  int32_t minimum = 0, maximum = 255, step = 1;
  std::map<uint32_t, std::string> menu;
  uint32_t governor = 0;  // as in uvcvideo: inactive and refused unless that control is 1
  bool locks = false;     // while streaming
  int error = 0;          // from every write
  bool write_only = false;
  int query_error = 0;
};

// What becomes of a frame that is meant for some buffer.
enum class Fate { kArrives, kIsLost, kIsDamaged };

struct FakeState {
  std::string driver = "fake", card = "Fake camera", bus_info = "fake:0";
  uint32_t abilities = V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_STREAMING;
  std::vector<FakeMode> modes = {{V4L2_PIX_FMT_UYVY, {64, 48}}};
  std::optional<FakeMode> always_grants;
  v4l2_fract interval = {1, 60};  // 0/0 stays so
  uint32_t spare_bytes = 0;       // in each buffer, after the picture
  bool has_userptr = true, has_events = true;
  std::optional<int> node_index = 0;
  uint32_t only_fourcc = 0;     // if it is set, S_FMT refuses any other
  uint32_t claimed_stride = 0;  // if it is set, the driver says this whatever the rows have

  // Both are given the CPU's address of the buffer in question. The first sees QBUF, STREAMON and DQBUF, and
  // returns 0 or the errno.
  std::function<int(unsigned long request, const uint8_t* buffer)> refusal;
  std::function<Fate(const uint8_t* buffer)> fate;
  // If it is set, the driver's own buffers are uncached, and this counts the pages that the CPU reads of
  // them.
  std::atomic<size_t>* uncached_reads = nullptr;

  std::optional<uint32_t> field;  // the only layout that it grants; default: any, and none unless asked
  v4l2_fract pixel_aspect = {0, 0};

  // A grabber has two inputs, and its standard sets its size.
  v4l2_std_id standard = 0, detected = V4L2_STD_ALL;
  uint32_t input = 0, watched_input = 0;

  std::optional<Size> hdmi;  // the signal, if this is an HDMI receiver
  int hdmi_error = 0;        // from QUERY_DV_TIMINGS
  bool event_pending = false;
  std::optional<std::string> edid;  // if the receiver takes one. While it is empty, there is no signal

  std::map<uint32_t, int32_t> controls;
  std::map<uint32_t, FakeControl> listed;
  std::map<uint32_t, int32_t> sensor;   // the writes that have reached the hardware; a new stream clears them
  std::map<unsigned long, int> errors;  // by request; 0 stands for open()
  unsigned long blocked = 0;            // this request does not return
  bool unplugged = false;

  // What the daemon has done.
  int opens = 0, open_now = 0, stream_ons = 0, waiting_in_call = 0, edid_loads = 0, userptr_requests = 0;
  bool streaming = false;
  v4l2_pix_format format{64,  48,       V4L2_PIX_FMT_UYVY,        V4L2_FIELD_NONE,
                         128, 128 * 48, V4L2_COLORSPACE_SMPTE170M};
};

class FakeCamera {
 public:
  // Both run under the camera's lock.
  template <class Change>
  void change(const Change& apply) {
    const std::lock_guard lock(mutex_);
    apply(state_);
    wake_.set();
  }
  FakeState state() const;

  // Waits until the device streams and has buffers for them all, then returns them together.
  void push(const std::vector<Shot>& shots = {Shot()});
  // The same without waiting. False if they are lost.
  bool try_push(const std::vector<Shot>& shots);
  // Waits until the daemon has taken all that was pushed, and has given all but `kept` buffers back.
  void wait_until_taken(size_t kept = 0) const;

 private:
  friend class FakeNode;
  friend class FakeVideo;
  int ioctl(unsigned long request, void* argument);
  int describe(unsigned long request, void* argument);
  int control(unsigned long request, void* argument);
  int grabber(unsigned long request, void* argument);
  int stream(unsigned long request, void* argument);
  int receiver(unsigned long request, void* argument);
  int set_format(v4l2_pix_format& pix);
  uint8_t* address_of(const v4l2_buffer& buffer) const;
  int refusal_of(unsigned long request, const v4l2_buffer& buffer) const;
  void fill(const Shot& shot);
  void stream_off();

  mutable std::mutex mutex_;
  FakeState state_;
  Event wake_;
  std::vector<std::shared_ptr<GuardedMemory>> own_buffers_;
  size_t buffer_count_ = 0;
  std::deque<v4l2_buffer> queued_, done_;
  uint32_t next_sequence_ = 0;
};

// Gives a camera a frame every few milliseconds, each with another luma than the one before.
class FramePump {
 public:
  explicit FramePump(std::shared_ptr<FakeCamera> camera, Shot shot = {});
  FramePump(const FramePump&) = delete;
  FramePump& operator=(const FramePump&) = delete;
  ~FramePump();

  // Of the frame with this sequence number.
  static uint8_t luma_of(uint64_t sequence) { return 40 + sequence * 7 % 190; }

 private:
  Event stop_;
  std::thread thread_;
};

class FakeVideo final : public VideoSystem {
 public:
  // A new camera at /dev/videoN, or `camera` there; its earlier node goes.
  std::shared_ptr<FakeCamera> plug(int number, std::shared_ptr<FakeCamera> camera = nullptr);
  void unplug(const std::shared_ptr<FakeCamera>& camera);
  void link(const std::string& path, int number);

  std::string resolve(const std::string& path) override;
  std::unique_ptr<VideoNode> open(const std::string& path) override;
  std::vector<std::string> nodes() override;
  std::vector<std::string> links() override;
  std::optional<int64_t> tegra_clock_offset_ns() override { return clock_offset_ns; }
  std::optional<int> tegra_chip() override { return chip; }
  int64_t start_patience_ns() override { return patience_ns; }

  std::optional<int64_t> clock_offset_ns;
  std::optional<int> chip;
  int64_t patience_ns = VideoSystem::start_patience_ns();

 private:
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<FakeCamera>> cameras_;
  std::map<std::string, std::string> links_;
};

}  // namespace fc::test
