// Starts a source in the best way that is left, and watches that way until it has proved itself.
#pragma once

#include "daemon/capture/source.hpp"
#include "daemon/capture/way_chooser.hpp"
#include "daemon/convert/read_check.hpp"

namespace fc {

// There is one for each run of a source. A way that works costs no frame: each is published once it has been
// checked.
class CaptureTrial {
 public:
  // Promises a way its memory, or throws OverBudget.
  using Reserve = std::function<void(CaptureWay)>;

  // Throws the last way's failure if none can start.
  CaptureTrial(const MemoryPlan& plan, const InputTerms& input, Source& source, WayChooser& chooser,
               const Reserve& reserve);

  CaptureWay way() const { return way_; }
  // Why better ways were passed over.
  std::string reason() const { return has_driver_ ? chooser_.reason() : ""; }
  // Whether the CPU would read the frames uncached, although the GPU can read them in place.
  bool captures_uncached() const { return captures_uncached_; }

  // After either of these has said so, the source is to be opened again for another way.
  // False if the frame must not be published. It allocates nothing.
  bool admits(const Captured& captured);
  // True if another way may cure this.
  bool blames_way_for(const SourceDown& down);

 private:
  bool try_to_start(const DriverTraits& driver, const Reserve& reserve);

  const MemoryPlan& plan_;
  Source& source_;
  WayChooser& chooser_;
  bool has_driver_ = false;
  CaptureWay way_;
  bool captures_uncached_ = false;
  std::optional<ReadCheck> read_check_;
};

}  // namespace fc
