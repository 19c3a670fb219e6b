// One subscription, to framecast or to a peer that speaks ZeroMQ. It reads the clock as soon as it has a
// frame, and only then looks at the picture.
#include <dlfcn.h>
#include <fcntl.h>

#include <framecast/framecast.hpp>

#include "bench/e2e/programs/outlet.hpp"

namespace fc::e2e {
namespace {

// How long a wait may hide the request to stop.
constexpr std::chrono::milliseconds kPatience(250);

// Calls the CUDA driver, which libframecast has loaded by now, so that this program needs no toolkit.
template <class... Values>
void call_driver(const char* name, Values... values) {
  static void* const driver = ::dlopen("libcuda.so.1", RTLD_NOW);
  void* function = driver ? ::dlsym(driver, name) : nullptr;
  if (!function) throw std::runtime_error(std::string("cannot load ") + name + " from libcuda.so.1");
  const int result = reinterpret_cast<int (*)(Values...)>(function)(values...);
  if (result != 0) throw std::runtime_error(std::string(name) + " gave CUDA error " + std::to_string(result));
}

Verdict check_on_device(const Probes& probes, const framecast::Frame& frame) {
  int device = 0;
  void* context = nullptr;
  call_driver("cuDeviceGet", &device, frame.device());
  call_driver("cuDevicePrimaryCtxRetain", &context, device);
  call_driver("cuCtxSetCurrent", context);
  return probes.check(static_cast<int64_t>(frame.driver_sequence()), [&](size_t offset) {
    Probes::Pixel pixel{};
    call_driver("cuMemcpyDtoH_v2", pixel.data(), frame.device_data() + offset, pixel.size());
    return pixel;
  });
}

Verdict check_jpeg(const framecast::Frame& frame) {
  const std::string_view bytes(reinterpret_cast<const char*>(frame.data()), frame.size());
  const bool is_whole = bytes.substr(0, 2) == "\xFF\xD8" && bytes.substr(bytes.size() - 2) == "\xFF\xD9";
  return is_whole ? Verdict::kRight : Verdict::kWrong;
}

void follow_framecast(const Arguments& arguments, const Probes& probes, Recorder& recorder) {
  const bool cuda = arguments.flag("cuda");
  const std::string& wish = arguments.text("wish");
  const Size size =
      wish == "small" ? Size{arguments.size().width / 4, arguments.size().height / 4} : arguments.size();
  const size_t bytes = make_layout(PixelFormat::kRgba, size).bytes;
  framecast::Options options{{"dir", arguments.text("dir")}, {"wait", "120"}};
  if (wish == "small") options.set("size", to_string(size));
  if (wish == "raw") options.set("format", "raw");
  if (arguments.flag("ordered")) options.set("mode", "ordered");
  if (cuda) options.set("device", "cuda");
  if (arguments.flag("spin")) options.set("spin", "true");
  framecast::Subscriber subscriber("cam" + arguments.text("camera"), options);
  while (!stopping()) {
    const std::optional<framecast::Frame> frame = subscriber.next(kPatience);
    const int64_t received = now_ns();
    if (!frame) continue;
    const Stamp stamp{static_cast<int64_t>(frame->driver_sequence()), frame->timestamp_ns(),
                      frame->dequeued_ns(), frame->published_ns()};
    Verdict verdict = Verdict::kUnchecked;
    if (wish == "raw") {
      verdict = check_jpeg(*frame);
    } else if (frame->size() < bytes) {
      verdict = Verdict::kWrong;
    } else if (!cuda) {
      verdict = probes.check(stamp.sequence, frame->data());
    } else if (recorder.warming_up()) {
      // Later, these downloads would compete with the cameras for the GPU.
      verdict = check_on_device(probes, *frame);
    }
    recorder.add(stamp, received, verdict, static_cast<int64_t>(frame->skipped()));
  }
}

class Message {
 public:
  Message() { zmq_msg_init(&message_); }
  Message(const Message&) = delete;
  Message& operator=(const Message&) = delete;
  ~Message() { zmq_msg_close(&message_); }

  // False if nothing came in time.
  bool receive(const ZmqSocket& socket, size_t bytes) {
    if (zmq_msg_recv(&message_, socket.get(), 0) < 0) {
      if (errno == EAGAIN || errno == EINTR) return false;
      throw_errno("zmq_msg_recv");
    }
    if (zmq_msg_size(&message_) != bytes) throw std::runtime_error("a message of the wrong size came");
    return true;
  }
  const uint8_t* data() { return static_cast<const uint8_t*>(zmq_msg_data(&message_)); }

 private:
  zmq_msg_t message_{};
};

void follow_peer(const Arguments& arguments, const Probes& probes, Recorder& recorder, bool whole_frames) {
  const std::string address = arguments.address(arguments.number("camera"));
  const size_t bytes = arguments.output().bytes;
  const int64_t slot_life_ns = kPeerSlots * arguments.rate().period_ns();
  const ZmqContext context;
  ZmqSocket socket(context, ZMQ_SUB);
  socket.set(ZMQ_RCVHWM, kQueuedFrames);
  socket.set(ZMQ_RCVTIMEO, static_cast<int>(kPatience.count()));
  socket.set_bytes(ZMQ_SUBSCRIBE, "");
  if (zmq_connect(socket.get(), ("ipc://" + address).c_str()) != 0) throw_errno("zmq_connect");
  Mapping ring;
  while (!stopping()) {
    Message header, pixels;
    if (!header.receive(socket, sizeof(Stamp))) continue;
    const bool complete = !whole_frames || pixels.receive(socket, bytes);
    if (!complete) continue;
    const int64_t received = now_ns();
    Stamp stamp{};
    std::memcpy(&stamp, header.data(), sizeof stamp);
    if (whole_frames) {
      recorder.add(stamp, received, probes.check(stamp.sequence, pixels.data()));
      continue;
    }
    if (!ring.data()) {
      const UniqueFd file = UniqueFd::checked(::open((address + ".ring").c_str(), O_RDONLY), "open the ring");
      ring = Mapping(kPeerSlots * bytes, PROT_READ, MAP_SHARED, file.get());
    }
    const Verdict verdict = probes.check(stamp.sequence, ring.data() + stamp.sequence % kPeerSlots * bytes);
    // With no lease, a reader that is late may have seen a later picture.
    recorder.add(stamp, received, now_ns() < stamp.due_ns + slot_life_ns ? verdict : Verdict::kUnchecked);
  }
}

}  // namespace
}  // namespace fc::e2e

int main(int argc, char** argv) {
  using namespace fc::e2e;
  return run_program(argc, argv, [](const Arguments& arguments) {
    const Probes probes(arguments);
    Recorder recorder(arguments, arguments.number("index"));
    const std::string& design = arguments.text("design");
    if (design == "framecast") {
      follow_framecast(arguments, probes, recorder);
    } else {
      follow_peer(arguments, probes, recorder, design == "zeromq");
    }
    recorder.save();
  });
}
