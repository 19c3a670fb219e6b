// The input is an MCAP file. Each of its cameras is read to the end, as a replay does.
#include <sys/mman.h>
#include <unistd.h>

#include "config/config.hpp"
#include "config/values.hpp"
#include "recording/frame_reader.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace fc::fuzz {
namespace {

// Returns false at the end.
bool read_frame(recording::FrameReader& reader) try {
  const std::optional<recording::RecordedFrame> frame = reader.next(0, [] {});
  if (!frame) return false;
  require(frame->log_time_ns >= 0, "a time leaves room for sums");
  const std::string pixels(frame->bytes);  // so that bytes outside the chunk show
  read_frame_description({frame->description.begin(), frame->description.end()});
  return true;
} catch (const ConfigError& error) {
  require_printable(error.what());
  return true;
} catch (const recording::Damage& damage) {
  require_printable(damage.what());
  return true;
}

}  // namespace

void run(std::string_view input) {
  const UniqueFd fd = UniqueFd::checked(::memfd_create("recording", MFD_CLOEXEC), "memfd_create");
  require(::write(fd.get(), input.data(), input.size()) == static_cast<ssize_t>(input.size()),
          "the file is written");
  const recording::McapFile file{fd.get(), input.size()};
  try {
    const recording::Catalog catalog = recording::read_catalog(file, [] {});
    require(recording::start_of_replay_ns(file, catalog, [] {}) <= catalog.last_ns,
            "a recording does not end before it starts");
    for (const recording::RecordedCamera& camera : recording::cameras_in(catalog)) {
      require(config::parse_name(camera.name) == camera.name, "a camera has a proper name");
      for (recording::FrameReader reader(file, camera); read_frame(reader);) continue;
    }
  } catch (const recording::BadRecording& error) {
    require_printable(error.what());
  }
}

}  // namespace fc::fuzz
