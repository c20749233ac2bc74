#include "section.hpp"

#include <fmt/format.h>
#include <yaml-cpp/eventhandler.h>

#include <algorithm>
#include <cctype>
#include <set>
#include <sstream>
#include <utility>

#include "draino/model/text.hpp"
#include "files.hpp"
#include "json.hpp"

namespace draino::kubeconfig {
namespace {

// yaml-cpp spends hundreds of bytes on each open bracket before it checks the depth.
constexpr std::ptrdiff_t kMaxBrackets = 50'000;

bool isBlank(const YAML::Node& node) {
  return node.IsScalar() ? node.Scalar().empty() : node.size() == 0;
}

/// A slip in the file can turn a credential into a key, so only what looks like a key's name is shown.
std::string describeKey(const std::string& key) {
  const auto isNamePart = [](char c) { return std::isalpha(static_cast<unsigned char>(c)) != 0 || c == '-'; };
  return key.size() <= 28 && std::ranges::all_of(key, isNamePart) ? fmt::format("the key \"{}\"", key) : "this key";
}

bool hasTypographicQuote(std::string_view text) {
  return text.starts_with("\u201C") || text.starts_with("\u2018") || text.starts_with("\u201E");
}

/// Notes where the first mapping of a document starts.
struct MapFinder final : YAML::EventHandler {
  std::optional<YAML::Mark> found;

  void OnMapStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t, YAML::EmitterStyle::value) override {
    if (!found) found = mark;
  }
  void OnMapEnd() override {}
  void OnDocumentStart(const YAML::Mark&) override {}
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark&, YAML::anchor_t) override {}
  void OnAlias(const YAML::Mark&, YAML::anchor_t) override {}
  void OnScalar(const YAML::Mark&, const std::string&, YAML::anchor_t, const std::string&) override {}
  void OnSequenceStart(const YAML::Mark&, const std::string&, YAML::anchor_t, YAML::EmitterStyle::value) override {}
  void OnSequenceEnd() override {}
};

// YAML::Load drops later documents in silence, and YAML::LoadAll can loop for ever.
std::optional<YAML::Mark> secondDocument(const std::string& text) {
  std::istringstream stream(text);
  YAML::Parser parser(stream);
  MapFinder first;
  MapFinder second;
  if (parser.HandleNextDocument(first)) parser.HandleNextDocument(second);
  return second.found;
}

std::string syntaxHint(const std::string& text) {
  if (text.find("\n\t") != std::string::npos) return "; indent with spaces, not tabs";
  return text.find("\u00A0") != std::string::npos ? "; the file has no-break spaces" : "";
}

}  // namespace

Section Section::open(const std::filesystem::path& file) {
  const Section whole(YAML::Node(), file);
  const auto text = readText(file);
  if (!text) whole.refuseAt(YAML::Mark::null_mark(), text.error().message);
  if (std::ranges::count(*text, '[') + std::ranges::count(*text, '{') > kMaxBrackets) {
    whole.refuseAt(YAML::Mark::null_mark(), fmt::format("the file has more than {} brackets", kMaxBrackets));
  }
  try {
    if (const auto second = secondDocument(*text)) {
      whole.refuseAt(*second, "there is more than one YAML document; list separate files in KUBECONFIG instead");
    }
    return {YAML::Load(*text), file};
  } catch (const YAML::Exception& error) {
    // What follows a colon is copied from the file.
    const std::string cause = error.msg.substr(0, error.msg.find(':'));
    whole.refuseAt(error.mark, fmt::format("not valid YAML: {}{}", cause, syntaxHint(*text)));
  }
}

Section::Section(const YAML::Node& node, std::filesystem::path file) : node_(node), file_(std::move(file)) {
  if (node.IsNull()) return;
  if (!node.IsMap()) refuseAt(node.Mark(), "expected keys and values, as in `key: value`");
  std::set<std::string> seen;
  for (const auto& entry : node) {
    const std::string& key = entry.first.Scalar();
    if (key == "<<") refuseAt(entry.first.Mark(), "merge keys (<<) are not supported");
    if (hasTypographicQuote(key)) refuseAt(entry.first.Mark(), "a key has typographic quotes; use plain ones");
    if (key.find("\u00A0") != std::string::npos) refuseAt(entry.first.Mark(), "use plain spaces, not no-break spaces");
    if (!seen.insert(key).second) refuseAt(entry.first.Mark(), describeKey(key) + " appears twice");
  }
}

std::optional<YAML::Node> Section::find(std::string_view key) const {
  for (const auto& entry : node_) {
    if (entry.first.Scalar() == key && !isBlank(entry.second)) return entry.second;
  }
  return std::nullopt;
}

bool Section::has(std::string_view key) const {
  return find(key).has_value();
}

std::string Section::text(std::string_view key) const {
  const auto value = find(key);
  if (!value) return {};
  if (!value->IsScalar()) refuse(key, "expected a single value");
  if (hasTypographicQuote(value->Scalar())) refuse(key, "the value has typographic quotes; use plain ones");
  return value->Scalar();
}

bool Section::flag(std::string_view key) const {
  const auto value = find(key);
  bool flag = false;
  if (value && !YAML::convert<bool>::decode(*value, flag)) refuse(key, "expected true or false");
  return flag;
}

std::vector<std::string> Section::texts(std::string_view key) const {
  std::vector<std::string> texts;
  const auto list = find(key);
  if (!list) return texts;
  if (!list->IsSequence()) refuse(key, "expected a list");
  for (const auto& item : *list) {
    if (!item.IsScalar()) refuse(key, "expected a list of strings");
    texts.push_back(item.Scalar());
  }
  return texts;
}

Section Section::section(std::string_view key) const {
  return {find(key).value_or(YAML::Node()), file_};
}

std::vector<Section> Section::sections(std::string_view key) const {
  std::vector<Section> sections;
  const auto list = find(key);
  if (!list) return sections;
  if (!list->IsSequence()) refuse(key, "expected a list");
  for (const auto& item : *list) sections.push_back(Section(item, file_));
  return sections;
}

std::string Section::path(std::string_view key) const {
  const std::string value = text(key);
  return value.empty() ? value : (std::filesystem::absolute(file_).parent_path() / value).string();
}

std::string Section::content(const std::string& key) const {
  const std::string dataKey = key + "-data";
  if (has(dataKey)) {
    if (has(key)) refuse(key, fmt::format("{} is set too; keep one of them", dataKey));
    const auto bytes = YAML::DecodeBase64(text(dataKey));
    if (bytes.empty()) refuse(dataKey, "the value is not base64");
    return {bytes.begin(), bytes.end()};
  }
  if (!has(key)) return {};
  // Someone who leaves out "-data" has put the key itself where its path belongs.
  if (text(key).starts_with("LS0tLS1") || text(key).find("-----") != std::string::npos) {
    refuse(key, fmt::format("expected a path; base64 content goes under {}", dataKey));
  }
  const auto content = readText(path(key));
  if (content && !content->empty()) return *content;
  refuse(key, fmt::format("{}: {}", model::printable(path(key)), content ? "is empty" : content.error().message));
}

std::string Section::json(std::string_view key) const {
  const auto json = toJson(find(key).value_or(YAML::Node()));
  if (!json) refuse(key, "the value is too large or too deep");
  return *json;
}

void Section::refuseOtherKeys(std::initializer_list<std::string_view> known) const {
  for (const auto& entry : node_) {
    const std::string& key = entry.first.Scalar();
    if (isBlank(entry.second) || std::ranges::find(known, key) != known.end()) continue;
    refuseAt(entry.first.Mark(), describeKey(key) + " is not known here; check its spelling and indentation");
  }
}

void Section::refuse(std::string_view key, std::string_view cause) const {
  const auto entry = std::find_if(node_.begin(), node_.end(), [&](const auto& e) { return e.first.Scalar() == key; });
  refuseAt(entry == node_.end() ? node_.Mark() : entry->first.Mark(), fmt::format("{}: {}", key, cause));
}

void Section::refuseAt(const YAML::Mark& mark, std::string_view cause) const {
  const std::string line = mark.is_null() ? "" : fmt::format(":{}", mark.line + 1);
  throw Refusal(fmt::format("kubeconfig {}{}: {}", model::printable(file_.string()), line, cause));
}

}  // namespace draino::kubeconfig
