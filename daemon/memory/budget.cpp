#include "daemon/memory/budget.hpp"

#include "core/text.hpp"

namespace fc {

size_t MemoryBudget::used() const {
  const std::lock_guard lock(mutex_);
  return used_;
}

void MemoryBudget::check(size_t bytes, const std::string& what, const std::string& remedy) const {
  const std::lock_guard lock(mutex_);
  check_locked(bytes, what, remedy);
}

void MemoryBudget::check_locked(size_t bytes, const std::string& what, const std::string& remedy) const {
  const std::string need = what + " needs " + format_bytes(bytes);
  if (bytes > limit_ - used_) {
    const std::string taken = used_ == 0 ? "" : ", of which " + format_bytes(used_) + " is in use";
    throw OverBudget(need + ", but memory_limit is " + format_bytes(limit_) + taken +
                         "; raise memory_limit, or lower " + remedy,
                     true);
  }
  const size_t available = free_bytes_();
  if (bytes > available) {
    throw OverBudget(need + ", but the machine has only " + format_bytes(available) +
                         " free (memory_limit is " + format_bytes(limit_) + "); free some memory, or lower " +
                         remedy,
                     false);
  }
}

void Reservation::resize(size_t bytes, const std::string& what, const std::string& remedy) {
  const std::lock_guard lock(budget_.mutex_);
  if (bytes > bytes_) budget_.check_locked(bytes - bytes_, what, remedy);
  budget_.used_ = budget_.used_ - bytes_ + bytes;
  bytes_ = bytes;
}

void Reservation::shrink_to(size_t bytes) noexcept {
  const std::lock_guard lock(budget_.mutex_);
  if (bytes >= bytes_) return;
  budget_.used_ -= bytes_ - bytes;
  bytes_ = bytes;
}

}  // namespace fc
