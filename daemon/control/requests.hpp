// The answers to control requests, and the subscriptions that they make.
#pragma once

#include "daemon/control/live_control.hpp"
#include "daemon/control/status.hpp"

namespace fc {

// Belongs to the main thread. Whatever allocates or frees a buffer goes to its camera's queue on the worker.
class Requests final : public ControlHandler {
 public:
  Requests(const Context& context, const Fleet& fleet, Worker& worker, LiveControl& live_control,
           Replier replier)
      : context_(context),
        cameras_(fleet.cameras()),
        worker_(worker),
        live_control_(live_control),
        replier_(std::move(replier)) {}

  std::optional<Reply> request(const Peer& peer, const Json& request) override;
  bool attached(uint64_t peer) const override;
  void hung_up(uint64_t peer) override;
  // Has each camera free what it no longer needs, and start the lanes that it lacks.
  void sweep_cameras();
  // The connections whose output has been superseded.
  std::vector<uint64_t> stranded() const;

 private:
  struct Stream {
    std::shared_ptr<Camera> camera;
    std::string output;  // empty for a bare camera name
    OutputSpec spec;
    Residence residence;
  };

  struct Welcomed {
    OutputSet::Membership membership;  // empty if it was refused
    std::string name;
    Reply reply;
  };

  Stream find_stream(const std::string& name, const TextOptions& options, const std::string& gpu) const;
  void attach(const Peer& peer, AttachRequest request);
  void finish_attach(uint64_t peer, Welcomed welcomed);
  void leave(Subscription& subscription);
  Reply state(const Json& request) const;
  Reply buffer(const Peer& peer, const Json& request) const;

  const Context context_;
  const Cameras& cameras_;
  Worker& worker_;
  LiveControl& live_control_;
  const Replier replier_;
  Subscriptions subscriptions_;
};

}  // namespace fc
