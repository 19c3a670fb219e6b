#include "daemon/capture/link/player_origin.hpp"

#include <unistd.h>

#include <cctype>

#include "config/address.hpp"
#include "core/helpers.hpp"
#include "daemon/capture/file/regular_file.hpp"
#include "daemon/capture/link/linked_source.hpp"

namespace fc {
namespace {

// For the first frame. GStreamer may have to list its plugins, and a camera to reach its next key frame.
constexpr int64_t kPlayersPatience = 60 * kSecond;

constexpr const char* kPlayersCodes[] = {"missing_plugin", "unauthorized", "unreachable", "no_network",
                                         "absent",         "bad_file",     "stream_error"};

// Only whole words are masked. A short secret would otherwise show by the letters that are missing.
std::string without_secrets(std::string text, const std::string& address) {
  const auto is_in_word = [&](size_t at) {
    return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at]));
  };
  for (const std::string& secret : config::secrets_in(address)) {
    for (size_t at = text.find(secret); at != std::string::npos; at = text.find(secret, at + 1)) {
      const size_t last = at + secret.size() - 1;
      const bool splits_a_word =
          (is_in_word(at - 1) && is_in_word(at)) || (is_in_word(last) && is_in_word(last + 1));
      if (splits_a_word) continue;
      text.replace(at, secret.size(), "***");
      at += 2;
    }
  }
  return text;
}

}  // namespace

// It goes over the link, and so shows in no process list.
Json PlayerOrigin::job() const {
  if (config_.kind == SourceKind::kUrl) return {{"url", config_.address}};
  if (config_.kind == SourceKind::kPipeline) return {{"pipeline", config_.address}};
  open_regular_file(config_.location);  // for its errors, which are plainer than GStreamer's
  return {{"file", "file://" + config::percent_encoded(config_.location, "/-._")}, {"loop", config_.loop}};
}

void PlayerOrigin::start_player() {
  const Json message = job();
  const std::string program = helper_path("framecast-player");
  if (::access(program.c_str(), F_OK) != 0) {
    throw SourceDown("missing_plugin", std::string("a ") + source_noun(config_) + " needs " + quote(program) +
                                           "; " + kHelpersRemedy);
  }
  LinkEnds link = make_link();
  send_json(link.daemons.get(), message);
  player_.emplace(program, config_.name, link.publishers.get());
  intake_.emplace(std::make_shared<const UniqueFd>(std::move(link.daemons)), static_cast<Sender&>(*this));
}

std::unique_ptr<Source> PlayerOrigin::open(const Event& stop) {
  if (!intake_) start_player();
  if (!intake_->offer()) {
    const int64_t patience_ns = std::max(kPlayersPatience, config_.stall_timeout_ns.value_or(0));
    const Intake::News news = intake_->await(stop, patience_ns == kNever ? kNever : now_ns() + patience_ns);
    if (news == Intake::News::kStop) return nullptr;
    if (news != Intake::News::kOffer) {
      throw SourceDown("stalled", printable(config_.location) + " has given no first frame in " +
                                      std::to_string(patience_ns / kSecond) + " s");
    }
  }
  return std::make_unique<LinkedSource>(config_, drops_, *intake_);
}

void PlayerOrigin::close(const std::string& /*code*/, const std::string& /*reason*/) {
  intake_.reset();
  player_.reset();
}

SourceDown PlayerOrigin::hung_up() { return misbehaved("its process ended with " + player_.value().end()); }

SourceDown PlayerOrigin::misbehaved(const std::string& how) {
  return {"stream_error", "GStreamer failed on " + printable(config_.location) + ": " + how};
}

SourceDown PlayerOrigin::said(const Json& message) {
  const std::string code = message.at("trouble");
  const std::string place = printable(config_.location) + ": ";
  if (code == "ended") {
    return config_.loop ? SourceDown("stream_error", place + "the stream has ended") : end_of(config_);
  }
  // Only GStreamer's own words can hold a secret.
  const std::string detail = printable(without_secrets(message.value("detail", ""), config_.address));
  const std::string reason = place + printable(message.at("reason").get<std::string>()) +
                             (detail.empty() ? "" : " (" + detail + ")");
  const auto* known = std::find(std::begin(kPlayersCodes), std::end(kPlayersCodes), code);
  return known == std::end(kPlayersCodes) ? misbehaved(reason) : SourceDown(*known, reason);
}

}  // namespace fc
