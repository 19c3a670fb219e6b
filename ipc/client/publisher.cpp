#include "ipc/client/publisher.hpp"

#include <thread>

#include "core/text.hpp"
#include "core/time.hpp"
#include "ipc/socket_dir.hpp"

namespace {

// Sleeps before the next try. Returns false if the deadline has come.
bool rest_before(int64_t deadline_ns) {
  constexpr int64_t kLongestRest = 50 * fc::kMillisecond;
  const int64_t left_ns = deadline_ns - fc::now_ns();
  std::this_thread::sleep_for(std::chrono::nanoseconds(std::min(left_ns, kLongestRest)));
  return left_ns > 0;
}

}  // namespace

framecast_publisher::framecast_publisher(std::string camera, fc::PublisherOptions options)
    : camera_(std::move(camera)), options_(std::move(options)), dirs_(fc::client_dirs(options_.dir)) {
  const int64_t last_try_ns = options_.wait_ns == fc::kNever ? fc::kNever : fc::now_ns() + options_.wait_ns;
  for (;;) {
    try {
      if (join(fc::now_ns() + fc::kPatienceSeconds * fc::kSecond)) return;
      throw fc::Refusal(FRAMECAST_ERROR_NO_DAEMON,
                        "the daemon has not answered in " + std::to_string(fc::kPatienceSeconds) + " s");
    } catch (const fc::Refusal& refusal) {
      if (refusal.code() != FRAMECAST_ERROR_NO_DAEMON || !rest_before(last_try_ns)) throw;
    }
  }
}

// Returns false at the deadline. The next call goes on from there.
bool framecast_publisher::join(int64_t deadline_ns) {
  if (sender_.is_connected()) return sender_.await_answer(deadline_ns);
  std::unique_ptr<fc::Connection> connection = std::move(asking_);
  if (!connection) {
    connection = fc::Connection::open(dirs_);
    connection->send({{"op", "publish"}, {"camera", camera_}});
  }
  std::optional<fc::Answer> answer = connection->receive(deadline_ns);
  if (!answer) {
    asking_ = std::move(connection);
    return false;
  }
  fc::check_reply(answer->body);
  if (answer->fds.empty()) throw fc::Refusal(FRAMECAST_ERROR_PROTOCOL, "the daemon sent no link");
  dirs_ = {connection->dir()};
  sender_.connect(std::move(answer->fds.front()));
  sender_.offer({{"offer", options_.description}});
  return sender_.await_answer(deadline_ns);
}

uint8_t* framecast_publisher::loan(int64_t deadline_ns) {
  refuse_if_stopped();
  for (;;) {
    try {
      return join(deadline_ns) ? sender_.loan(deadline_ns) : nullptr;
    } catch (const fc::Refusal& refusal) {
      if (refusal.code() != FRAMECAST_ERROR_NO_DAEMON) throw;
    }
    if (!rest_before(deadline_ns)) return nullptr;
  }
}

void framecast_publisher::send(size_t bytes, int64_t timestamp_ns) {
  refuse_if_stopped();
  sender_.send(bytes, timestamp_ns != 0 ? timestamp_ns : fc::now_ns(), timestamp_ns);
}

void framecast_publisher::stop() {
  is_stopped_ = true;
  asking_.reset();
  sender_.hang_up();
}

void framecast_publisher::refuse_if_stopped() const {
  if (is_stopped_) throw fc::Refusal(FRAMECAST_ERROR_INVALID, "this publisher has been stopped");
}
