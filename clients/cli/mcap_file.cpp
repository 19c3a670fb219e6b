#include "mcap_file.hpp"

#include <unistd.h>

#include "terminal.hpp"

namespace fc::cli {

uint64_t most_bytes_before() {
  return static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE) / 2;
}

std::runtime_error too_much_before() {
  return std::runtime_error("--before needs more than its limit of " + bytes_text(most_bytes_before()) +
                            ", half of the memory; lower it, or add --compress");
}

SharedMcapFile::SharedMcapFile(const std::vector<std::string>& streams, const Recording& recording)
    : before_ns_(recording.before_ns),
      file_(recording.path),
      writer_(streams,
              [this](std::initializer_list<std::string_view> pieces) { file_.write_pieces(pieces); }),
      frames_(streams.size()),
      phase_(before_ns_ > 0 ? Phase::kKeeping : Phase::kWriting) {}

void SharedMcapFile::write(const recording::Chunk& chunk) {
  writer_.add(chunk);
  ++frames_[chunk.facts.stream];
  bytes_ = file_.bytes();
}

void SharedMcapFile::keep(recording::Chunk chunk) {
  const int64_t oldest_ns = chunk.facts.time_ns - before_ns_;
  chunk.keep();
  kept_bytes_ += chunk.bytes();
  kept_.push_back(std::move(chunk));
  if (phase_ != Phase::kKeeping) return;
  for (; kept_.front().facts.time_ns < oldest_ns; kept_.pop_front()) kept_bytes_ -= kept_.front().bytes();
  bytes_ = kept_bytes_;
  if (kept_bytes_ > most_bytes_before()) throw too_much_before();
}

void SharedMcapFile::add(recording::Chunk chunk) {
  std::unique_lock lock(mutex_);
  has_room_.wait(lock, [this] { return phase_ != Phase::kCatchingUp || kept_bytes_ <= most_kept_bytes_; });
  if (phase_ == Phase::kWriting) {
    write(chunk);
  } else if (phase_ != Phase::kFailed) {
    keep(std::move(chunk));
  }
}

void SharedMcapFile::start() {
  // On a disk that is slower than the cameras, what waits could grow without end.
  constexpr uint64_t kRoomToCatchUp = uint64_t{64} << 20;
  std::unique_lock lock(mutex_);
  phase_ = Phase::kCatchingUp;
  most_kept_bytes_ = kept_bytes_ + kRoomToCatchUp;
  while (!kept_.empty()) {
    const recording::Chunk chunk = std::move(kept_.front());
    kept_.pop_front();
    kept_bytes_ -= chunk.bytes();
    lock.unlock();
    has_room_.notify_all();
    try {
      write(chunk);
    } catch (const std::exception&) {
      lock.lock();
      phase_ = Phase::kFailed;
      has_room_.notify_all();
      throw;
    }
    lock.lock();
  }
  phase_ = Phase::kWriting;
}

void SharedMcapFile::finish() {
  writer_.finish();
  file_.close();
}

}  // namespace fc::cli
