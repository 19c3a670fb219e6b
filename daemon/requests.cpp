#include "daemon/requests.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "core/text.hpp"

namespace fc {
namespace {

Reply welcome(const Output& output, const RingMember& member, const std::string& topic) {
  Reply reply{{{"protocol", kProtocolVersion},
               {"version", FRAMECAST_VERSION},
               {"topic", topic},
               {"epoch", output.ring().epoch()},
               {"buffers", Json::array()}},
              {output.ring().header_fd(), member.memory.fd()}};
  for (const auto& [slot, buffer] : output.ring().buffers(kBuffersAtAttach)) {
    reply.body["buffers"].push_back({{"slot", slot}, {"id", buffer->id}});
    reply.fds.push_back(buffer->memory.fd());
  }
  return reply;
}

// The reply for the exception being handled.
Reply refusal_to_attach(Poison& poison) {
  try {
    throw;
  } catch (const OverBudget& error) {
    return {to_reply(Refusal(FRAMECAST_ERROR_LIMIT, error.what())), {}};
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
  if (op == "state") return Reply{find_stream(request.at("stream")).camera->health().state(), {}};
  if (op == "buffer") return buffer(peer, request);
  if (op != "attach") {
    throw Refusal(FRAMECAST_ERROR_INVALID,
                  "unknown op " + quote(op) + "; there are attach, buffer, state and status");
  }
  attach(peer, parse_attach(request));
  return std::nullopt;
}

Requests::Stream Requests::find_stream(const std::string& name) const {
  std::vector<std::string> known;
  for (const auto& camera : cameras_) {
    const CameraConfig& config = camera->config();
    if (name == config.name) return {camera.get(), "", OutputSpec()};
    for (const OutputConfig& output : config.outputs) {
      known.push_back(config.name + "/" + output.name);
      if (name == known.back()) return {camera.get(), output.name, output.spec};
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
  Stream stream = find_stream(request.stream);
  try {
    stream.spec = with_options(stream.spec, request.output);
  } catch (const ConfigError& error) {
    throw Refusal(FRAMECAST_ERROR_INVALID, std::string("option ") + error.what());
  }
  const auto& outputs = stream.camera->outputs();
  const auto found = std::find_if(outputs.begin(), outputs.end(),
                                  [&](const auto& output) { return output->spec() == stream.spec; });
  if (found == outputs.end())
    throw Refusal(FRAMECAST_ERROR_NO_STREAM, "no output of this camera has that format");
  const std::vector<std::string>& names = (*found)->names();
  if (std::count(names.begin(), names.end(), stream.output) == 0) stream.output = names.front();

  const ReaderTerms terms = request.terms;
  subscriptions_[peer.id] = {std::move(request), peer.pid, stream.output, nullptr, nullptr};
  worker_.post([this, id = peer.id, output = *found, terms,
                topic = frame_topic(stream.camera->config().name, stream.output)] {
    std::shared_ptr<const RingMember> member;
    Reply reply;
    try {
      member = output->join(terms);
      reply = welcome(*output, *member, topic);
    } catch (const std::exception&) {
      reply = refusal_to_attach(context_.poison);
    }
    return [=] { finish_attach(id, output, member, reply); };
  });
}

void Requests::finish_attach(uint64_t peer, const std::shared_ptr<Output>& output,
                             const std::shared_ptr<const RingMember>& member, Reply reply) {
  Subscription& subscription = subscriptions_.at(peer);
  if (!member) {
    subscriptions_.erase(peer);
  } else if (subscription.gone) {
    subscriptions_.erase(peer);
    leave(output, member);
  } else {
    subscription.output = output;
    subscription.member = member;
    spdlog::debug("{} ({}) attached to {}", quote(subscription.request.process), subscription.pid,
                  subscription.request.stream);
  }
  replier_(peer, std::move(reply));
}

Reply Requests::buffer(const Peer& peer, const Json& request) const {
  const auto found = subscriptions_.find(peer.id);
  if (found == subscriptions_.end())
    throw Refusal(FRAMECAST_ERROR_INVALID, "attach before asking for a buffer");
  const Json& id = request.at("id");
  const auto entry = id.is_number_unsigned() ? found->second.output->ring().find_buffer(id) : std::nullopt;
  if (!entry) throw Refusal(FRAMECAST_ERROR_NO_STREAM, "this stream has no such buffer");
  return {{{"slot", entry->slot}, {"id", id}}, {entry->buffer->memory.fd()}};
}

bool Requests::attached(uint64_t peer) const { return subscriptions_.count(peer) != 0; }

void Requests::hung_up(uint64_t peer) {
  const auto found = subscriptions_.find(peer);
  if (found == subscriptions_.end()) return;
  // One that the worker still has keeps its place, so that attaching and leaving cannot queue work without
  // end.
  found->second.gone = true;
  if (!found->second.member) return;
  leave(std::move(found->second.output), std::move(found->second.member));
  subscriptions_.erase(found);
}

void Requests::leave(std::shared_ptr<Output> output, std::shared_ptr<const RingMember> member) {
  worker_.post([output = std::move(output), member = std::move(member)] {
    output->leave(*member);
    return Worker::Completion();
  });
}

}  // namespace fc
