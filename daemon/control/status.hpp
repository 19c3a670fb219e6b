// The reply to `status`. docs/reference/commands.md lists its keys.
#pragma once

#include <map>

#include "daemon/camera/fleet.hpp"
#include "daemon/control/attach_request.hpp"

namespace fc {

struct Subscription {
  AttachRequest request;
  pid_t pid;
  std::shared_ptr<Camera> camera;
  // Both are empty until the worker has made room.
  OutputSet::Membership membership;
  std::string output_name;
  bool gone = false;  // it hung up before then
};
using Subscriptions = std::map<uint64_t, Subscription>;  // by connection

Json make_status(const Context& context, const Cameras& cameras, const Subscriptions& subscriptions);

}  // namespace fc
