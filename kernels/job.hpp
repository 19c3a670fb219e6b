// One conversion, described for any back end. C++14: CUDA code includes this.
#pragma once

#include "core/colour.hpp"
#include "core/image.hpp"

namespace fc {

// Both pictures have one size. Their pointers and strides may have any alignment.
struct Job {
  ConstImage input;
  Colour colour;  // of the input
  Image output;
};

}  // namespace fc
