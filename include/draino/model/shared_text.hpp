// A string whose copies share their memory.
#pragma once

#include <string>
#include <utility>

#include "draino/model/shared.hpp"

namespace draino::model {

/// Text that many objects can hold in one copy. It reads as a `const std::string&`.
class SharedText {
 public:
  SharedText() = default;
  SharedText(std::string text) : text_(std::move(text)) {}
  SharedText(const char* text) : SharedText(std::string(text)) {}
  explicit SharedText(Shared<std::string> text) : text_(std::move(text)) {}

  const std::string& text() const {
    static const std::string none;
    return text_ ? *text_ : none;
  }
  operator const std::string&() const { return text(); }
  bool empty() const { return text().empty(); }

  bool operator==(const SharedText& other) const { return text_ == other.text_ || text() == other.text(); }
  bool operator==(const std::string& other) const { return text() == other; }
  bool operator==(const char* other) const { return text() == other; }

 private:
  Shared<std::string> text_;
};

}  // namespace draino::model
