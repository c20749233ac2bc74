// Passes the dashboard's data between threads.
#pragma once

#include <chrono>
#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "draino/model/result.hpp"

namespace draino::cli::dashboard {

/// Hands documents from the one thread that reads the cluster to those that serve the page. A document is made only
/// while a page keeps asking for it. Safe from any thread.
class Feed {
 public:
  using Clock = std::chrono::steady_clock;

  struct Document {
    /// JSON, or why there is none.
    model::Result<std::string> content;
    std::string tag;
  };

  /// Waits a moment for a document that is not made yet. Null if it still is not.
  std::shared_ptr<const Document> ask(const std::string& name);

  /// The documents that are asked for, and whose time to be made again has come.
  std::vector<std::string> due();
  void publish(const std::string& name, model::Result<std::string> content, Clock::time_point againAt);

  /// The cluster has just been read, and will be by `nextBy` at the latest.
  void confirm(Clock::time_point nextBy);
  void doubt(std::string cause);
  /// JSON: how old the documents are, and why they may be out of date.
  std::string freshness() const;

 private:
  struct Entry {
    std::shared_ptr<const Document> document;
    Clock::time_point askedAt;
    Clock::time_point againAt;
  };

  mutable std::mutex mutex_;
  std::condition_variable published_;
  std::map<std::string, Entry> entries_;
  Clock::time_point confirmedAt_ = Clock::now();
  Clock::time_point nextBy_ = Clock::time_point::max();
  std::string doubt_;
};

}  // namespace draino::cli::dashboard
