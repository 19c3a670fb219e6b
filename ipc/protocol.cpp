#include "ipc/protocol.hpp"

#include "core/text.hpp"

namespace fc {
namespace {

constexpr int kMaxMessageDepth = 16;

constexpr std::pair<framecast_result, const char*> kErrorWords[] = {
    {FRAMECAST_ERROR_INVALID, "invalid"}, {FRAMECAST_ERROR_NO_STREAM, "no_stream"},
    {FRAMECAST_ERROR_LIMIT, "limit"},     {FRAMECAST_ERROR_PROTOCOL, "protocol"},
    {FRAMECAST_ERROR_SYSTEM, "system"},
};

}  // namespace

std::string to_line(const Json& message) {
  return message.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

Json from_line(std::string_view line, framecast_result code) {
  // Copying or printing a value recurses, so depth has to be bounded.
  const auto shallow = [&](int depth, Json::parse_event_t, Json&) {
    if (depth <= kMaxMessageDepth) return true;
    throw Refusal(code, "a message is nested more than " + std::to_string(kMaxMessageDepth) + " deep");
  };
  Json message = Json::parse(line.begin(), line.end(), shallow, false);
  if (!message.is_object()) throw Refusal(code, "expected a JSON object on one line, not " + quote(line));
  return message;
}

Json to_reply(const Refusal& refusal) {
  Json reply = {{"ok", false}, {"error", "system"}, {"message", refusal.what()}};
  for (const auto& [code, word] : kErrorWords) {
    if (code == refusal.code()) reply["error"] = word;
  }
  return reply;
}

void check_reply(const Json& reply) {
  if (reply.value("ok", false)) return;
  const std::string message = printable(reply.value("message", "the daemon refused without a reason"));
  for (const auto& [code, word] : kErrorWords) {
    if (reply.value("error", "") == word) throw Refusal(code, message);
  }
  throw Refusal(FRAMECAST_ERROR_SYSTEM, message);
}

}  // namespace fc
