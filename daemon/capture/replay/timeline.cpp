#include "daemon/capture/replay/timeline.hpp"

#include <sys/stat.h>

#include <mutex>
#include <tuple>

namespace fc {

std::shared_ptr<const Timeline> join_timeline(const Bag& bag, bool loops, int64_t lap_ns) {
  // This gives the other cameras time to open, and their subscribers to attach.
  constexpr int64_t kLead = 100 * kMillisecond;
  using Key = std::tuple<dev_t, ino_t, uint64_t, bool>;
  static std::mutex mutex;
  static std::map<Key, std::weak_ptr<const Timeline>> timelines;

  struct stat identity {};
  if (::fstat(bag.file().fd, &identity) != 0) throw_errno("fstat");
  const std::lock_guard lock(mutex);
  for (auto entry = timelines.begin(); entry != timelines.end();)
    entry = entry->second.expired() ? timelines.erase(entry) : std::next(entry);
  std::weak_ptr<const Timeline>& known =
      timelines[{identity.st_dev, identity.st_ino, bag.file().bytes, loops}];
  if (std::shared_ptr<const Timeline> running = known.lock()) return running;
  auto made = std::make_shared<const Timeline>(Timeline{now_ns() + kLead, lap_ns});
  known = made;
  return made;
}

}  // namespace fc
