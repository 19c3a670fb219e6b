#include "daemon/memory/budget.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace fc {

size_t MemoryBudget::used() const {
  const std::lock_guard lock(mutex_);
  return used_ + leftover_;
}

void MemoryBudget::set_limit(size_t limit) {
  const std::lock_guard lock(mutex_);
  limit_ = limit;
}

size_t MemoryBudget::free_with_taken() const {
  const std::lock_guard lock(mutex_);
  return std::min(free_bytes_(), SIZE_MAX - taken_) + taken_;
}

void MemoryBudget::check(size_t bytes, const std::string& what, const std::string& remedy) const {
  const std::lock_guard lock(mutex_);
  check_locked(bytes, what, remedy, Claimant::kResident);
}

void MemoryBudget::check_locked(size_t bytes, const std::string& what, const std::string& remedy,
                                Claimant claimant) const {
  const size_t used = used_ + (claimant == Claimant::kNewcomer ? leftover_ + pledged_ : 0);
  if (bytes > limit_ - std::min(used, limit())) {
    const std::string in_use = used == 0 ? "" : ", of which " + format_bytes(used) + " is in use";
    throw OverBudget(what + " needs " + format_bytes(bytes) + ", but memory_limit is " +
                         format_bytes(limit_) + in_use + "; raise memory_limit, or lower " + remedy,
                     true);
  }
  check_free(bytes, used_ - taken_, what, remedy, claimant);
}

void MemoryBudget::check_free(size_t bytes, size_t promised, const std::string& what,
                              const std::string& remedy, Claimant claimant) const {
  // Threads and the heap grow outside the budget, and must not have to take what has been promised.
  constexpr size_t kKeptFromNewcomers = size_t{16} << 20;
  size_t available = free_bytes_();
  if (claimant == Claimant::kNewcomer) available -= std::min(available, kKeptFromNewcomers);
  if (bytes <= available - std::min(available, promised)) return;
  const std::string owed = promised == 0 ? "" : ", and other rings are promised " + format_bytes(promised);
  throw OverBudget(what + " needs " + format_bytes(bytes) + ", but the machine has only " +
                       format_bytes(available) + " free" + owed + " (memory_limit is " +
                       format_bytes(limit_) + "); free some memory, or lower " + remedy,
                   false);
}

void Reservation::resize(size_t bytes, const std::string& what, const std::string& remedy,
                         Claimant claimant) {
  const std::lock_guard lock(budget_.mutex_);
  if (bytes > bytes_) {
    budget_.check_locked(bytes - bytes_, what, remedy, claimant);
  } else if (bytes > taken_) {
    // Other promises do not count here, or cameras that no longer fit together would all keep waiting.
    budget_.check_free(bytes - taken_, 0, what, remedy, claimant);
  }
  record(bytes, std::min(bytes, taken_));
}

size_t Reservation::bytes() const {
  const std::lock_guard lock(budget_.mutex_);
  return bytes_;
}

void Reservation::shrink_to(size_t bytes) noexcept {
  const std::lock_guard lock(budget_.mutex_);
  record(std::min(bytes, bytes_), std::min(bytes, taken_));
}

void Reservation::set_taken_bytes(size_t bytes) noexcept {
  const std::lock_guard lock(budget_.mutex_);
  record(bytes_, std::min(bytes, bytes_));
}

void Reservation::record(size_t bytes, size_t taken) noexcept {
  budget_.used_ += bytes - bytes_;
  budget_.taken_ += taken - taken_;
  bytes_ = bytes;
  taken_ = taken;
}

}  // namespace fc
