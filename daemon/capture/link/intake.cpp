#include "daemon/capture/link/intake.hpp"

#include "core/pulse.hpp"

namespace fc {

Intake::News Intake::await(const Event& stop, int64_t deadline_ns) {
  for (;;) {
    pollfd fds[] = {{stop.fd(), POLLIN, 0}, {link_->get(), POLLIN, 0}};
    Pulse::beat(deadline_ns);
    const bool woken = poll_until(fds, std::size(fds), deadline_ns);
    Pulse::beat();
    if (!woken) return News::kSilence;
    if (fds[0].revents != 0) return News::kStop;
    if (const std::optional<News> news = read(deadline_ns)) return *news;
  }
}

std::optional<Intake::News> Intake::read(int64_t& deadline_ns) {
  try {
    const std::optional<LinkMessage> message = receive_message(link_->get());
    if (!message) return std::nullopt;
    if (message->note) {
      note_ = *message->note;
      return News::kFrame;
    }
    if (sender_.is_player() && message->json.contains("pause_ns")) {
      deadline_ns += std::clamp<int64_t>(message->json["pause_ns"], 0, kNever - deadline_ns);
      return std::nullopt;
    }
    if (!message->json.contains("offer")) throw sender_.said(message->json);
    take_offer(message->json);
    return News::kOffer;
  } catch (const Refusal& refusal) {
    throw refusal.code() == FRAMECAST_ERROR_NO_DAEMON ? sender_.hung_up()
                                                      : sender_.misbehaved(refusal.what());
  } catch (const Json::exception& error) {
    throw sender_.misbehaved(printable(error.what()));
  }
}

void Intake::take_offer(const Json& message) {
  const auto keys = message.at("offer").get<std::map<std::string, std::string>>();
  try {
    offer_ = Offer{read_frame_description({keys.begin(), keys.end()})};
  } catch (const ConfigError& error) {
    const Refusal refusal(FRAMECAST_ERROR_INVALID, std::string("option ") + error.what());
    send_json(link_->get(), to_reply(refusal));
    throw sender_.misbehaved(refusal.what());
  }
  if (!sender_.is_player()) return;
  offer_->is_live = message.value("live", false);
  offer_->decoder = message.value("decoder", "");
}

// If the sender has gone, the next read finds out.
void Intake::accept(const Json& layout, const SharedMemory& buffers) {
  offer_.reset();
  send_json(link_->get(), layout, buffers.fd()->get());
}

void Intake::refuse(const Refusal& refusal) {
  if (offer_) send_json(link_->get(), to_reply(refusal));
  offer_.reset();
}

void Intake::give_back(const FrameNote& note) {
  const bool sent = send_note(link_->get(), note);
  if (!sent && !has_hung_up(link_->get()))
    throw sender_.misbehaved("it sends buffers that it has not taken back");
}

}  // namespace fc
