// How much of a frame's time an output takes, by a rule and not a clock, so that it is known before the first
// frame and is the same in every run.
#pragma once

#include "daemon/output/production.hpp"

namespace fc {

// A share of what a camera's thread can spare for the outputs that subscribers ask for: up to 1 in all.
// Throws ImpossibleOutput.
double cost_of(const OutputSpec& spec, const Feed& feed, const MemoryPlan& plan);

}  // namespace fc
