// The development of Bayer in float64, over whole pictures and with the published masks.
#pragma once

#include "tests/kernels/reference.hpp"

namespace fc::test {

// Red, green and blue from 0 to 1, after the matrix and before gamma.
Picture reference_development(const Canvas& input, int sample_shift, const Development& how);

// From 0 to 255, not rounded.
double reference_gamma(double linear, float gamma);

}  // namespace fc::test
