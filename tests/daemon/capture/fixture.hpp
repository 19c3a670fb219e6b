// A daemon on fake V4L2 devices.
#pragma once

#include <gmock/gmock.h>

#include "tests/daemon/capture/fake_video.hpp"
#include "tests/daemon/rig.hpp"

namespace fc::test {

using ::testing::HasSubstr;

// The red byte of a pixel.
inline int red_at(const framecast::Frame& frame, int x = 0, int y = 0) {
  return frame.data()[y * frame.stride() + 4 * x];
}

class FakeCapture : public ::testing::Test {
 protected:
  // One camera, `cam`. Unless `keys` say otherwise it never stalls, since a test gives frames at its own
  // pace.
  void start(const std::string& keys = "", const std::string& others = "") {
    const bool has_source =
        keys.find("device:") != std::string::npos || keys.find("bus_info:") != std::string::npos;
    rig.emplace("cameras:\n  cam: {<<: {stall_timeout: never}, " +
                    std::string(has_source ? "" : "device: /dev/video0, ") + keys + "}\n" + others,
                no_gpu, video);
  }

  // A subscriber whose ZeroMQ subscription has arrived, so that every later frame is converted.
  framecast::Subscriber watch(FakeCamera& device, const std::string& name = "cam") {
    framecast::Subscriber subscriber = rig->subscribe(name, {{"mode", "ordered"}, {"backlog", "16"}});
    wait_for(
        [&] {
          device.push();
          device.wait_until_taken();
          return subscriber.next(std::chrono::milliseconds(5)).has_value();
        },
        "a first frame");
    while (subscriber.next(std::chrono::seconds(0))) continue;
    return subscriber;
  }

  framecast::Frame shoot(framecast::Subscriber& subscriber, const Shot& shot = {}) {
    camera->push({shot});
    return next_frame(subscriber);
  }

  uint64_t dropped(const char* cause) const { return rig->camera("cam").at("dropped").at(cause); }
  std::string reason(const std::string& state, const std::string& code) const {
    return rig->wait_state("cam", state, code).at("reason");
  }

  FakeVideo video;
  const std::shared_ptr<FakeCamera> camera = video.plug(0);
  std::optional<Rig> rig;
};

}  // namespace fc::test
