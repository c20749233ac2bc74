#include "tree_builder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "draino/model/text.hpp"

namespace draino::yaml {
namespace {

constexpr std::string_view kYamlSpace = " \t\n";

[[noreturn]] void refuseTag(std::size_t offset) {
  throw Fault{offset, "YAML reads a value that starts with \"!\" as a tag", kQuoteTheValue};
}

void mergeBases(Node& map, std::vector<Node>& bases) {
  std::set<std::string> present;
  for (const Node& entry : map.children) present.insert(entry.key);
  for (Node& base : bases) {
    if (!base.isMap()) throw Fault{base.offset, "\"<<\" can merge only maps", "name an anchor that is on a map"};
    for (Node& entry : base.children) {
      entry.merged = true;
      if (present.insert(entry.key).second) map.children.push_back(std::move(entry));
    }
  }
}

}  // namespace

// yaml-cpp takes whatever follows a complete value for another document, and on some input does so without end.
void TreeBuilder::OnDocumentStart(const YAML::Mark& mark) {
  const std::size_t start = offsetOf(mark);
  if (documentStart_) {
    const std::string_view previous = source_.substr(*documentStart_, start - *documentStart_);
    const bool separated = (source_.substr(start).starts_with("---") && previous.ends_with('\n')) ||
                           previous.starts_with("...") || previous.find("\n...") != std::string_view::npos;
    if (start <= *documentStart_ || !separated) {
      throw Fault{start, "unexpected text " + model::quote(lineAt(source_, start)),
                  "remove it, or indent it like the lines that it belongs with"};
    }
  }
  documentStart_ = start;
}

void TreeBuilder::OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) {
  place({.offset = offsetOf(mark)}, anchor);
}

void TreeBuilder::OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) {
  const auto found = anchors_.find(anchor);
  if (found == anchors_.end()) {
    throw Fault{offsetOf(mark), "this alias is inside the value that it names", "write the value out"};
  }
  chargeForCopy(found->second, open_.size(), offsetOf(mark));
  place(found->second, YAML::NullAnchor);
}

void TreeBuilder::OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                           const std::string& value) {
  const std::size_t start = skipProperties(offsetOf(mark));
  const char first = start < source_.size() && tag != "?" ? source_[start] : ' ';
  const bool inQuotes = first == '"' || first == '\'';
  if (inQuotes) requireClosingQuote(start);
  place(
      {.kind = Node::Kind::Scalar, .quoted = inQuotes || first == '|' || first == '>', .text = value, .offset = start},
      anchor);
}

void TreeBuilder::OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                                  YAML::EmitterStyle::value /*style*/) {
  open(Node::Kind::List, mark, tag, anchor);
}

void TreeBuilder::OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                             YAML::EmitterStyle::value /*style*/) {
  open(Node::Kind::Map, mark, tag, anchor);
}

std::size_t TreeBuilder::offsetOf(const YAML::Mark& mark) const {
  return std::min(static_cast<std::size_t>(std::max(mark.pos, 0)), source_.size());
}

/// Steps over an anchor and a standard tag. Any other tag is most likely a negation, which must not be lost.
std::size_t TreeBuilder::skipProperties(std::size_t offset) const {
  for (int property = 0; property < 2 && offset < source_.size(); ++property) {
    const std::string_view rest = source_.substr(offset);
    if (!rest.starts_with('&') && !rest.starts_with("!!")) {
      if (rest.starts_with('!')) refuseTag(offset);
      break;
    }
    offset = source_.find_first_not_of(kYamlSpace, source_.find_first_of(" \t\n,]}", offset));
  }
  return std::min(offset, source_.size());
}

void TreeBuilder::requireClosingQuote(std::size_t offset) const {
  const char mark = source_[offset];
  for (std::size_t at = offset + 1; at < source_.size(); ++at) {
    if (mark == '"' ? source_[at] == '\\' : source_.substr(at, 2) == "''") {
      ++at;
    } else if (source_[at] == mark) {
      return;
    }
  }
  throw Fault{offset, "this quote is never closed", fmt::format("add the closing {}", mark)};
}

void TreeBuilder::requireDepth(std::size_t depth, std::size_t offset) const {
  if (depth > limits_.depth) {
    throw Fault{offset, fmt::format("values are nested more than {} deep", limits_.depth), "nest them less deeply"};
  }
}

void TreeBuilder::chargeForCopy(const Node& node, std::size_t depth, std::size_t offset) {
  expanded_ += sizeof(Node) + node.text.size() + node.key.size();
  if (expanded_ > limits_.expansion) {
    throw Fault{offset, fmt::format("aliases expand to more than {} KiB", limits_.expansion / 1024),
                "use fewer or smaller aliases"};
  }
  if (node.isList() || node.isMap()) requireDepth(depth + 1, offset);
  for (const Node& child : node.children) chargeForCopy(child, depth + 1, offset);
}

void TreeBuilder::open(Node::Kind kind, const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor) {
  if (tag.starts_with('!')) refuseTag(offsetOf(mark));
  requireDepth(open_.size() + 1, offsetOf(mark));
  open_.push_back({.node = {.kind = kind, .offset = offsetOf(mark)}, .anchor = anchor});
}

void TreeBuilder::close() {
  OpenCollection done = std::move(open_.back());
  open_.pop_back();
  if (!done.bases.empty()) mergeBases(done.node, done.bases);
  place(std::move(done.node), done.anchor);
}

void TreeBuilder::place(Node node, YAML::anchor_t anchor) {
  if (anchor != YAML::NullAnchor) {
    chargeForCopy(node, open_.size(), node.offset);
    anchors_[anchor] = node;
  }
  if (open_.empty()) {
    if (!node.isNull()) documents_.push_back(std::move(node));
  } else if (open_.back().node.isMap()) {
    placeInMap(open_.back(), std::move(node));
  } else {
    // The mark of an empty value is that of whatever follows it.
    if (node.isNull()) node.offset = source_.substr(0, node.offset).find_last_not_of(kYamlSpace);
    open_.back().node.children.push_back(std::move(node));
  }
}

void TreeBuilder::placeInMap(OpenCollection& map, Node node) {
  if (!map.key) {
    if (node.isList() || node.isMap()) {
      throw Fault{node.offset, "a key must be text", "if this is a template, render it first"};
    }
    if (node.isNull()) node.text = "null";
    map.key = std::move(node);
    return;
  }
  Node key = std::move(*map.key);
  map.key.reset();
  if (node.isNull()) node.offset = key.offset;
  if (key.text != "<<" || key.quoted) {
    node.keyOffset = key.offset;
    map.node.add(key.text, std::move(node));
  } else if (node.isList()) {
    std::ranges::move(node.children, std::back_inserter(map.bases));
  } else {
    map.bases.push_back(std::move(node));
  }
}

}  // namespace draino::yaml
