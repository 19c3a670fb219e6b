// The controls that a camera is to have, whatever happens to its device.
#pragma once

#include <mutex>
#include <set>

#include "daemon/capture/v4l2/control.hpp"

namespace fc {

// Lives as long as its camera. Any thread may call it, each with a descriptor of its own. Whatever takes a
// Device may block, and throws SourceDown if that has gone.
class ControlKeeper {
 public:
  ControlKeeper(std::string camera, const TextOptions& configured);

  // Before streaming, for the controls that decide the format or are locked once it starts. Faults wait for
  // apply(), since ranges depend on the format.
  void prepare(const Device& device);
  // Writes them all, even those that read right: a camera can forget at the start of a stream what its driver
  // remembers. Reads them back, and renews the warnings.
  void apply(const Device& device);
  // Sets all or none, and keeps them. Returns them as they are afterwards. Throws Refusal.
  std::vector<Control> set(const Device& device, const TextOptions& options);
  // For automatic exposure, which must never undo what the user has just set. Returns 0 or the errno.
  int write_unless_kept(const Device& device, const Control& control, int64_t value);
  // Touches no device, but waits for a write that is under way.
  void replace(const TextOptions& configured);

  // The ids of those among `controls` that are kept.
  std::set<uint32_t> kept(const std::vector<Control>& controls) const;
  bool keeps(const Control& control) const { return !kept({control}).empty(); }
  std::vector<std::string> warnings() const;

 private:
  struct Entry {
    std::string name, text;
    bool resting = false;  // a live change has made it inactive, which is then no fault
    std::string warning;
    bool logged = false;
  };
  // kWake writes only those that were resting or at fault.
  enum class Pass { kPrepare, kApply, kWake };

  std::vector<Entry> entries() const;
  void write(const Device& device, std::vector<Entry>& entries, Pass pass) const;
  void store(std::vector<Entry> entries);

  const std::string camera_;
  // Held across calls into the driver, so that an open cannot undo a live change. Only its holder changes
  // entries_. The camera's thread takes it when a stream starts, never between frames.
  std::mutex writing_;
  mutable std::mutex mutex_;  // never held across a call into the driver
  std::vector<Entry> entries_;
};

}  // namespace fc
