#include "json_log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/base_sink.h>

#include <array>
#include <mutex>

#include "draino/kube/json_writer.hpp"
#include "json_log_queue.hpp"

namespace draino::service {
namespace {

spdlog::level::level_enum toSpdlog(controller::Level level) {
  constexpr std::array kLevels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn, spdlog::level::err};
  return kLevels.at(static_cast<std::size_t>(level));
}

class QueueSink final : public spdlog::sinks::base_sink<std::mutex> {
  void sink_it_(const spdlog::details::log_msg& message) override {
    if (dropped_ > 0) {
      const std::string note = R"("msg":"log lines were dropped","lines":")" + std::to_string(dropped_) + "\"}";
      if (push({message.logger_name, spdlog::level::warn, note})) dropped_ = 0;
    }
    if (!push(message)) ++dropped_;
  }
  void flush_() override {}

  bool push(const spdlog::details::log_msg& message) {
    spdlog::memory_buf_t line;
    formatter_->format(message, line);
    return queue_.push({line.data(), line.size()});
  }

  LogQueue queue_;
  std::size_t dropped_ = 0;
};

}  // namespace

JsonLog::JsonLog(bool debug) : logger_(std::make_shared<spdlog::logger>("draino", std::make_shared<QueueSink>())) {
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
