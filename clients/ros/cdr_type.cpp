#include "cdr_type.hpp"

#include <dds/ddsi/ddsi_serdata.h>
#include <dds/ddsi/ddsi_sertype.h>

#include <algorithm>
#include <cstring>
#include <memory>

namespace fc::ros {
namespace {

// A sample, for as long as a reader may still ask for it.
struct Payload : ddsi_serdata {
  std::unique_ptr<char[]> bytes;
  size_t size = 0;
};

const Payload& payload_of(const ddsi_serdata* data) { return *static_cast<const Payload*>(data); }

// Null if there is no memory, which dds_write() reports.
ddsi_serdata* make_payload(const ddsi_sertype* type, ddsi_serdata_kind kind, const CdrSample& sample) try {
  // DDS sends whole words. The last byte of CDR's header counts the padding.
  constexpr size_t kWord = 4;
  const size_t used = sample.head.size() + sample.tail.size();
  const size_t padding = (kWord - used % kWord) % kWord;
  auto payload = std::make_unique<Payload>();
  ddsi_serdata_init(payload.get(), type, kind);
  payload->hash = type->serdata_basehash;
  payload->size = used + padding;
  payload->bytes.reset(new char[payload->size]);  // NOLINT(modernize-make-unique): that would zero it first
  char* end = std::copy(sample.head.begin(), sample.head.end(), payload->bytes.get());
  end = std::copy(sample.tail.begin(), sample.tail.end(), end);
  std::fill_n(end, padding, 0);
  payload->bytes[kWord - 1] = static_cast<char>(padding);
  return payload.release();
} catch (const std::bad_alloc&) {
  return nullptr;
}

// With no keys, a key is only CDR's header.
ddsi_serdata* make_key(const ddsi_sertype* type) {
  return make_payload(type, SDK_KEY, {{"\0\1\0\0", 4}, {}});
}

// Those that only a reader calls stay null.
ddsi_serdata_ops make_payload_ops() {
  ddsi_serdata_ops ops{};
  ops.eqkey = [](const ddsi_serdata*, const ddsi_serdata*) { return true; };
  ops.get_size = [](const ddsi_serdata* data) { return static_cast<uint32_t>(payload_of(data).size); };
  ops.from_sample = [](const ddsi_sertype* type, ddsi_serdata_kind kind, const void* sample) {
    return kind == SDK_DATA ? make_payload(type, kind, *static_cast<const CdrSample*>(sample))
                            : make_key(type);
  };
  ops.to_ser = [](const ddsi_serdata* data, size_t offset, size_t size, void* to) {
    std::memcpy(to, payload_of(data).bytes.get() + offset, size);
  };
  ops.to_ser_ref = [](const ddsi_serdata* data, size_t offset, size_t size, ddsrt_iovec_t* piece) {
    *piece = {payload_of(data).bytes.get() + offset, size};
    return ddsi_serdata_ref(data);
  };
  ops.to_ser_unref = [](ddsi_serdata* data, const ddsrt_iovec_t*) { ddsi_serdata_unref(data); };
  ops.to_untyped = [](const ddsi_serdata* data) {
    ddsi_serdata* key = make_key(data->type);
    if (key) key->type = nullptr;
    return key;
  };
  ops.untyped_to_sample = [](const ddsi_sertype*, const ddsi_serdata*, void*, void**, void*) { return true; };
  ops.free = [](ddsi_serdata* data) { delete static_cast<Payload*>(data); };
  ops.print = [](const ddsi_sertype*, const ddsi_serdata*, char* text, size_t) -> size_t {
    text[0] = '\0';
    return 0;
  };
  ops.get_keyhash = [](const ddsi_serdata*, ddsi_keyhash* hash, bool) { *hash = {}; };
  return ops;
}

ddsi_sertype_ops make_type_ops() {
  ddsi_sertype_ops ops{};
  ops.version = ddsi_sertype_v0;
  ops.free = discard_cdr_type;
  // Cyclone has compared the names already, and there is nothing else.
  ops.equal = [](const ddsi_sertype*, const ddsi_sertype*) { return true; };
  ops.hash = [](const ddsi_sertype*) { return uint32_t{0}; };
  // It makes a sample to unregister the one instance, as a writer is deleted.
  ops.zero_samples = [](const ddsi_sertype*, void*, size_t) {};
  ops.realloc_samples = [](void** samples, const ddsi_sertype*, void*, size_t, size_t count) {
    std::fill_n(samples, count, nullptr);
  };
  ops.free_samples = [](const ddsi_sertype*, void**, size_t, dds_free_op_t) {};
  return ops;
}

}  // namespace

ddsi_sertype* make_cdr_type(const std::string& name) {
  static const ddsi_sertype_ops kTypeOps = make_type_ops();
  static const ddsi_serdata_ops kPayloadOps = make_payload_ops();
  auto* type = new ddsi_sertype{};
  ddsi_sertype_init_flags(type, name.c_str(), &kTypeOps, &kPayloadOps, DDSI_SERTYPE_FLAG_TOPICKIND_NO_KEY);
  type->allowed_data_representation = DDS_DATA_REPRESENTATION_FLAG_XCDR1;
  return type;
}

void discard_cdr_type(ddsi_sertype* type) {
  ddsi_sertype_fini(type);
  delete type;
}

}  // namespace fc::ros
