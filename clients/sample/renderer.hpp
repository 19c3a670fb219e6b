// A rendering thread that is handed leases, not pixels. It draws on the terminal; a window would go here.
#pragma once

#include <condition_variable>
#include <cstdio>
#include <framecast/framecast.hpp>
#include <mutex>
#include <thread>

// At most two frames are here, one being drawn and one waiting. So the default hold of 3 always leaves one
// for next(), however slow the drawing is.
class Renderer {
 public:
  Renderer() : thread_([this] { run(); }) {}
  Renderer(const Renderer&) = delete;
  Renderer& operator=(const Renderer&) = delete;
  ~Renderer() {
    {
      const std::lock_guard lock(mutex_);
      closing_ = true;
    }
    wake_.notify_one();
    thread_.join();
  }

  // Takes an RGBA frame, in place of one that still waits. Never waits for the drawing.
  void show(framecast::Frame frame) {
    const std::lock_guard lock(mutex_);
    waiting_ = std::move(frame);
    wake_.notify_one();
  }

 private:
  std::optional<framecast::Frame> take() {
    std::unique_lock lock(mutex_);
    wake_.wait(lock, [this] { return waiting_ || closing_; });
    return std::exchange(waiting_, std::nullopt);
  }

  void run() {
    std::fputs("\x1b[2J", stderr);
    while (const std::optional<framecast::Frame> frame = take()) draw(*frame);
  }

  static void draw(const framecast::Frame& frame) {
    constexpr int kColumns = 64, kRows = 18;
    std::string text = "\x1b[H";
    for (int row = 0; row < kRows; ++row) {
      const size_t y = (2 * row + 1) * frame.height() / (2 * kRows);
      for (int column = 0; column < kColumns; ++column) {
        const size_t x = (2 * column + 1) * frame.width() / (2 * kColumns);
        const uint8_t* pixel = frame.data() + y * frame.stride() + 4 * x;
        text += "\x1b[48;2";
        for (int channel = 0; channel < 3; ++channel) text += ';' + std::to_string(pixel[channel]);
        text += "m ";
      }
      text += "\x1b[0m\n";
    }
    std::fputs(text.c_str(), stderr);
  }

  std::mutex mutex_;
  std::condition_variable wake_;
  std::optional<framecast::Frame> waiting_;
  bool closing_ = false;
  std::thread thread_;  // last, since it uses the rest
};
