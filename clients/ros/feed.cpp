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

// A form may be impossible, as `raw` is for a stream that is scaled.
void Feed::subscribe_to_form() {
  while (!subscriber_) {
    Keys keys = forms_[form_].keys;
    keys.insert(keys_.begin(), keys_.end());
    try {
      subscriber_.emplace(subscribe(stream_, keys));
    } catch (const framecast::Error& error) {
      if (error.code() != FRAMECAST_ERROR_INVALID || form_ + 1 == forms_.size()) throw;
      turn_to(form_ + 1);
    }
  }
}

std::optional<framecast::Frame> Feed::next() {
  subscribe_to_form();
  std::optional<framecast::Frame> frame = subscriber_->next(std::chrono::milliseconds(100));
  if (!frame) return std::nullopt;
  const bool is_new_stream = epoch_ && epoch_ != frame->epoch();
  epoch_ = frame->epoch();
  const bool suits = forms_[form_].suits(*frame);
  if (!suits) turn_to(form_ + 1);
  if (is_new_stream && form_ != 0) turn_to(0);
  return suits ? std::move(frame) : std::nullopt;
}

}  // namespace fc::ros
