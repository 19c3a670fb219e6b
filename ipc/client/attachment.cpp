#include "ipc/client/attachment.hpp"

#include <sys/mman.h>

#include "core/time.hpp"

namespace fc {
namespace {

// A frame that exists is worth this wait for its buffer, even when the caller only wanted to look.
constexpr int64_t kBufferGrace = 250 * kMillisecond;

const UniqueFd& descriptor(const Answer& answer, size_t index) {
  if (index >= answer.fds.size())
    throw Refusal(FRAMECAST_ERROR_PROTOCOL, "the daemon sent too few descriptors");
  return answer.fds[index];
}

Mapping map_shared(const UniqueFd& fd, size_t least_bytes, int protection) {
  const size_t bytes = size_of_file(fd.get());
  if (bytes < least_bytes) throw Refusal(FRAMECAST_ERROR_PROTOCOL, "the daemon's shared memory is too small");
  return {bytes, protection, MAP_SHARED, fd.get()};
}

}  // namespace

Attachment::Attachment(std::unique_ptr<Connection> connection, const Answer& answer, ReaderTerms terms)
    : connection_(std::move(connection)),
      hold_(terms.hold),
      header_(map_shared(descriptor(answer, 0), sizeof(RingHeader), PROT_READ)),
      lease_page_(map_shared(descriptor(answer, 1), sizeof(LeasePage), PROT_READ | PROT_WRITE)),
      reader_(*reinterpret_cast<const RingHeader*>(header_.data()),
              *reinterpret_cast<LeasePage*>(lease_page_.data()), terms) {
  size_t index = 2;
  for (const Json& entry : answer.body.at("buffers")) adopt(entry, descriptor(answer, index++));
}

void Attachment::adopt(const Json& entry, const UniqueFd& fd) {
  const auto slot = entry.at("slot").get<uint64_t>();
  if (slot >= kMaxSlots) throw Refusal(FRAMECAST_ERROR_PROTOCOL, "the daemon named a slot outside the ring");
  if (slot >= buffers_.size()) buffers_.resize(slot + 1);
  buffers_[slot] = {entry.at("id").get<uint64_t>(), std::make_shared<Mapping>(map_shared(fd, 1, PROT_READ))};
  buffers_version_ = 0;  // it may have been freed while the reply was on its way
}

// A mapping would keep the memory alive after the daemon has let it go.
void Attachment::drop_freed_buffers() {
  const uint64_t version = reader_.buffers_version();
  if (std::exchange(buffers_version_, version) == version) return;
  for (uint32_t slot = 0; slot < buffers_.size(); ++slot) {
    if (buffers_[slot].id != reader_.buffer_id(slot)) buffers_[slot] = {};
  }
}

void Attachment::receive(int64_t deadline_ns) {
  const bool asked = std::exchange(fetching_, false);
  try {
    const std::optional<Answer> answer = connection_->receive(deadline_ns);
    if (!answer) {
      fetching_ = asked;
    } else if (answer->body.value("error", "") != "no_stream") {  // a late request's buffer may have gone
      check_reply(answer->body);
      adopt(answer->body, descriptor(*answer, 0));
    }
  } catch (const Refusal& refusal) {
    if (refusal.code() != FRAMECAST_ERROR_NO_DAEMON) throw;
    hung_up_ = true;
  }
}

bool Attachment::has_buffer(const RingReader::Lease& lease) const {
  return lease.slot < buffers_.size() && buffers_[lease.slot].pixels &&
         buffers_[lease.slot].id == lease.buffer_id;
}

bool Attachment::fetch_buffer(const RingReader::Lease& lease) {
  if (fetching_ || hung_up_) return false;
  connection_->send({{"op", "buffer"}, {"id", lease.buffer_id}});
  fetching_ = true;
  receive(now_ns() + kBufferGrace);
  return has_buffer(lease);
}

int Attachment::free_hold() const {
  for (int i = 0; i < hold_; ++i) {
    if (!lent_[i].load(std::memory_order_acquire)) return i;
  }
  return -1;
}

framecast_frame* Attachment::take() {
  drop_freed_buffers();
  const int hold = free_hold();
  const std::optional<RingReader::Lease> lease = reader_.lease(hold);
  if (!lease) return nullptr;
  framecast_frame& frame = frames_[hold];
  try {
    if (!has_buffer(*lease) && !fetch_buffer(*lease)) {
      reader_.release(hold);
      return nullptr;
    }
    frame.info = reader_.accept(*lease, buffers_[lease->slot].pixels->size());
  } catch (...) {
    reader_.release(hold);
    throw;
  }
  frame.pixels = buffers_[lease->slot].pixels;
  frame.lender = shared_from_this();
  frame.references.store(1, std::memory_order_relaxed);
  lent_[hold].store(true, std::memory_order_relaxed);
  return &frame;
}

void Attachment::give_back(framecast_frame& frame) {
  const std::shared_ptr<Attachment> lender = std::move(frame.lender);
  const auto hold = static_cast<int>(&frame - lender->frames_.data());
  frame.pixels.reset();
  lender->reader_.release(hold);
  lender->lent_[hold].store(false, std::memory_order_release);
}

}  // namespace fc
