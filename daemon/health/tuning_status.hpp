// What `status` shows of a Bayer, deep gray or depth camera.
#pragma once

#include "daemon/frame/tuning.hpp"
#include "ipc/protocol.hpp"

namespace fc {

// Adds sample_shift, auto_window and isp, each null where it does not apply, and any warnings.
void add_tuning(Json& status, const std::optional<SourceMode>& mode,
                const std::optional<TuningReport>& report);

}  // namespace fc
