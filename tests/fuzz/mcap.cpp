// The input is an MCAP file. Each of its cameras is read to the end, as a replay does.
#include <sys/mman.h>
#include <unistd.h>

#include "config/config.hpp"
#include "config/values.hpp"
#include "recording/frame_reader.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace fc::fuzz {
namespace {

void read_frames(recording::McapFile file, const recording::RecordedCamera& camera) {
  recording::FrameReader reader(file, camera);
  while (const std::optional<recording::RecordedFrame> frame = reader.next(0, [] {})) {
    require(frame->log_time_ns >= 0, "a time leaves room for sums");
    const std::string pixels(frame->bytes);  // so that bytes outside the chunk show
    try {
      read_frame_description({frame->description.begin(), frame->description.end()});
    } catch (const ConfigError& error) {
      require_printable(error.what());
    }
  }
}

}  // namespace

void run(std::string_view input) {
  const UniqueFd fd = UniqueFd::checked(::memfd_create("recording", MFD_CLOEXEC), "memfd_create");
  require(::write(fd.get(), input.data(), input.size()) == static_cast<ssize_t>(input.size()),
          "the file is written");
  const recording::McapFile file{fd.get(), input.size()};
  try {
    const recording::Catalog catalog = recording::read_catalog(file, [] {});
    require(catalog.first_ns <= catalog.last_ns, "a recording does not end before it starts");
    for (const recording::RecordedCamera& camera : recording::cameras_in(catalog)) {
      require(config::parse_name(camera.name) == camera.name, "a camera has a proper name");
      read_frames(file, camera);
    }
  } catch (const recording::BadRecording& error) {
    require_printable(error.what());
  }
}

}  // namespace fc::fuzz
