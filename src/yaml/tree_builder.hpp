// Turns the events of the YAML parser into a tree.
#pragma once

#include <yaml-cpp/emitterstyle.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/mark.h>

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "draino/yaml/load.hpp"

namespace draino::yaml {

inline constexpr const char* kQuoteTheValue = "put the whole value in quotes, as in \"*\" or \"!spot\"";

/// Builds bounded trees from yaml-cpp's events, and refuses what that parser lets through. Throws Fault.
class TreeBuilder final : public YAML::EventHandler {
 public:
  TreeBuilder(std::string_view source, Limits limits) : source_(source), limits_(limits) {}

  std::vector<Node> takeDocuments() { return std::move(documents_); }

  void OnDocumentStart(const YAML::Mark& mark) override;
  void OnDocumentEnd() override { anchors_.clear(); }
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override;
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override;
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override;
  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value style) override;
  void OnSequenceEnd() override { close(); }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value style) override;
  void OnMapEnd() override { close(); }

 private:
  struct OpenCollection {
    Node node;
    YAML::anchor_t anchor = YAML::NullAnchor;
    /// A map's key whose value is still to come.
    std::optional<Node> key;
    /// The maps that `<<` named.
    std::vector<Node> bases;
  };

  std::size_t offsetOf(const YAML::Mark& mark) const;
  std::size_t skipProperties(std::size_t offset) const;
  void requireClosingQuote(std::size_t offset) const;
  void requireDepth(std::size_t depth, std::size_t offset) const;
  void chargeForCopy(const Node& node, std::size_t depth, std::size_t offset);
  void open(Node::Kind kind, const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor);
  void close();
  void place(Node node, YAML::anchor_t anchor);
  static void placeInMap(OpenCollection& map, Node node);

  std::string_view source_;
  Limits limits_;
  std::size_t expanded_ = 0;
  std::optional<std::size_t> documentStart_;
  std::vector<OpenCollection> open_;
  std::map<YAML::anchor_t, Node> anchors_;
  std::vector<Node> documents_;
};

}  // namespace draino::yaml
