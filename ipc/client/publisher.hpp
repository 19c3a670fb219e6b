// What a framecast_publisher handle points to: a camera's link, which is asked for again after any outage.
#pragma once

#include "ipc/client/connection.hpp"
#include "ipc/client/frame_sender.hpp"
#include "ipc/client/options.hpp"

struct framecast_publisher {
 public:
  framecast_publisher(std::string camera, fc::PublisherOptions options);

  bool inherited() const { return stamp_.inherited(); }
  const framecast_frame_info& layout() const { return sender_.layout(); }

  // Null at the deadline. Errors are thrown.
  uint8_t* loan(int64_t deadline_ns);
  void send(size_t bytes, int64_t timestamp_ns);
  void stop();

 private:
  bool join(int64_t deadline_ns);
  void refuse_if_stopped() const;

  const fc::ForkStamp stamp_;
  const std::string camera_;
  const fc::PublisherOptions options_;
  std::vector<std::string> dirs_;           // once the daemon has been found, only its folder
  std::unique_ptr<fc::Connection> asking_;  // until the daemon has given a link
  fc::FrameSender sender_;
  bool is_stopped_ = false;
};
