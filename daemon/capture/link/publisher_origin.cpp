#include "daemon/capture/link/publisher_origin.hpp"

#include "core/pulse.hpp"
#include "daemon/capture/link/linked_source.hpp"

namespace fc {

UniqueFd PublisherOrigin::admit() {
  const std::lock_guard lock(mutex_);
  const SharedFd present = newest_.lock();
  if (present && !has_hung_up(present->get()))
    throw Refusal(FRAMECAST_ERROR_LIMIT, config_.name + " has a publisher already, and takes one at a time");
  LinkEnds link = make_link();
  arrival_ = std::make_shared<const UniqueFd>(std::move(link.daemons));
  newest_ = arrival_;
  arrived_.set();
  return std::move(link.publishers);
}

// Returns false if `stop` is set.
bool PublisherOrigin::await_publisher(const Event& stop) {
  pollfd fds[] = {{stop.fd(), POLLIN, 0}, {arrived_.fd(), POLLIN, 0}};
  Pulse::beat(kNever);
  const bool woken = poll_until(fds, std::size(fds), absence_is_known_ ? kNever : 0);
  Pulse::beat();
  if (!woken) throw hung_up();
  if (fds[0].revents != 0) return false;
  const std::lock_guard lock(mutex_);
  arrived_.clear();
  intake_.emplace(std::move(arrival_), static_cast<Sender&>(*this));
  return true;
}

std::unique_ptr<Source> PublisherOrigin::open(const Event& stop) {
  constexpr int kPatienceSeconds = 5;
  if (!intake_ && !await_publisher(stop)) return nullptr;
  if (!intake_->offer()) {
    const Intake::News news = intake_->await(stop, now_ns() + kPatienceSeconds * kSecond);
    if (news == Intake::News::kStop) return nullptr;
    if (news != Intake::News::kOffer) throw misbehaved("it did not begin by describing its frames");
  }
  return std::make_unique<LinkedSource>(config_, drops_, *intake_);
}

void PublisherOrigin::close(const std::string& code, const std::string& reason) {
  absence_is_known_ = code == "no_publisher";
  if (!intake_) return;
  // After anything else, the publisher sees a hang-up and comes again.
  if (code == "memory_limit") intake_->refuse({FRAMECAST_ERROR_LIMIT, reason});
  if (code == "mode_unavailable" || code == "unsuited_key")
    intake_->refuse({FRAMECAST_ERROR_INVALID, reason});
  if (code == "system_error" || code == "gpu_error") intake_->refuse({FRAMECAST_ERROR_SYSTEM, reason});
  intake_.reset();
}

SourceDown PublisherOrigin::hung_up() {
  return {"no_publisher", "waiting for a publisher", CameraState::kNoSignal};
}

SourceDown PublisherOrigin::misbehaved(const std::string& how) {
  return {"bad_publisher", "the publisher was sent away: " + how, CameraState::kNoSignal};
}

SourceDown PublisherOrigin::said(const Json& /*message*/) {
  return misbehaved("it sent a message that is neither an offer nor a frame");
}

}  // namespace fc
