#include <fmt/core.h>

#include <algorithm>

#include "values/time_zones.hpp"
#include "values/values.hpp"

namespace draino::policy {
namespace {

constexpr std::array<std::string_view, 7> kDayNames{"Monday", "Tuesday",  "Wednesday", "Thursday",
                                                    "Friday", "Saturday", "Sunday"};

std::optional<std::size_t> dayNamed(std::string_view text) {
  for (std::size_t day = 0; day < kDayNames.size(); ++day) {
    if (text.size() >= 3 && model::lowerCase(kDayNames.at(day)).starts_with(model::lowerCase(text))) return day;
  }
  return std::nullopt;
}

model::Result<std::bitset<7>> parseDays(std::string_view text) {
  std::bitset<7> days;
  for (const std::string_view range : model::split(text, ',')) {
    const auto [from, to] = cutAt(range, '-');
    const auto first = dayNamed(from);
    const auto last = dayNamed(to.value_or(from));
    if (!first || !last) return model::Error{model::quote(range) + " is not a day or a range, such as Sat or Mon-Fri"};
    for (std::size_t day = *first; day != *last; day = (day + 1) % days.size()) days.set(day);
    days.set(*last);
  }
  return days;
}

model::Result<std::chrono::minutes> parseClock(std::string_view text) {
  const auto [hours, minutes] = cutAt(text, ':');
  const auto isNumber = [](std::string_view digits) {
    return !digits.empty() && digits.size() <= 2 && digits.find_first_not_of("0123456789") == std::string_view::npos;
  };
  if (minutes && minutes->size() == 2 && isNumber(hours) && isNumber(*minutes) && minutes->front() < '6') {
    const std::chrono::minutes clock(std::stoi(std::string(hours)) * 60 + std::stoi(std::string(*minutes)));
    if (clock <= std::chrono::days(1)) return clock;
  }
  return model::Error{model::quote(text) + " is not a time of day from \"00:00\" to \"24:00\""};
}

model::Result<std::string> parseTimeZone(std::string_view text) {
  const std::string name(model::trim(text));
  if (model::lowerCase(name) == "utc") return std::string("UTC");
  if (findTimeZone(name)) return name;
  return model::Error{model::quote(text) + " is not in the time zone database, where names are like Europe/Berlin"};
}

std::bitset<7> readDays(Reader& reader, const yaml::Node& node) {
  std::bitset<7> days;
  const auto items = reader.items(node);
  if (items.empty()) reader.error(node.offset, "the window has no days", "name some, or leave days out for every day");
  for (const yaml::Node& item : items) {
    std::bitset<7> more;
    reader.into(more, item, parseDays);
    days |= more;
  }
  return days;
}

Window readWindow(Reader& reader, const yaml::Node& node) {
  const std::size_t errors = reader.errorCount();
  const auto [days, start, end, timeZone] = reader.fieldsNamed(node, "days", "start", "end", "timeZone");
  Window window;
  window.days = days != nullptr ? readDays(reader, *days) : std::bitset<7>().set();
  if (start != nullptr) reader.into(window.start, *start, parseClock);
  if (end != nullptr) reader.into(window.end, *end, parseClock);
  if (timeZone != nullptr) reader.into(window.timeZone, *timeZone, parseTimeZone);
  if (reader.errorCount() != errors) return window;
  if ((start == nullptr) != (end == nullptr) || (start == nullptr && days == nullptr)) {
    reader.error(node.offset, "a window needs both a start and an end, or else only days");
  } else if (window.start == std::chrono::days(1)) {
    reader.error(start->offset, "a window cannot start at 24:00", "write \"00:00\", on the next day");
  }
  window.end %= std::chrono::days(1);
  return window;
}

yaml::Node writeClock(std::chrono::minutes clock) {
  return yaml::Node::string(fmt::format("{:02}:{:02}", clock.count() / 60, clock.count() % 60));
}

}  // namespace

std::vector<Window> readWindowList(Reader& reader, const yaml::Node& node) {
  std::vector<Window> windows;
  const auto items = reader.items(node);
  if (items.size() == 1 && isWord(items.front(), "always")) return windows;
  for (const yaml::Node& item : items) windows.push_back(readWindow(reader, item));
  return windows;
}

void readWindows(Reader& reader, const yaml::Node& node, Policy& policy) {
  policy.windows = readWindowList(reader, node);
}

yaml::Node writeWindow(const Window& window) {
  yaml::Node days = yaml::Node::list();
  for (std::size_t day = 0; day < kDayNames.size(); ++day) {
    if (window.days[day]) days.children.push_back(yaml::Node::string(kDayNames.at(day).substr(0, 3)));
  }
  yaml::Node map = yaml::Node::map();
  map.add("days", std::move(days)).add("start", writeClock(window.start)).add("end", writeClock(window.end));
  map.add("timeZone", yaml::Node::string(window.timeZone));
  return map;
}

}  // namespace draino::policy
