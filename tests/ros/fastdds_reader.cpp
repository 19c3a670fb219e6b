// Usage: fastdds_reader DOMAIN reliable|best-effort FOLDER TOPIC TYPE [TOPIC TYPE]...
// A stock Fast DDS reader, with ROS's default queue. It saves each message as it came, and prints the topic
// and the file's name.
#include <cstdio>
#include <deque>
#include <fastdds/dds/domain/DomainParticipant.hpp>
#include <fastdds/dds/domain/DomainParticipantFactory.hpp>
#include <fastdds/dds/subscriber/DataReader.hpp>
#include <fastdds/dds/subscriber/DataReaderListener.hpp>
#include <fastdds/dds/subscriber/SampleInfo.hpp>
#include <fastdds/dds/subscriber/Subscriber.hpp>
#include <fstream>

namespace {

namespace fast = eprosima::fastdds::dds;
namespace rtps = eprosima::fastrtps::rtps;

// A sample is a std::string of the message's bytes.
class Bytes : public fast::TopicDataType {
 public:
  explicit Bytes(const char* name) {
    setName(name);
    m_typeSize = 1024;
    m_isGetKeyDefined = false;
    auto_fill_type_information(false);
    auto_fill_type_object(false);
  }
  bool deserialize(rtps::SerializedPayload_t* payload, void* data) override {
    static_cast<std::string*>(data)->assign(reinterpret_cast<const char*>(payload->data), payload->length);
    return true;
  }
  void* createData() override { return new std::string; }
  void deleteData(void* data) override { delete static_cast<std::string*>(data); }
  // A reader of a type with no keys calls none of these.
  bool serialize(void* /*data*/, rtps::SerializedPayload_t* /*payload*/) override { return false; }
  std::function<uint32_t()> getSerializedSizeProvider(void* /*data*/) override { return {}; }
  bool getKey(void* /*data*/, rtps::InstanceHandle_t* /*handle*/, bool /*force_md5*/) override {
    return false;
  }
};

// It keeps the first few messages of a topic, and only counts the rest.
class Saver : public fast::DataReaderListener {
 public:
  Saver(std::string topic, std::string stem) : topic_(std::move(topic)), stem_(std::move(stem)) {}

  void on_data_available(fast::DataReader* reader) override {
    constexpr size_t kMostSavedBytes = size_t{32} << 20;
    fast::SampleInfo info;
    while (reader->take_next_sample(&message_, &info) == ReturnCode_t::RETCODE_OK) {
      if (!info.valid_data) continue;
      const std::string path = stem_ + std::to_string(count_++);
      saved_bytes_ += message_.size();
      if (saved_bytes_ <= kMostSavedBytes) std::ofstream(path, std::ios::binary) << message_;
      std::printf("%s %s\n", topic_.c_str(), path.c_str());
      std::fflush(stdout);
    }
  }

 private:
  const std::string topic_, stem_;
  std::string message_;
  size_t count_ = 0, saved_bytes_ = 0;
};

}  // namespace

int main(int argc, char** argv) {
  if (argc < 6) return 2;
  fast::DomainParticipant* participant = fast::DomainParticipantFactory::get_instance()->create_participant(
      std::stoi(argv[1]), fast::PARTICIPANT_QOS_DEFAULT);
  if (!participant) return 1;
  fast::Subscriber* subscriber = participant->create_subscriber(fast::SUBSCRIBER_QOS_DEFAULT);
  fast::DataReaderQos qos;
  const bool is_reliable = std::string(argv[2]) == "reliable";
  qos.reliability().kind = is_reliable ? fast::RELIABLE_RELIABILITY_QOS : fast::BEST_EFFORT_RELIABILITY_QOS;
  qos.history().depth = 10;
  qos.endpoint().history_memory_policy = rtps::PREALLOCATED_WITH_REALLOC_MEMORY_MODE;
  std::deque<Saver> savers;
  for (int at = 4; at + 1 < argc; at += 2) {
    if (participant->find_type(argv[at + 1]).empty())
      participant->register_type(fast::TypeSupport(new Bytes(argv[at + 1])));
    fast::Topic* topic =
        participant->create_topic(std::string("rt") + argv[at], argv[at + 1], fast::TOPIC_QOS_DEFAULT);
    Saver& saver = savers.emplace_back(argv[at], std::string(argv[3]) + "/" + std::to_string(at) + "-");
    if (!subscriber->create_datareader(topic, qos, &saver)) return 1;
  }
  // A line on standard input has it say goodbye to the writers.
  std::getchar();
  participant->delete_contained_entities();
  fast::DomainParticipantFactory::get_instance()->delete_participant(participant);
}
