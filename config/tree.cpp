// Built from yaml-cpp's events, not its nodes: that way a limit stops the parse where it is crossed.
#include "config/tree.hpp"

#include <yaml-cpp/emitterstyle.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <optional>
#include <sstream>

#include "config/fault.hpp"

namespace fc::config {
namespace {

// A finished node, with what it would measure if its aliases were written out.
struct Measured {
  NodePtr node;
  size_t bytes = 0;
  size_t depth = 0;
};

// A list or map whose end has not come yet.
struct OpenNode {
  Node node;
  int line = 0;
  YAML::anchor_t anchor = YAML::NullAnchor;
  size_t bytes_before = 0;
  size_t child_depth = 0;
  std::optional<Entry> pending;  // a key that waits for its value
  std::map<std::string, int> key_lines;
};

constexpr const char* kMergeKey = "<<";
constexpr const char* kLayoutRemedy =
    "check the indentation here and on the line above, and put a space after each key's colon";

std::string too_deep() {
  return "is nested past the limit of " + std::to_string(kMaxConfigDepth) + " levels; flatten it";
}

class TreeBuilder : public YAML::EventHandler {
 public:
  NodePtr root() const { return root_ ? root_ : nothing_; }
  int last_line() const { return last_line_; }

  Place place(int line) const {
    Place result{line};
    for (const OpenNode& open : open_) {
      if (open.pending) result = result.child(line, open.pending->key);
    }
    return result;
  }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // At a stray comma yaml-cpp yields empty documents for ever.
    if (mark.pos == document_.pos) throw Fault({mark.line + 1}, "has a stray character; remove it");
    document_ = mark;
    anchors_.clear();
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    if (open_.empty()) return;
    count(mark, 1);
    add({nothing_, 1}, mark.line + 1, anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) {
      throw Fault(place(mark.line + 1), "the alias is inside its own anchor, so it never ends; remove it");
    }
    count(mark, found->second.bytes);
    if (open_.size() + found->second.depth > kMaxConfigDepth) throw Fault(place(mark.line + 1), too_deep());
    add(found->second, mark.line + 1, YAML::NullAnchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    const size_t bytes = std::max<size_t>(value.size(), 1);
    check_tag(mark, tag);
    count(mark, bytes);
    add({std::make_shared<Node>(Node{Node::Kind::kText, value}), bytes}, mark.line + 1, anchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value) override {
    begin(Node::Kind::kList, mark, tag, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value) override {
    begin(Node::Kind::kMap, mark, tag, anchor);
  }
  void OnSequenceEnd() override { end(); }
  void OnMapEnd() override { end(); }

 private:
  // Ignoring a tag such as !include or !env would take its argument for the value.
  void check_tag(const YAML::Mark& mark, const std::string& tag) const {
    if (tag.size() <= 1 || tag.rfind("tag:yaml.org,2002:", 0) == 0) return;
    throw Fault(place(mark.line + 1), "the tag " + quote(tag) + " is not supported; write the value itself");
  }

  void count(const YAML::Mark& mark, size_t bytes) {
    last_line_ = mark.line + 1;
    if (root_) {
      throw Fault(
          {document_.line + 1},
          "a second YAML document starts here; remove the '---', or indent this like the lines above");
    }
    bytes_ += bytes;
    if (bytes_ > kMaxConfigBytes) {
      throw Fault(place(last_line_), "with its aliases expanded the file is over the limit of " +
                                         format_bytes(kMaxConfigBytes) + "; use fewer aliases");
    }
  }

  void begin(Node::Kind kind, const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor) {
    check_tag(mark, tag);
    count(mark, 1);
    if (open_.size() == kMaxConfigDepth) throw Fault(place(last_line_), too_deep());
    open_.push_back({Node{kind}, last_line_, anchor, bytes_ - 1});
  }

  void end() {
    OpenNode done = std::move(open_.back());
    open_.pop_back();
    if (done.key_lines.count(kMergeKey) != 0) merge(done);
    add({std::make_shared<Node>(std::move(done.node)), bytes_ - done.bytes_before, done.child_depth + 1},
        done.line, done.anchor);
  }

  // A map's own keys beat merged ones, and an earlier merged map beats a later one.
  void merge(OpenNode& map) const {
    std::vector<Entry>& entries = map.node.entries;
    const auto at =
        std::find_if(entries.begin(), entries.end(), [](const Entry& e) { return e.key == kMergeKey; });
    const Entry request = *at;
    std::vector<Entry> merged;
    for (const Entry& source :
         request.value->kind == Node::Kind::kList ? request.value->entries : std::vector{request}) {
      if (source.value->kind != Node::Kind::kMap) {
        throw Fault(place(0).child(request.line, kMergeKey),
                    "can only merge keys; write <<: *NAME or <<: [*A, *B]");
      }
      for (const Entry& entry : source.value->entries) {
        if (map.key_lines.emplace(entry.key, entry.line).second) merged.push_back(entry);
      }
    }
    entries.insert(entries.erase(at), merged.begin(), merged.end());
  }

  void add(const Measured& item, int line, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) anchors_[anchor] = item;
    if (open_.empty()) {
      root_ = item.node;
      return;
    }
    OpenNode& parent = open_.back();
    parent.child_depth = std::max(parent.child_depth, item.depth);
    if (parent.node.kind == Node::Kind::kList) {
      parent.node.entries.push_back({"", line, item.node});
    } else if (parent.pending) {
      parent.node.entries.push_back({std::move(parent.pending->key), parent.pending->line, item.node});
      parent.pending.reset();
    } else {
      add_key(parent, *item.node, line);
    }
  }

  void add_key(OpenNode& map, const Node& key, int line) const {
    if (key.kind != Node::Kind::kText) {
      throw Fault(place(line), "a key is missing or is not text; write KEY: VALUE, and put null in quotes");
    }
    map.pending = Entry{key.text, line};
    const auto [first, fresh] = map.key_lines.emplace(key.text, line);
    if (fresh) return;
    throw Fault(place(line), "is given twice, first on line " + std::to_string(first->second) +
                                 (key.text == kMergeKey ? "; write <<: [*A, *B]" : "; remove or rename one"));
  }

  const NodePtr nothing_ = std::make_shared<Node>();
  NodePtr root_;
  std::vector<OpenNode> open_;
  std::map<YAML::anchor_t, Measured> anchors_;
  YAML::Mark document_ = YAML::Mark::null_mark();
  size_t bytes_ = 0;
  int last_line_ = 1;
};

// yaml-cpp scans a whole bracketed value before its first event: 240 MB for a file of nothing but '['.
// This count ignores quoting, so it leaves wide slack, and TreeBuilder enforces the exact limit.
void refuse_runaway_brackets(const std::string& text) {
  constexpr int kSlack = 1000;
  int depth = 0, line = 1;
  bool in_comment = false;
  char previous = '\n';
  for (const char c : text) {
    if (c == '\n') ++line;
    const bool starts_comment = c == '#' && (previous == ' ' || previous == '\n');
    in_comment = c != '\n' && (in_comment || starts_comment);
    previous = c;
    if (in_comment) continue;
    if ((c == ']' || c == '}') && depth > 0) --depth;
    if (c == '[' || c == '{') ++depth;
    if (depth > kMaxConfigDepth + kSlack) throw Fault({line}, too_deep());
  }
}

[[noreturn]] void throw_syntax_fault(const YAML::Exception& error, const TreeBuilder& builder) {
  namespace message = YAML::ErrorMsg;
  const auto is = [&](const char* known) { return error.msg.rfind(known, 0) == 0; };
  // The parser finds these two only at the end of the file, far from the cause.
  if (is(message::EOF_IN_SCALAR) || is(message::DOC_IN_SCALAR)) {
    throw Fault(builder.place(builder.last_line()), "a quote is never closed; close it");
  }
  if (is(message::END_OF_MAP_FLOW) || is(message::END_OF_SEQ_FLOW)) {
    throw Fault(builder.place(builder.last_line()), "a bracket is not closed, or a comma is missing; add it");
  }
  const char* remedy = kLayoutRemedy;
  if (is(message::UNKNOWN_ANCHOR)) remedy = "define it with &NAME above this line";
  if (is(message::INVALID_ESCAPE)) remedy = "put text with backslashes in single quotes";
  if (is(message::UNKNOWN_TOKEN)) remedy = "put the value in quotes";
  const int line = error.mark.is_null() ? builder.last_line() : error.mark.line + 1;
  throw Fault(builder.place(line),
              "is not valid YAML (" + printable(error.msg.substr(0, 200)) + "); " + remedy);
}

}  // namespace

NodePtr parse_tree(const std::string& text) {
  refuse_runaway_brackets(text);
  std::istringstream stream(text);
  TreeBuilder builder;
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& error) {
    throw_syntax_fault(error, builder);
  }
  return builder.root();
}

}  // namespace fc::config
