#include "dds.hpp"

#include <sys/socket.h>

#include <memory>

#include "core/posix.hpp"
#include "messages.hpp"

namespace fc::ros {
namespace {

// A reader with a small socket buffer gets a large picture only by asking again, which takes it some periods.
constexpr int32_t kHistoryDepth = 4;

// sensor_msgs/msg/Image is sensor_msgs::msg::dds_::Image_.
std::string dds_name_of(const recording::MessageType& type) {
  const std::string name(type.name);
  return name.substr(0, name.find('/')) + "::msg::dds_::" + name.substr(name.rfind('/') + 1) + "_";
}

dds_entity_t make_topic(const Participant& participant, const std::string& topic,
                        const recording::MessageType& type) {
  ddsi_sertype* cdr = make_cdr_type(dds_name_of(type));
  const dds_entity_t made =
      dds_create_topic_sertype(participant.get(), ("rt" + topic).c_str(), &cdr, nullptr, nullptr, nullptr);
  if (made < 0) discard_cdr_type(cdr);
  return made;
}

// That of a socket that asks for no more, as Fast DDS's do.
size_t usual_receive_buffer_bytes() {
  const UniqueFd probe(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  int bytes = INT32_MAX;
  socklen_t size = sizeof bytes;
  getsockopt(probe.get(), SOL_SOCKET, SO_RCVBUF, &bytes, &size);
  return bytes;
}

// A writer cannot tell what a best-effort reader has lost, so this goes by the sizes.
void warn_once_if_too_large(const std::string& topic, size_t bytes) {
  static const size_t kBufferBytes = usual_receive_buffer_bytes();
  static std::atomic<size_t> advised_bytes{0};
  if (bytes <= std::max(kBufferBytes, advised_bytes.load())) return;
  size_t enough = 1;
  while (enough < 2 * bytes) enough *= 2;
  advised_bytes = enough;
  const std::string number = std::to_string(enough);
  say("a message on " + topic + " has " + format_bytes(bytes) + ", and this system's sockets buffer " +
      format_bytes(kBufferBytes) +
      ". Best-effort readers may get nothing, and reliable ones lag. Where the readers are, run `sudo sysctl "
      "net.core.rmem_max=" +
      number + " net.core.rmem_default=" + number + "` and restart them");
}

}  // namespace

Entity::Entity(dds_entity_t handle, const std::string& what) : handle_(handle) {
  if (handle < 0) throw std::runtime_error("cannot " + what + ": " + dds_strretcode(handle));
}

Participant::Participant(uint32_t domain, const std::string& configuration, bool is_reliable)
    : is_reliable_(is_reliable),
      domain_(
          dds_create_domain(domain, configuration.c_str()),
          "join domain " + std::to_string(domain) + " (see the lines above, CYCLONEDDS_URI and the network)"),
      participant_(dds_create_participant(domain, nullptr, nullptr), "make a DDS participant") {}

TopicWriter::TopicWriter(const Participant& participant, const std::string& topic,
                         const recording::MessageType& type, std::function<void()> on_readers)
    : name_(topic),
      on_readers_(std::move(on_readers)),
      topic_(make_topic(participant, topic, type), "make the topic " + topic),
      writer_(make_writer(participant, type), "make a writer of " + topic) {}

dds_entity_t TopicWriter::make_writer(const Participant& participant, const recording::MessageType& type) {
  const std::unique_ptr<dds_qos_t, void (*)(dds_qos_t*)> qos(dds_create_qos(), dds_delete_qos);
  dds_qset_reliability(qos.get(),
                       participant.is_reliable() ? DDS_RELIABILITY_RELIABLE : DDS_RELIABILITY_BEST_EFFORT, 0);
  dds_qset_durability(qos.get(), DDS_DURABILITY_VOLATILE);
  dds_qset_history(qos.get(), DDS_HISTORY_KEEP_LAST, kHistoryDepth);
  dds_qset_writer_data_lifecycle(qos.get(), /*autodispose=*/false);
  const std::string hash = "typehash=RIHS01_" + std::string(type.hash) + ";";
  dds_qset_userdata(qos.get(), hash.data(), hash.size());

  const std::unique_ptr<dds_listener_t, void (*)(dds_listener_t*)> listener(dds_create_listener(this),
                                                                            dds_delete_listener);
  dds_lset_publication_matched(listener.get(),
                               [](dds_entity_t, dds_publication_matched_status_t status, void* self) {
                                 auto& writer = *static_cast<TopicWriter*>(self);
                                 writer.has_readers_ = status.current_count > 0;
                                 writer.on_readers_();
                               });
  return dds_create_writer(participant.get(), topic_.get(), qos.get(), listener.get());
}

void TopicWriter::write(const CdrSample& sample) const {
  warn_once_if_too_large(name_, sample.head.size() + sample.tail.size());
  const dds_return_t result = dds_write(writer_.get(), &sample);
  if (result < 0) throw std::runtime_error("cannot write to " + name_ + ": " + dds_strretcode(result));
}

}  // namespace fc::ros
