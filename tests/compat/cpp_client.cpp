// Does what c_client.c does, through framecast.hpp. It too uses only what the first release had.
#include <cinttypes>
#include <cstdio>
#include <framecast/framecast.hpp>

namespace {

constexpr std::chrono::seconds kPatience{30};
constexpr std::chrono::milliseconds kTolerance{5};

void print_frame(const framecast::Frame& frame) {
  std::printf(R"({"format": "%s", "width": %d, "height": %d, )", frame.info().format, frame.width(),
              frame.height());
  std::printf("\"timestamp_ns\": %" PRId64 ", ", frame.timestamp_ns());
  std::printf("\"driver_sequence\": %" PRIu64 ", ", frame.driver_sequence());
  std::printf(R"("pixels": ")");
  for (int y = 0; y < frame.height(); ++y) {
    const uint8_t* row = frame.data() + y * frame.stride();
    for (size_t x = 0; x < frame.info().planes[0].row_bytes; ++x) std::printf("%02x", row[x]);
  }
  std::puts("\"}");
}

void print_frame_and_state(const std::string& stream) {
  framecast::Subscriber subscriber(stream);
  print_frame(subscriber.next(kPatience).value().copy());
  std::printf("\"%s\"\n", subscriber.state().name.c_str());
}

void print_whole_set(const std::vector<std::string>& streams) {
  framecast::Group group(streams, kTolerance);
  framecast::FrameSet set(2);
  while (!set[0] || !set[1]) set = group.next(kPatience).value();
  for (const auto& frame : set) print_frame(frame.value());
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) throw std::invalid_argument("give two streams");
  print_frame_and_state(argv[1]);
  print_whole_set({argv[1], argv[2]});
  std::puts(framecast::status().c_str());
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "cpp_client: %s\n", error.what());
  return 1;
}
