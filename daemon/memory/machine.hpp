// How much memory this process can have.
#pragma once

#include <cstddef>
#include <string>

namespace fc {

struct MachineMemory {
  size_t total, free;
};

// The machine's, or less where a cgroup above this process allows less. `root` holds proc/ and sys/.
MachineMemory machine_memory(const std::string& root = "/");

inline size_t default_memory_limit() { return machine_memory().total / 4; }

}  // namespace fc
