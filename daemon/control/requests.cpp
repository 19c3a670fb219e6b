#include "daemon/control/requests.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "core/text.hpp"

namespace fc {
namespace {

Worker::Queue outputs_queue(const Camera& camera) { return &camera.outputs(); }

Json describe_buffer(const RingWriter::SlotBuffer& entry) {
  return {{"slot", entry.slot}, {"id", entry.buffer->id}, {"size", entry.buffer->size}};
}

// A raw frame starts on the host and may be a JPEG, which no kernel writes. Its subscribers upload it.
Residence residence_for(const MemoryPlan& plan, const OutputSpec& spec, const std::string& gpu) {
  const bool shares = plan.gpu && plan.gpu->info().share_unit != 0 && plan.gpu->info().uuid == gpu;
  return shares && !is_raw(spec) ? Residence::kCard : Residence::kHost;
}

Reply welcome(const OutputSet::Membership& membership, const std::string& topic) {
  const Output& output = *membership.output;
  Reply reply{{{"protocol", kProtocolVersion},
               {"version", FRAMECAST_VERSION},
               {"topic", topic},
               {"epoch", output.ring().epoch()},
               {"device", output.device_name()},
               {"buffers", Json::array()}},
              {output.ring().header_fd(), membership.member->memory.fd()}};
  for (const RingWriter::SlotBuffer& entry : output.ring().buffers(kBuffersAtAttach)) {
    reply.body["buffers"].push_back(describe_buffer(entry));
    reply.fds.push_back(entry.buffer->fd);
  }
  reply.body["doorbell"] = membership.member->terms.doorbell;
  if (membership.member->doorbell) reply.fds.push_back(membership.member->doorbell);
  return reply;
}

// The reply for the exception being handled.
Reply refusal_to_attach(Poison& poison) {
  try {
    throw;
  } catch (const OverBudget& error) {
    return {to_reply(Refusal(FRAMECAST_ERROR_LIMIT, error.what())), {}};
  } catch (const ImpossibleOutput& error) {
    return {to_reply(Refusal(FRAMECAST_ERROR_INVALID, error.key + std::string(": ") + error.what())), {}};
  } catch (const GpuError& error) {
    if (error.sticky()) {
      spdlog::error("{}", error.what());
      poison.set();
    }
    return reply_for_exception();
  } catch (const std::exception&) {
    return reply_for_exception();
  }
}

}  // namespace

std::optional<Reply> Requests::request(const Peer& peer, const Json& request) {
  const std::string op = request.value("op", "");
  if (op == "status") return Reply{make_status(context_, cameras_, subscriptions_), {}};
  if (op == "state") return state(request);
  if (op == "buffer") return buffer(peer, request);
  if (LiveControl::handles(op)) return live_control_.request(peer.id, request);
  if (op != "attach") {
    throw Refusal(FRAMECAST_ERROR_INVALID,
                  "unknown op " + quote(op) +
                      "; there are attach, buffer, controls, reload, restart, set, state and status");
  }
  attach(peer, parse_attach(request));
  return std::nullopt;
}

Requests::Stream Requests::find_stream(const std::string& name, const TextOptions& options,
                                       const std::string& gpu) const {
  const auto stream = [&](const std::shared_ptr<Camera>& camera, const std::string& output,
                          const OutputSpec& spec) {
    try {
      const OutputSpec wanted = with_options(spec, options);
      return Stream{camera, output, wanted, residence_for(camera->plan(), wanted, gpu)};
    } catch (const ConfigError& error) {
      throw Refusal(FRAMECAST_ERROR_INVALID, std::string("option ") + error.what());
    }
  };
  std::vector<std::string> known;
  for (const auto& camera : cameras_) {
    const CameraConfig& config = camera->config();
    if (name == config.name) return stream(camera, "", OutputSpec());
    for (const OutputConfig& output : config.outputs) {
      known.push_back(config.name + "/" + output.name);
      if (name == known.back()) return stream(camera, output.name, output.spec);
    }
  }
  throw Refusal(FRAMECAST_ERROR_NO_STREAM,
                "there is no stream " + quote(name) + "; there are " + join(known));
}

void Requests::attach(const Peer& peer, AttachRequest request) {
  if (subscriptions_.count(peer.id) != 0) {
    throw Refusal(FRAMECAST_ERROR_INVALID, "this connection is already attached; open one for each stream");
  }
  if (subscriptions_.size() >= kMaxSubscriptions) {
    throw Refusal(FRAMECAST_ERROR_LIMIT, "the daemon has reached its limit of " +
                                             std::to_string(kMaxSubscriptions) + " subscriptions");
  }
  const Stream stream = find_stream(request.stream, request.output, request.gpu);
  worker_.post(outputs_queue(*stream.camera), [this, id = peer.id, stream, terms = request.terms] {
    // Shared, so that the main thread takes the only hold on the output, and can hand it back to be freed.
    const auto welcomed = std::make_shared<Welcomed>();
    try {
      welcomed->membership = stream.camera->join(stream.spec, stream.residence, terms);
      const std::vector<std::string>& names = welcomed->membership.output->names();
      welcomed->name =
          std::count(names.begin(), names.end(), stream.output) != 0 ? stream.output : names.front();
      welcomed->reply =
          welcome(welcomed->membership, frame_topic(stream.camera->config().name, welcomed->name));
    } catch (const std::exception&) {
      welcomed->reply = refusal_to_attach(context_.poison);
    }
    return [this, id, welcomed] { finish_attach(id, std::move(*welcomed)); };
  });
  subscriptions_[peer.id] = {std::move(request), peer.pid, stream.camera};
}

void Requests::finish_attach(uint64_t peer, Welcomed welcomed) {
  Subscription& subscription = subscriptions_.at(peer);
  subscription.membership = std::move(welcomed.membership);
  subscription.output_name = welcomed.name;
  if (subscription.membership.member && subscription.gone) leave(subscription);
  if (subscription.membership.member) {
    spdlog::debug("{} ({}) attached to {}", quote(subscription.request.process), subscription.pid,
                  subscription.request.stream);
  } else {
    subscriptions_.erase(peer);
  }
  replier_(peer, std::move(welcomed.reply));
}

Reply Requests::state(const Json& request) const {
  const Stream stream = find_stream(request.at("stream"), output_options(request), request.value("gpu", ""));
  const std::shared_ptr<Output> output = stream.camera->outputs().find(stream.spec, stream.residence);
  const std::string reason = output ? stream.camera->trouble_of(*output) : "";
  Json state = stream.camera->health().state();
  if (!reason.empty() && state.at("state") == "streaming") {
    state = {{"state", "offline"}, {"reason_code", "output_unavailable"}, {"reason", reason}};
  }
  if (stream.camera->stuck()) {
    state = {{"state", "offline"},
             {"reason_code", "stuck"},
             {"reason", "a call to its driver or to CUDA does not return"}};
  }
  return {state, {}};
}

Reply Requests::buffer(const Peer& peer, const Json& request) const {
  const auto found = subscriptions_.find(peer.id);
  if (found == subscriptions_.end())
    throw Refusal(FRAMECAST_ERROR_INVALID, "attach before asking for a buffer");
  const Json& id = request.at("id");
  const auto entry =
      id.is_number_unsigned() ? found->second.membership.output->ring().find_buffer(id) : std::nullopt;
  if (!entry) throw Refusal(FRAMECAST_ERROR_NO_STREAM, "this stream has no such buffer");
  return {describe_buffer(*entry), {entry->buffer->fd}};
}

bool Requests::attached(uint64_t peer) const { return subscriptions_.count(peer) != 0; }

void Requests::sweep_cameras() {
  for (const std::shared_ptr<Camera>& camera : cameras_) {
    if (worker_.waiting(outputs_queue(*camera)) != 0) continue;
    worker_.post(outputs_queue(*camera), [camera] {
      camera->sweep();
      return Worker::Completion();
    });
  }
}

std::vector<uint64_t> Requests::stranded() const {
  std::vector<uint64_t> peers;
  for (const auto& [peer, subscription] : subscriptions_) {
    if (subscription.membership.output && subscription.membership.output->superseded()) peers.push_back(peer);
  }
  return peers;
}

void Requests::hung_up(uint64_t peer) {
  const auto found = subscriptions_.find(peer);
  if (found == subscriptions_.end()) return;
  // One that the worker still has keeps its place, so that attaching and leaving cannot queue work without
  // end.
  found->second.gone = true;
  if (!found->second.membership.member) return;
  leave(found->second);
  subscriptions_.erase(found);
}

void Requests::leave(Subscription& subscription) {
  const Worker::Queue queue = outputs_queue(*subscription.camera);
  worker_.post(queue,
               [camera = subscription.camera, membership = std::move(subscription.membership)]() mutable {
                 camera->leave(std::move(membership));
                 return Worker::Completion();
               });
}

}  // namespace fc
