// The messages between a publisher and its camera's thread, for both ends. docs/reference/protocol.md is the
// reference. A link is a SOCK_SEQPACKET socket, and nothing here waits.
#pragma once

#include <optional>

#include "core/posix.hpp"
#include "ipc/protocol.hpp"

namespace fc {

// The descriptor under which the daemon's player inherits its link.
constexpr int kPlayersLink = 3;

// From a publisher it says that a buffer holds a frame. The daemon sends it back once that buffer is free.
struct FrameNote {
  static constexpr uint32_t kMagic = 0x45544f4e;  // "NOTE"

  uint32_t magic = kMagic;
  uint32_t buffer = 0;
  uint64_t bytes = 0;
  int64_t timestamp_ns = 0;  // 0 if there is none
  int64_t stream_ns = 0;     // the time by the source's own count
};
static_assert(sizeof(FrameNote) == 32, "released publishers depend on this layout");

struct LinkMessage {
  std::optional<FrameNote> note;
  Json json;  // an object, unless there is a note
  UniqueFd fd;
};

struct LinkEnds {
  UniqueFd daemons, publishers;
};
LinkEnds make_link();

// Both return false if the other end has gone, or has left so much unread that there is no room.
bool send_note(int link, const FrameNote& note);
bool send_json(int link, const Json& message, int fd = -1);

// Empty if none has come. Throws Refusal, with FRAMECAST_ERROR_NO_DAEMON once the other end has gone and all
// that it sent has been read, and with FRAMECAST_ERROR_PROTOCOL for a message that makes no sense.
std::optional<LinkMessage> receive_message(int link);
bool is_note_next(int link);
bool has_hung_up(int link);

}  // namespace fc
