#include "section.hpp"

#include <fmt/format.h>
#include <yaml-cpp/binary.h>

#include <algorithm>
#include <cctype>
#include <set>
#include <utility>

#include "draino/model/text.hpp"
#include "draino/yaml/load.hpp"
#include "files.hpp"

namespace draino::kubeconfig {
namespace {

bool isBlank(const yaml::Node& node) {
  return node.text.empty() && node.children.empty();
}

/// A slip in the file can turn a credential into a key, so only what looks like a key's name is shown.
std::string describeKey(const std::string& key) {
  const auto isNamePart = [](char c) { return std::isalpha(static_cast<unsigned char>(c)) != 0 || c == '-'; };
  return key.size() <= 28 && std::ranges::all_of(key, isNamePart) ? fmt::format("the key \"{}\"", key) : "this key";
}

/// Leaves out any quotation from the file that is longer than a piece of punctuation.
std::string describeFault(const yaml::Fault& fault) {
  const auto opening = fault.message.find(" \"");
  const bool quotesFile = opening != std::string::npos && fault.message.rfind('"') - opening > 4;
  return fmt::format("{}; {}", quotesFile ? fault.message.substr(0, opening) : fault.message, fault.fix);
}

}  // namespace

void Section::File::refuseAt(std::size_t offset, std::string_view cause) const {
  throw Refusal(fmt::format("kubeconfig {}:{}: {}", model::printable(path.string()),
                            yaml::positionAt(source, offset).line, cause));
}

Section Section::open(const std::filesystem::path& path) {
  auto text = readText(path);
  if (!text) throw Refusal(fmt::format("kubeconfig {}: {}", model::printable(path.string()), text.error().message));
  const auto file = std::make_shared<File>(File{.path = path, .source = std::move(*text)});
  auto [documents, fault] = yaml::load(file->source);
  if (fault) file->refuseAt(fault->offset, describeFault(*fault));
  if (documents.size() > 1) {
    file->refuseAt(documents[1].offset, "there is more than one YAML document; list separate files in KUBECONFIG");
  }
  if (!documents.empty()) file->root = std::move(documents.front());
  return {file->root, file};
}

Section::Section(const yaml::Node& node, std::shared_ptr<const File> file) : node_(&node), file_(std::move(file)) {
  if (!node.isMap() && !isBlank(node)) {
    refuseTypography(node.text, node.offset);
    file_->refuseAt(node.offset, "expected keys and values, as in `key: value`");
  }
  std::set<std::string_view> seen;
  for (const yaml::Node& entry : node.children) {
    refuseTypography(entry.key, entry.keyOffset);
    if (!seen.insert(entry.key).second) file_->refuseAt(entry.keyOffset, describeKey(entry.key) + " appears twice");
  }
}

bool Section::has(std::string_view key) const {
  return !isBlank(value(key));
}

std::string Section::text(std::string_view key) const {
  const yaml::Node& found = value(key);
  if (!found.children.empty()) refuse(key, "expected a single value");
  // Further in, such a character may be part of a name or a path.
  if (!found.quoted)
    refuseTypography(std::string_view(found.text).substr(0, model::firstRune(found.text).length), found.offset);
  return found.text;
}

bool Section::flag(std::string_view key) const {
  const std::string word = model::lowerCase(text(key));
  if (word == "true" || word == "yes" || word == "on") return true;
  if (word == "false" || word == "no" || word == "off" || word.empty()) return false;
  refuse(key, "expected true or false");
}

const std::vector<yaml::Node>& Section::items(std::string_view key) const {
  if (has(key) && !value(key).isList()) refuse(key, "expected a list");
  return value(key).children;
}

std::vector<std::string> Section::texts(std::string_view key) const {
  std::vector<std::string> texts;
  for (const yaml::Node& item : items(key)) {
    if (!item.isScalar()) refuse(key, "expected a list of strings");
    texts.push_back(item.text);
  }
  return texts;
}

Section Section::section(std::string_view key) const {
  return {value(key), file_};
}

std::vector<Section> Section::sections(std::string_view key) const {
  std::vector<Section> sections;
  for (const yaml::Node& item : items(key)) sections.push_back(Section(item, file_));
  return sections;
}

std::string Section::path(std::string_view key) const {
  const std::string written = text(key);
  return written.empty() ? written : (std::filesystem::absolute(file_->path).parent_path() / written).string();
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

void Section::refuseOtherKeys(std::initializer_list<std::string_view> known) const {
  for (const yaml::Node& entry : node_->children) {
    if (isBlank(entry) || std::ranges::find(known, entry.key) != known.end()) continue;
    file_->refuseAt(entry.keyOffset, describeKey(entry.key) + " is not known here; check its spelling and indentation");
  }
}

void Section::refuse(std::string_view key, std::string_view cause) const {
  file_->refuseAt(has(key) ? value(key).keyOffset : node_->offset, fmt::format("{}: {}", key, cause));
}

void Section::refuseTypography(std::string_view text, std::size_t offset) const {
  if (const auto fault = yaml::findTypography(text)) file_->refuseAt(offset, describeFault(*fault));
}

}  // namespace draino::kubeconfig
