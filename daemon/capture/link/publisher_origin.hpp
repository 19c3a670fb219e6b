// A camera's place for one publisher.
#pragma once

#include <mutex>

#include "daemon/capture/link/intake.hpp"

namespace fc {

class PublisherOrigin final : public Origin, private Sender {
 public:
  // The arguments must outlive this.
  PublisherOrigin(const CameraConfig& config, DropCounts& drops) : config_(config), drops_(drops) {}

  // For the main thread. Returns the publisher's end of a new link, or throws Refusal if the place is taken.
  UniqueFd admit();

  std::unique_ptr<Source> open(const Event& stop) override;
  void close(const std::string& code, const std::string& reason) override;

 private:
  bool await_publisher(const Event& stop);
  SourceDown hung_up() override;
  SourceDown misbehaved(const std::string& how) override;
  SourceDown said(const Json& message) override;
  bool is_player() const override { return false; }

  const CameraConfig& config_;
  DropCounts& drops_;
  std::optional<Intake> intake_;
  bool absence_is_known_ = false;  // the camera's state says already that there is no publisher

  std::mutex mutex_;  // for these two
  SharedFd arrival_;  // until the camera's thread takes it
  std::weak_ptr<const UniqueFd> newest_;
  Event arrived_;
};

}  // namespace fc
