// framecast-player: the daemon's child for one camera. It reads its job from the link that it inherits, and
// publishes what GStreamer makes of that. It ends after any trouble, and when the daemon hangs up.
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "player.hpp"

namespace fc::gst {
namespace {

// CUDA's driver opens its devices without close-on-exec.
void close_inherited_descriptors() {
  std::vector<int> numbers;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd"))
    numbers.push_back(std::stoi(entry.path().filename()));
  for (const int number : numbers) {
    if (number > kPlayersLink) close(number);
  }
}

}  // namespace
}  // namespace fc::gst

int main() try {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  fc::gst::close_inherited_descriptors();
  const fc::Json job = fc::receive_message(fc::kPlayersLink).value().json;
  gst_init(nullptr, nullptr);
  fc::gst::Player(job).play();
  return 0;
} catch (const fc::gst::Trouble& trouble) {
  fc::gst::report(trouble);
  return 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "framecast-player: %s; only framecastd runs this program\n", error.what());
  return 1;
}
