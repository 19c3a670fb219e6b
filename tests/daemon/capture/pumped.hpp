// Checks of the frames that come of a FramePump.
#pragma once

#include <gtest/gtest.h>

#include <cmath>

#include "tests/daemon/capture/fake_video.hpp"
#include "tests/daemon/rig.hpp"

namespace fc::test {

// Takes `count` frames of rgba or of raw UYVY. Each must show the picture of its own sequence number, in its
// first row and in its last.
inline void expect_pumped_frames(framecast::Subscriber& subscriber, int count) {
  for (int taken = 0; taken < count; ++taken) {
    const framecast::Frame frame = next_frame(subscriber);
    const int luma = FramePump::luma_of(frame.driver_sequence());
    const bool is_raw = frame.format() == "uyvy";
    const int64_t expected = is_raw ? luma : std::lround((luma - 16) * 255.0 / 219);
    for (const int y : {0, frame.height() - 1})
      ASSERT_EQ(frame.data()[y * frame.stride() + 1], expected) << frame.format() << ", row " << y;
  }
}

}  // namespace fc::test
