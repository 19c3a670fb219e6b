// Memory for rings is promised before it is taken. Pinned and managed memory that has run out can show up as
// a failed launch or a crash far from the cause.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <stdexcept>
#include <string>

namespace fc {

// The text gives the need, the limit and the keys to change.
struct OverBudget : std::runtime_error {
  OverBudget(const std::string& message, bool limit) : std::runtime_error(message), by_limit(limit) {}
  bool by_limit;  // and not by the memory that happens to be free
};

// A newcomer is a subscriber that attaches. Cameras, and subscribers that are there already, come first.
enum class Claimant { kResident, kNewcomer };

class MemoryBudget {
 public:
  using FreeBytes = std::function<size_t()>;

  MemoryBudget(size_t limit, FreeBytes free_bytes) : limit_(limit), free_bytes_(std::move(free_bytes)) {}

  size_t limit() const { return limit_; }
  // A limit below what is in use takes nothing back; it only refuses more.
  void set_limit(size_t limit);
  size_t used() const;  // leftovers included
  // Only newcomers have to leave room for these two. The first is what rings have given up, and subscribers
  // may still keep alive. The second is for cameras that wait to start.
  void set_leftover(size_t bytes) { leftover_ = bytes; }
  void set_pledged(size_t bytes) { pledged_ = bytes; }
  // What the machine would have free if no ring were allocated.
  size_t free_with_taken() const;
  // Throws OverBudget unless `bytes` more would fit. `what` starts the message; `remedy` names keys to lower.
  void check(size_t bytes, const std::string& what, const std::string& remedy) const;

 private:
  friend class Reservation;
  void check_locked(size_t bytes, const std::string& what, const std::string& remedy,
                    Claimant claimant) const;
  void check_free(size_t bytes, size_t promised, const std::string& what, const std::string& remedy,
                  Claimant claimant) const;

  std::atomic<size_t> limit_;
  std::atomic<size_t> leftover_{0}, pledged_{0};
  const FreeBytes free_bytes_;
  mutable std::mutex mutex_;
  size_t used_ = 0;
  size_t taken_ = 0;  // of used_. The machine still counts the rest as free.
};

// A share of the budget, which is returned on destruction.
class Reservation {
 public:
  explicit Reservation(MemoryBudget& budget) : budget_(budget) {}
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;
  ~Reservation() { shrink_to(0); }

  // As MemoryBudget::check(). On failure the share stays as it was. Even if the share does not grow, what
  // is not yet taken must still be free.
  void resize(size_t bytes, const std::string& what, const std::string& remedy,
              Claimant claimant = Claimant::kResident);
  size_t bytes() const;
  void shrink_to(size_t bytes) noexcept;
  // Says that the whole share is now allocated, or that it is only a promise again.
  void set_taken(bool taken) noexcept { set_taken_bytes(taken ? SIZE_MAX : 0); }
  void set_taken_bytes(size_t bytes) noexcept;

 private:
  void record(size_t bytes, size_t taken) noexcept;

  MemoryBudget& budget_;
  size_t bytes_ = 0, taken_ = 0;
};

}  // namespace fc
