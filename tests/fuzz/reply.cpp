// The input is a count of descriptors in one byte, then what a daemon writes to a client that attaches and
// takes a frame. The client gets a refusal, nothing, or a frame that it can read.
#include <sys/socket.h>

#include <cstring>

#include "ipc/client/attachment.hpp"
#include "ipc/ring/shared_memory.hpp"
#include "ipc/socket_dir.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace fc::fuzz {
namespace {

constexpr size_t kFrameBytes = 4096;
constexpr uint8_t kPixel = 0x5a;

// Its ring has one frame, in slot 0 and buffer 1.
class FakeDaemon {
 public:
  FakeDaemon() {
    const sockaddr_un address = control_address(dir());
    if (::bind(listener_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
        ::listen(listener_.get(), 1) != 0)
      throw_errno("listen");
    auto& ring = *reinterpret_cast<RingHeader*>(header_.data());
    ring.magic = kRingMagic;
    ring.version = kRingVersion;
    ring.head = ring.buffers_version = ring.slots[0].gen = ring.slots[0].buffer_id = 1;
    framecast_frame_info& info = ring.slots[0].info;
    info.size = kFrameBytes;
    info.plane_count = 1;
    info.planes[0] = {0, kFrameBytes, kFrameBytes, 1};
    std::memset(buffer_.data(), kPixel, kFrameBytes);
  }

  const std::string& dir() const { return folder_.path; }

  // The first line carries `count` descriptors, and the rest of the text a buffer's.
  void answer(std::string_view text, size_t count) const {
    const auto socket = UniqueFd::checked(::accept(listener_.get(), nullptr, nullptr), "accept");
    std::vector<int> fds = {header_.fd()->get(), page_.fd()->get()};
    fds.resize(count, buffer_.fd()->get());
    send(socket, std::string(take_until(text, '\n')) + '\n', fds);
    send(socket, std::string(text), {buffer_.fd()->get()});
  }

 private:
  // Room for more than a client takes.
  static constexpr size_t kSpace = CMSG_SPACE(256 * sizeof(int));

  static void send(const UniqueFd& socket, std::string bytes, const std::vector<int>& fds) {
    iovec part{bytes.data(), bytes.size()};
    alignas(cmsghdr) char space[kSpace] = {};
    const size_t length = fds.size() * sizeof(int);
    msghdr message{nullptr, 0, &part, 1, space, CMSG_SPACE(length)};
    cmsghdr* header = CMSG_FIRSTHDR(&message);
    header->cmsg_len = CMSG_LEN(length);
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    std::copy(fds.begin(), fds.end(), reinterpret_cast<int*>(CMSG_DATA(header)));
    if (::sendmsg(socket.get(), &message, MSG_DONTWAIT) < 0) throw_errno("sendmsg");
  }

  static SharedMemory share(size_t bytes) {
    return {"fuzz", bytes, SharedMemory::Peers::kWrite, SharedMemory::Pages::kSparse};
  }

  const Folder folder_;
  const UniqueFd listener_ = UniqueFd::checked(::socket(AF_UNIX, SOCK_STREAM, 0), "socket");
  const SharedMemory header_ = share(sizeof(RingHeader));
  const SharedMemory page_ = share(sizeof(LeasePage));
  const SharedMemory buffer_ = share(kFrameBytes);
};

}  // namespace

void run(std::string_view input) {
  static const FakeDaemon daemon;
  auto connection = Connection::open({daemon.dir()});
  const size_t count = take_byte(input) % 32;
  daemon.answer(input, count);
  try {
    const Answer answer = connection->await();
    const auto attachment = std::make_shared<Attachment>(std::move(connection), answer, ReaderTerms());
    if (framecast_frame* frame = attachment->take()) {
      require(frame->pixels->data()[frame->info.size - 1] == kPixel, "a frame is its buffer");
      Attachment::give_back(*frame);
    }
    while (!attachment->hung_up()) attachment->receive(0);
  } catch (const Refusal& refusal) {
    require_printable(refusal.what());
  } catch (const Json::exception& error) {  // the C API reports it as a protocol error
    require_printable(error.what());
  }
}

}  // namespace fc::fuzz
