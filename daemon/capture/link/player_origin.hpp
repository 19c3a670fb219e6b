// A URL, a pipeline or a video file, which GStreamer plays in a child process that publishes its frames.
#pragma once

#include "daemon/capture/link/child_process.hpp"
#include "daemon/capture/link/intake.hpp"

namespace fc {

class PlayerOrigin final : public Origin, private Sender {
 public:
  // The arguments must outlive this.
  PlayerOrigin(const CameraConfig& config, DropCounts& drops) : config_(config), drops_(drops) {}

  std::unique_ptr<Source> open(const Event& stop) override;
  void close(const std::string& code, const std::string& reason) override;

 private:
  Json job() const;
  void start_player();
  SourceDown hung_up() override;
  SourceDown misbehaved(const std::string& how) override;
  SourceDown said(const Json& message) override;
  bool is_player() const override { return true; }

  const CameraConfig& config_;
  DropCounts& drops_;
  std::optional<ChildProcess> player_;
  std::optional<Intake> intake_;  // last: the player takes the hang-up as its sign to end
};

}  // namespace fc
