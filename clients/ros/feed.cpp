#include "feed.hpp"

namespace fc::ros {

framecast::Subscriber subscribe(const std::string& stream, const Keys& keys) {
  framecast::Options options{{"hold", "1"}};
  for (const auto& [key, value] : keys) options.set(key, value);
  return framecast::Subscriber(stream, options);
}

void Feed::turn_to(size_t form) {
  form_ = form;
  subscriber_.reset();
  epoch_.reset();
}

// A form may be impossible, as `raw` is for a stream that is scaled. Nothing stands in for the user's own.
void Feed::subscribe_to_form() {
  while (!subscriber_) {
    Keys keys = forms_[form_].keys;
    keys.insert(keys_.begin(), keys_.end());
    try {
      subscriber_.emplace(subscribe(stream_, keys));
    } catch (const framecast::Error& error) {
      const bool has_stand_in = !forms_[form_].keys.empty() && form_ + 1 < forms_.size();
      if (error.code() != FRAMECAST_ERROR_INVALID || !has_stand_in) throw;
      turn_to(form_ + 1);
    }
  }
}

// A reload can make the form impossible that was chosen before it.
void Feed::look_into_silence() {
  constexpr int kWaitsBetweenLooks = 10;
  if (++empty_waits_ % kWaitsBetweenLooks != 0) return;
  const framecast::State state = subscriber_->state();
  const bool is_impossible = state.reason_code == "refused" || state.reason_code == "output_unavailable";
  if (is_impossible && !forms_[form_].keys.empty()) return turn_to(0);
  silence_ = state.reason_code == "starting" ? "" : state.reason;
}

std::optional<framecast::Frame> Feed::next() {
  subscribe_to_form();
  std::optional<framecast::Frame> frame = subscriber_->next(std::chrono::milliseconds(100));
  if (!frame) {
    look_into_silence();
    return std::nullopt;
  }
  empty_waits_ = 0;
  silence_.clear();
  const bool is_new_stream = epoch_ && epoch_ != frame->epoch();
  epoch_ = frame->epoch();
  const bool suits = forms_[form_].suits(*frame);
  if (!suits) turn_to(form_ + 1);
  if (is_new_stream && form_ != 0) turn_to(0);
  return suits ? std::move(frame) : std::nullopt;
}

}  // namespace fc::ros
