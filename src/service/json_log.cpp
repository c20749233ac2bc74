#include "json_log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <array>

#include "draino/kube/json_writer.hpp"

namespace draino::service {
namespace {

spdlog::level::level_enum toSpdlog(controller::Level level) {
  constexpr std::array kLevels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn, spdlog::level::err};
  return kLevels.at(static_cast<std::size_t>(level));
}

}  // namespace

JsonLog::JsonLog(bool debug)
    : logger_(std::make_shared<spdlog::logger>("draino", std::make_shared<spdlog::sinks::stderr_sink_mt>())) {
  logger_->set_pattern(R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l",%v)", spdlog::pattern_time_type::utc);
  logger_->set_level(debug ? spdlog::level::debug : spdlog::level::info);
}

bool JsonLog::wants(controller::Level level) const {
  return logger_->should_log(toSpdlog(level));
}

void JsonLog::write(controller::Level level, std::string_view message, const controller::Fields& fields) {
  if (!wants(level)) return;
  kube::JsonWriter json;
  json.beginObject().field("msg", message);
  for (const auto& [name, value] : fields) {
    if (!value.empty()) json.field(name, value);
  }
  // The pattern has opened the object.
  logger_->log(toSpdlog(level), std::string_view(json.endObject().text()).substr(1));
}

}  // namespace draino::service
