#include "ipc/link.hpp"

#include <sys/socket.h>

#include <cstring>

namespace fc {
namespace {

constexpr size_t kMaxLinkMessageBytes = size_t{64} << 10;
constexpr int kNeverWait = MSG_DONTWAIT | MSG_NOSIGNAL;

bool is_note(const char* bytes, ssize_t count) {
  return count == sizeof(FrameNote) && std::memcmp(bytes, &FrameNote::kMagic, sizeof FrameNote::kMagic) == 0;
}

UniqueFd descriptor_in(msghdr& message) {
  UniqueFd first;
  const cmsghdr* header = CMSG_FIRSTHDR(&message);
  if (!header || header->cmsg_level != SOL_SOCKET || header->cmsg_type != SCM_RIGHTS) return first;
  // The padding after one descriptor has room for another.
  for (size_t at = 0; at < header->cmsg_len - CMSG_LEN(0); at += sizeof(int)) {
    int number = -1;
    std::memcpy(&number, CMSG_DATA(header) + at, sizeof number);
    UniqueFd received(number);
    if (!first) first = std::move(received);
  }
  return first;
}

}  // namespace

LinkEnds make_link() {
  int ends[2];
  if (::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) throw_errno("socketpair");
  return {UniqueFd(ends[0]), UniqueFd(ends[1])};
}

bool send_note(int link, const FrameNote& note) { return ::send(link, &note, sizeof note, kNeverWait) > 0; }

bool send_json(int link, const Json& message, int fd) {
  std::string line = to_line(message);
  if (line.size() > kMaxLinkMessageBytes) throw Refusal(FRAMECAST_ERROR_LIMIT, "the options are too long");
  iovec part{line.data(), line.size()};
  alignas(cmsghdr) char space[CMSG_SPACE(sizeof fd)] = {};
  msghdr whole{nullptr, 0, &part, 1, fd < 0 ? nullptr : space, fd < 0 ? 0 : sizeof space};
  if (cmsghdr* header = CMSG_FIRSTHDR(&whole)) {
    header->cmsg_len = CMSG_LEN(sizeof fd);
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(header), &fd, sizeof fd);
  }
  return ::sendmsg(link, &whole, kNeverWait) > 0;
}

std::optional<LinkMessage> receive_message(int link) {
  char bytes[kMaxLinkMessageBytes];
  iovec part{bytes, sizeof bytes};
  alignas(cmsghdr) char space[CMSG_SPACE(sizeof(int))];
  msghdr whole{nullptr, 0, &part, 1, space, sizeof space};
  const ssize_t count = ::recvmsg(link, &whole, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
  // An end that closes with messages unread causes one ECONNRESET, ahead of what it had sent.
  if (count < 0 && (errno == EAGAIN || errno == EINTR || errno == ECONNRESET)) return std::nullopt;
  if (count < 0) throw_errno("cannot read from a publisher's link");
  LinkMessage message{std::nullopt, Json(), descriptor_in(whole)};
  if (count == 0) throw Refusal(FRAMECAST_ERROR_NO_DAEMON, "the daemon has closed the camera");
  if (is_note(bytes, count)) {
    std::memcpy(&message.note.emplace(), bytes, sizeof(FrameNote));
  } else {
    message.json = from_line({bytes, static_cast<size_t>(count)}, FRAMECAST_ERROR_PROTOCOL);
  }
  return message;
}

bool is_note_next(int link) {
  char bytes[sizeof(FrameNote) + 1];
  return is_note(bytes, ::recv(link, bytes, sizeof bytes, MSG_DONTWAIT | MSG_PEEK));
}

bool has_hung_up(int link) { return poll_until(link, POLLRDHUP, 0) != 0; }

}  // namespace fc
