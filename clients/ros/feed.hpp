// The frames for one topic, in the first form that suits it.
#pragma once

#include <framecast/framecast.hpp>
#include <map>

namespace fc::ros {

using Keys = std::map<std::string, std::string>;

framecast::Subscriber subscribe(const std::string& stream, const Keys& keys);

struct Form {
  Keys keys;  // on top of the user's
  bool (*suits)(const framecast::Frame& frame);
};

// Only a frame tells what a stream is, so this tries one form after another. It starts again with each new
// epoch, since the camera may be another by then.
class Feed {
 public:
  // The last form has to suit any frame.
  Feed(std::string stream, Keys keys, std::vector<Form> forms)
      : stream_(std::move(stream)), keys_(std::move(keys)), forms_(std::move(forms)) {}

  // Empty if none has come in a tenth of a second. Throws framecast::Error if the daemon refuses.
  std::optional<framecast::Frame> next();
  // Why no frames come, once none has for a while. Otherwise it is empty.
  const std::string& silence() const { return silence_; }
  // Ends the subscription, until the next call of next().
  void rest() { turn_to(0); }

 private:
  void turn_to(size_t form);
  void subscribe_to_form();
  void look_into_silence();

  const std::string stream_;
  const Keys keys_;
  const std::vector<Form> forms_;
  size_t form_ = 0;
  std::optional<framecast::Subscriber> subscriber_;
  std::optional<uint64_t> epoch_;
  int empty_waits_ = 0;
  std::string silence_;
};

}  // namespace fc::ros
