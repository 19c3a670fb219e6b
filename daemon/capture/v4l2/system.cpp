#include "daemon/capture/v4l2/system.hpp"

#include <fcntl.h>
#include <libv4l2.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <fstream>

namespace fc {
namespace {

template <class Number>
std::optional<Number> number_in(const std::string& path) {
  Number number = 0;
  std::ifstream file(path);
  return file >> number ? std::optional(number) : std::nullopt;
}

// How far ARM's system counter, by which Tegra stamps its frames, is ahead of CLOCK_MONOTONIC_RAW.
std::optional<int64_t> system_counter_offset_ns() {
#ifdef __aarch64__
  uint64_t ticks = 0, ticks_a_second = 0;
  asm volatile("mrs %0, cntfrq_el0" : "=r"(ticks_a_second));
  // The thread may lose its CPU between two readings, so the closest of a few pairs counts.
  constexpr int kReadings = 5;
  std::optional<int64_t> offset_ns;
  for (int reading = 0; reading < kReadings && ticks_a_second != 0; ++reading) {
    asm volatile("isb; mrs %0, cntvct_el0" : "=r"(ticks)::"memory");
    const int64_t raw_ns = now_ns(CLOCK_MONOTONIC_RAW);
    const auto counter_ns = static_cast<int64_t>(__int128{ticks} * kSecond / ticks_a_second);
    offset_ns = std::max(offset_ns.value_or(INT64_MIN), counter_ns - raw_ns);
  }
  return offset_ns;
#else
  return std::nullopt;
#endif
}

// The descriptor is deliberately not registered with libv4l2, which then passes each call straight on.
// v4l2_open() would convert formats on the CPU and refuse USERPTR. Even v4l2_fd_open() with conversion off
// loads plugins that refuse multi-planar calls or take a Jetson's camera over, stops at 16 devices, and races
// with other threads' closes.
class LinuxVideoNode final : public VideoNode {
 public:
  explicit LinuxVideoNode(const std::string& path)
      : fd_(UniqueFd::checked(::open(path.c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC | O_NOCTTY), "open")) {}

  int ioctl(unsigned long request, void* argument) override {
    while (v4l2_ioctl(fd_.get(), request, argument) != 0) {
      if (errno != EINTR) return errno;
    }
    return 0;
  }

  std::shared_ptr<uint8_t> map(size_t bytes, int64_t offset) override {
    const auto mapping =
        std::make_shared<Mapping>(bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd_.get(), offset);
    return {mapping, mapping->data()};
  }

  // By the device's numbers, since a container may have given the node another name.
  std::optional<int> index() const override {
    struct stat status {};
    if (::fstat(fd_.get(), &status) != 0) return std::nullopt;
    return number_in<int>("/sys/dev/char/" + std::to_string(major(status.st_rdev)) + ":" +
                          std::to_string(minor(status.st_rdev)) + "/index");
  }

  std::optional<int> wait(const Event& stop, int64_t deadline_ns) override {
    pollfd fds[] = {{stop.fd(), POLLIN, 0}, {fd_.get(), POLLIN | POLLPRI, 0}};
    poll_until(fds, std::size(fds), deadline_ns);
    return fds[0].revents != 0 ? std::nullopt : std::optional<int>(fds[1].revents);
  }

 private:
  UniqueFd fd_;
};

class LinuxVideo final : public VideoSystem {
 public:
  std::string resolve(const std::string& path) override { return std::filesystem::canonical(path); }

  std::unique_ptr<VideoNode> open(const std::string& path) override {
    return std::make_unique<LinuxVideoNode>(path);
  }

  std::vector<std::string> nodes() override {
    std::vector<std::string> paths;
    for (const auto& entry : std::filesystem::directory_iterator("/dev")) {
      const std::string name = entry.path().filename();
      const bool numbered = name.size() > 5 && name.find_first_not_of("0123456789", 5) == std::string::npos;
      if (numbered && name.compare(0, 5, "video") == 0) paths.push_back(entry.path());
    }
    std::sort(paths.begin(), paths.end(), [](const std::string& a, const std::string& b) {
      return a.size() != b.size() ? a.size() < b.size() : a < b;
    });
    return paths;
  }

  // by-path first: cameras of one model often share a serial number, and so fight over one name in by-id.
  std::vector<std::string> links() override {
    std::vector<std::string> paths;
    for (const char* folder : {"/dev/v4l/by-path", "/dev/v4l/by-id"}) {
      const auto known = static_cast<ptrdiff_t>(paths.size());
      std::error_code absent;
      for (const auto& entry : std::filesystem::directory_iterator(folder, absent))
        paths.push_back(entry.path());
      std::sort(paths.begin() + known, paths.end());
    }
    return paths;
  }

  std::optional<int64_t> tegra_clock_offset_ns() override {
    const auto stated = number_in<int64_t>("/sys/devices/system/clocksource/clocksource0/offset_ns");
    return stated ? stated : system_counter_offset_ns();  // JetPack 6 has no such file
  }

  std::optional<int> tegra_chip() override {
    std::ifstream file("/proc/device-tree/compatible");
    for (std::string name; std::getline(file, name, '\0');) {
      constexpr std::string_view kPrefix = "nvidia,tegra";
      int chip = 0;
      if (name.rfind(kPrefix, 0) == 0)
        std::from_chars(name.data() + kPrefix.size(), name.data() + name.size(), chip);
      if (chip != 0) return chip;
    }
    return std::nullopt;
  }
};

}  // namespace

VideoSystem& linux_video() {
  static LinuxVideo system;
  return system;
}

}  // namespace fc
