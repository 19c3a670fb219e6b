// A Cyclone DDS type whose samples are CDR already, so that recordings and topics share one encoder.
#pragma once

#include <dds/dds.h>

#include <string>
#include <string_view>

namespace fc::ros {

// What dds_write() takes for such a type. It copies the two pieces, end to end.
struct CdrSample {
  std::string_view head, tail;
};

// For dds_create_topic_sertype(), which takes it over if it succeeds. It has no keys, and can only be
// written.
ddsi_sertype* make_cdr_type(const std::string& name);
void discard_cdr_type(ddsi_sertype* type);

}  // namespace fc::ros
