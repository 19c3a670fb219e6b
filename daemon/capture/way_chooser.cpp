#include "daemon/capture/way_chooser.hpp"

#include "core/text.hpp"
#include "daemon/memory/needs.hpp"

namespace fc {
namespace {

// The second failure lies between two successes of a later way, so it was not for want of a signal.
constexpr int kFailuresToPassOver = 2;
// By then a buffer has been given back and filled again.
constexpr size_t kFramesToProve = kCaptureBuffers + 1;

}  // namespace

void WayChooser::begin(const std::string& identity, std::vector<WayOption> options) {
  if (identity != identity_) forget();
  identity_ = identity;
  options_ = std::move(options);
  for (Record& record : records_) record.refusal = Refusal::kNone;
  current_ = find_open(0).value_or(options_.size() - 1);
}

std::optional<size_t> WayChooser::find_open(size_t first) const {
  for (size_t at = first; at < options_.size(); ++at) {
    const Standing standing = record_of(options_[at].way).standing;
    const bool is_open = standing == Standing::kOpen || standing == Standing::kProven;
    if (is_open && options_[at].ruled_out.empty()) return at;
  }
  return std::nullopt;
}

void WayChooser::clear_suspicions() {
  for (Record& record : records_) {
    if (record.standing == Standing::kSuspect) record.standing = Standing::kOpen;
    record.failures = 0;
  }
}

std::string WayChooser::reason() const {
  const auto why = [&](size_t at) {
    return options_[at].ruled_out.empty() ? record_of(options_[at].way).why : options_[at].ruled_out;
  };
  std::vector<std::string> sentences, names;
  for (size_t at = 0; at < current_; ++at) {
    names.emplace_back(name_of(options_[at].way));
    const bool next_is_alike = at + 1 < current_ && why(at + 1) == why(at);
    if (next_is_alike) continue;
    sentences.push_back(join(names) + ": " + why(at));
    names.clear();
  }
  return join(sentences, ". ");
}

bool WayChooser::refused(const std::string& why, bool lasting) {
  Record& record = record_of(way());
  record.refusal = lasting && record.standing != Standing::kProven ? Refusal::kLasting : Refusal::kForNow;
  record.why = why;
  const std::optional<size_t> next = find_open(current_ + 1);
  if (!next) clear_suspicions();
  current_ = next.value_or(current_);
  return next.has_value();
}

void WayChooser::started() {
  frames_ = 0;
  for (Record& record : records_) {
    if (record.refusal == Refusal::kLasting) record.standing = Standing::kPassedOver;
  }
}

bool WayChooser::delivered() {
  ++frames_;
  if (frames_ == kFramesToProve) record_of(way()).standing = Standing::kProven;
  bool owes_a_try = false;
  for (size_t at = 0; at < current_; ++at) {
    Record& earlier = record_of(options_[at].way);
    if (earlier.standing != Standing::kSuspect) continue;
    earlier.standing = earlier.failures < kFailuresToPassOver ? Standing::kOpen : Standing::kPassedOver;
    owes_a_try = owes_a_try || earlier.standing == Standing::kOpen;
  }
  return !owes_a_try;
}

bool WayChooser::failed(const std::string& why) {
  Record& record = record_of(way());
  if (record.standing == Standing::kProven || !find_open(current_ + 1)) {
    // Nothing works, so the fault is the camera's, and the search starts again.
    clear_suspicions();
    return find_open(0).value_or(current_) != current_;
  }
  record.standing = Standing::kSuspect;
  ++record.failures;
  record.why = why;
  return true;
}

void WayChooser::reject_reads(const std::string& why) {
  Record& record = record_of(way());
  record.standing = Standing::kPassedOver;
  record.why = why;
}

}  // namespace fc
