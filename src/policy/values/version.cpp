#include "values/version.hpp"

#include <re2/re2.h>
#include <algorithm>
#include <tuple>

#include "draino/model/text.hpp"

namespace draino::policy {
namespace {

std::vector<std::string> allMatches(const std::string& text, const RE2& pattern) {
  std::vector<std::string> found;
  re2::StringPiece unread(text);
  for (std::string each; RE2::FindAndConsume(&unread, pattern, &each);) found.push_back(each);
  return found;
}

Version::Numbers numbersIn(const std::string& text) {
  static const RE2 digits(R"((\d+))");
  return allMatches(text, digits);
}

/// `rest` is what follows the numbers and any prerelease.
void readRelease(std::string rest, Version& version) {
  // A commit's hash may be all digits. Debian's own release says only what a kernel was built for, as does `686`.
  static const RE2 build(R"((?:-eks-|\+)[0-9a-f]{7,}\b|[+.](?:deb\d+|bpo\.\d+)|-686\b)");
  // A vendor's name may come first, as in `-gke.1014001`, `+k3s1` and ` sp5`.
  static const RE2 release(
      R"((?:[-+_.]|[-+](?:k3s|k0s\.|rke2r|arch|[a-z]+[-.])| (?:sp|u))(\d+(?:[-._]\d+)*)(?:$|([^a-z0-9].*)))");
  RE2::GlobalReplace(&rest, build, "");
  std::string numbers;
  std::string after;
  if (!RE2::FullMatch(rest, release, &numbers, &after)) return;
  version.release = numbersIn(numbers);
  version.wholeRelease = !after.empty();
}

/// What is missing counts as 0.
std::strong_ordering compareNumbers(const Version::Numbers& a, const Version::Numbers& b, std::size_t count) {
  const auto valueAt = [](const Version::Numbers& numbers, std::size_t index) {
    std::string_view digits = index < numbers.size() ? std::string_view(numbers[index]) : "";
    digits.remove_prefix(std::min(digits.find_first_not_of('0'), digits.size()));
    return std::pair(digits.size(), digits);
  };
  for (std::size_t index = 0; index < count; ++index) {
    if (const auto order = valueAt(a, index) <=> valueAt(b, index); std::is_neq(order)) return order;
  }
  return std::strong_ordering::equal;
}

std::strong_ordering compareWhole(const Version::Numbers& a, const Version::Numbers& b) {
  return compareNumbers(a, b, std::max(a.size(), b.size()));
}

/// Red Hat CoreOS went by OpenShift's versions up to 418.94, which is 4.18, and by RHEL's from 9.6.
bool isNumberedAsOpenShift(const Version& version) {
  return version.numbers.front().size() > 1 && version.numbers.front().starts_with('4');
}

}  // namespace

std::optional<Version> readVersion(std::string_view text) {
  static const RE2 whole(R"((|.*?[\s(])v?(\d+(?:\.\d+)*)(?:[-+_.~](alpha|beta|rc)((?:\.?\d+)*))?(.*))");
  static const RE2 word(R"(([a-z0-9]+))");
  Version version;
  std::string product;
  std::string numbers;
  std::string ofPrerelease;
  std::string rest;
  if (!RE2::FullMatch(model::lowerCase(text), whole, &product, &numbers, &version.prerelease, &ofPrerelease, &rest))
    return std::nullopt;
  version.product = allMatches(product, word);
  version.numbers = numbersIn(numbers);
  version.prereleaseNumbers = numbersIn(ofPrerelease);
  readRelease(std::move(rest), version);
  return version;
}

std::optional<std::strong_ordering> compareVersions(const Version& version, const Version& bound) {
  const auto names = [&](const std::string& word) { return std::ranges::count(version.product, word) > 0; };
  if (!std::ranges::all_of(bound.product, names)) return std::nullopt;
  if (names("coreos") && !names("fedora") && isNumberedAsOpenShift(version) != isNumberedAsOpenShift(bound))
    return isNumberedAsOpenShift(bound) <=> isNumberedAsOpenShift(version);

  const std::strong_ordering exact = compareWhole(version.numbers, bound.numbers);
  const auto stage = [](const Version& each) { return std::pair(each.prerelease.empty(), each.prerelease); };
  if (std::is_eq(exact) && stage(version) != stage(bound)) return stage(version) <=> stage(bound);
  if (bound.prerelease.empty() && bound.release.empty())
    return compareNumbers(version.numbers, bound.numbers, bound.numbers.size());
  if (std::is_neq(exact)) return exact;
  const auto order = compareNumbers(version.prereleaseNumbers, bound.prereleaseNumbers, bound.prereleaseNumbers.size());
  if (std::is_neq(order)) return order;
  return bound.wholeRelease ? compareWhole(version.release, bound.release)
                            : compareNumbers(version.release, bound.release, bound.release.size());
}

}  // namespace draino::policy
