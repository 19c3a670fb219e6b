// A YAML document within the limits, with aliases and merges resolved and every key unique.
#pragma once

#include <memory>
#include <string>
#include <vector>

namespace fc::config {

struct Node;
using NodePtr = std::shared_ptr<const Node>;

struct Entry {
  std::string key;  // empty in a list
  int line = 0;
  NodePtr value;
};

struct Node {
  enum class Kind { kNothing, kText, kList, kMap };

  Kind kind = Kind::kNothing;
  std::string text;
  std::vector<Entry> entries;  // in the file's order
};

// `text` comes from clean_text(). An empty document is a node of kind kNothing. Throws Fault.
NodePtr parse_tree(const std::string& text);

}  // namespace fc::config
