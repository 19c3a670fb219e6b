// The lines of the control socket, for both ends. docs/reference/protocol.md is the reference.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "ipc/refusal.hpp"

namespace fc {

using Json = nlohmann::json;

constexpr int kProtocolVersion = 1;
constexpr size_t kBuffersAtAttach = 16;
constexpr size_t kMaxFdsInReply = 3 + kBuffersAtAttach;

// With its newline. Bytes that are not UTF-8, as in a device's name, become U+FFFD.
std::string to_line(const Json& message);

// Throws Refusal, with `code`, unless the line is a JSON object of modest depth.
Json from_line(std::string_view line, framecast_result code);

Json to_reply(const Refusal& refusal);

// Throws the Refusal that `reply` carries, if any.
void check_reply(const Json& reply);

}  // namespace fc
