// Usage: ros_bare write WIDTH HEIGHT | ros_bare read
// The first sends rgb8 at 30 fps on /cam/image_raw, with the settings of framecast-ros. The second prints
// each message's age as it arrives, in microseconds. Both run until they are ended.
#include <dds/dds.h>

#include <cstdio>
#include <string>
#include <thread>
#include <vector>

#include "core/time.hpp"
#include "image.h"

namespace {

using Image = sensor_msgs_msg_dds__Image_;

[[noreturn]] void write_images(dds_entity_t writer, uint32_t width, uint32_t height) {
  // As many as the ring of one subscriber has.
  std::vector<std::vector<uint8_t>> pictures(3, std::vector<uint8_t>(size_t{3} * width * height, 100));
  std::string frame_id = "cam", encoding = "rgb8";
  const fc::Rate rate{30, 1};
  for (size_t count = 0;; ++count) {
    const int64_t due_ns = rate.time_of(rate.tick_at(fc::now_ns(CLOCK_REALTIME)) + 1);
    std::this_thread::sleep_for(std::chrono::nanoseconds(due_ns - fc::now_ns(CLOCK_REALTIME)));
    std::vector<uint8_t>& picture = pictures[count % pictures.size()];
    const auto bytes = static_cast<uint32_t>(picture.size());
    const Image image{static_cast<int32_t>(due_ns / fc::kSecond),
                      static_cast<uint32_t>(due_ns % fc::kSecond),
                      frame_id.data(),
                      height,
                      width,
                      encoding.data(),
                      0,
                      3 * width,
                      {bytes, bytes, picture.data(), false}};
    dds_write(writer, &image);
  }
}

void print_ages(dds_entity_t reader, void* /*nothing*/) {
  void* sample = nullptr;
  dds_sample_info_t info;
  while (dds_take(reader, &sample, &info, 1, 1) > 0) {
    const auto& image = *static_cast<const Image*>(sample);
    const int64_t age_ns = fc::now_ns(CLOCK_REALTIME) - image.sec * fc::kSecond - image.nanosec;
    if (info.valid_data) std::printf("%.0f\n", static_cast<double>(age_ns) / 1000);
    std::fflush(stdout);
    dds_return_loan(reader, &sample, 1);
    sample = nullptr;
  }
}

}  // namespace

int main(int argc, char** argv) {
  const dds_entity_t participant = dds_create_participant(0, nullptr, nullptr);
  const dds_entity_t topic =
      dds_create_topic(participant, &sensor_msgs_msg_dds__Image__desc, "rt/cam/image_raw", nullptr, nullptr);
  dds_qos_t* qos = dds_create_qos();
  dds_qset_reliability(qos, DDS_RELIABILITY_RELIABLE, 0);
  dds_qset_history(qos, DDS_HISTORY_KEEP_LAST, 4);
  if (topic < 0) return 1;
  if (argc == 4)
    write_images(dds_create_writer(participant, topic, qos, nullptr), std::stoi(argv[2]), std::stoi(argv[3]));
  dds_listener_t* listener = dds_create_listener(nullptr);
  dds_lset_data_available(listener, print_ages);
  if (dds_create_reader(participant, topic, qos, listener) < 0) return 1;
  for (;;) std::this_thread::sleep_for(std::chrono::hours(1));
}
