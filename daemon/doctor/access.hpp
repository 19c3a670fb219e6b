// Whether this user can reach the cameras and the socket folder. Nothing is made, locked or set.
#pragma once

#include "daemon/capture/v4l2/system.hpp"
#include "daemon/doctor/report.hpp"

namespace fc::doctor {

std::vector<NodeAccess> examine_nodes(VideoSystem& video, Findings& findings);

// The folder in which a client would find a daemon, or else the one that a new daemon would take.
FolderAccess examine_folder(const std::string& dir, Findings& findings);

}  // namespace fc::doctor
