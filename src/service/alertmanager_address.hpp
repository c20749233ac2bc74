// Where Alertmanager is: an address, or a file that holds one.
#pragma once

#include <optional>
#include <string>

#include "web_client.hpp"

namespace draino::service {

class AlertmanagerAddress {
 public:
  /// At most one of the two is set.
  AlertmanagerAddress(std::string url, std::string file) : url_(std::move(url)), file_(std::move(file)) {}

  bool isSet() const { return !url_.empty() || !file_.empty(); }
  /// Reads the file each time, so that a new password needs no restart.
  model::Result<WebClient> client();

 private:
  std::string url_;
  std::string file_;
  std::optional<WebClient> client_;
};

}  // namespace draino::service
