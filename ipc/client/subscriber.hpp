// What a framecast_subscriber handle points to: waiting for frames, and attaching again after any outage.
#pragma once

#include <mutex>

#include "ipc/client/attachment.hpp"
#include "ipc/client/options.hpp"
#include "ipc/client/shared_context.hpp"
#include "ipc/client/spin_window.hpp"
#include "ipc/poll_set.hpp"
#include "ipc/zmq_socket.hpp"

struct framecast_subscriber {
 public:
  framecast_subscriber(std::string stream, fc::SubscriberOptions options);
  ~framecast_subscriber();

  bool inherited() const { return stamp_.inherited(); }
  int fd() const { return poll_set_.fd(); }
  void interrupt() const { interrupt_.set(); }
  bool out_of_holds() const { return attachment_ && !attachment_->has_free_hold(); }

  // FRAMECAST_OK, FRAMECAST_TIMEOUT or FRAMECAST_INTERRUPTED. Errors are thrown.
  framecast_result next(int64_t deadline_ns, framecast_frame** frame);
  framecast_state state() const;

 private:
  std::unique_ptr<fc::Connection> ask_to_attach(const std::vector<std::string>& dirs) const;
  void attach(std::unique_ptr<fc::Connection> connection, const fc::Answer& answer);
  fc::Json request_for(const char* op) const;
  void detach();
  void reconnect();
  void retry_in(int64_t delay_ns);
  void wait(pollfd* fds, size_t count, int64_t deadline_ns);
  int control_fd() const;
  void serve_control();
  void drain_handles();
  framecast_frame* take();
  void set_ready(bool ready);

  const fc::ForkStamp stamp_;
  const std::string stream_;
  const fc::SubscriberOptions options_;
  const fc::CudaDevice* const device_;  // null unless device=cuda
  std::string dir_;                     // where the daemon was first found
  fc::Event interrupt_;
  fc::Event ready_;  // set while frames remain, since ZeroMQ's descriptor shows only edges
  bool is_ready_ = false;
  fc::UniqueFd retry_timer_;
  fc::PollSet poll_set_;
  const std::shared_ptr<const fc::ZmqContext> context_ = fc::shared_zmq_context();
  // Attached: the next two are set. Waiting for the reply to an attach: the third. Else the timer runs.
  std::shared_ptr<fc::Attachment> attachment_;
  std::optional<fc::ZmqSocket> handles_;
  std::unique_ptr<fc::Connection> attaching_;
  int handles_fd_ = -1;         // -1 once the doorbell alone wakes us
  fc::SpinWindow spin_window_;  // stays empty without the option
  mutable std::mutex refusal_mutex_;
  std::string refusal_;  // why the daemon turned the last attach down
};
