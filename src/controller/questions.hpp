// Answers tenants' questions, in slices and by turns.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "context.hpp"
#include "draino/kube/list.hpp"
#include "draino/plan/answerer.hpp"

namespace draino::controller {

/// Answers each ConfigMap's `draino/question`. All questions together get a fifth of the loop's time, in short slices,
/// and the namespace that has cost least of late goes first.
class Questions {
 public:
  explicit Questions(const Context& context) : context_(context) {}

  void take(const model::ConfigMap& configMap);
  void remove(const std::string& ns) { asked_.erase(ns); }
  /// A question waits while its namespace's last edit is unread, or another installation serves it.
  void setAnswerable(const std::string& ns, bool answerable, bool textRejected);
  /// Only for the leader.
  void answerDue();
  std::optional<model::Instant> nextDue() const;

 private:
  struct Asked {
    std::string id;
    std::string uid;
    /// Empty once it is answered.
    std::string text;
    bool answerable = false;
    bool textRejected = false;
    int failedWrites = 0;
    int failedPatches = 0;
    std::unique_ptr<plan::Answerer> answerer;
    model::Instant startedAt;
    model::Duration work{};
    /// What the text repeats. None if its asker does not offer to confirm it.
    std::optional<std::string> confirmation;
    /// The last that this process has set, if any.
    std::string challenge;
    model::Instant challengeEndsAt;

    bool awaitsConfirmation() const { return !challenge.empty() && confirmation != challenge; }
    bool mayChangeNodesAt(model::Instant now) const {
      return !confirmation || (!challenge.empty() && confirmation == challenge && now < challengeEndsAt);
    }
  };

  /// What a namespace's questions have cost. It outlasts the ConfigMap.
  struct Account {
    /// In milliseconds, as of `chargedAt`. It fades.
    double cost = 0;
    model::Instant chargedAt;
    model::Instant nextStart;
    bool writing = false;
    std::unique_ptr<kube::Lister> rereading;

    double costAt(model::Instant now) const;
  };

  using Entry = std::map<std::string, Asked>::value_type;

  /// When the question can next be worked on, if at all.
  std::optional<model::Instant> dueAt(const Entry& entry) const;
  double costOf(const std::string& ns) const;
  void charge(const std::string& ns, model::Duration work);
  void makeRoom();
  void work(const std::string& ns, Asked& asked);
  /// Makes sure that the question stands, sends the answer's patches of nodes, and then the answer.
  void carryOut(const std::string& ns, Asked& asked, plan::Answer answer);
  void challenge(const std::string& ns, Asked& asked);
  /// Null if the namespace's question is no longer this text.
  Asked* findAsked(const std::string& ns, const std::string& text);
  void patchIfStillAsked(const std::string& ns, const std::string& text, plan::Answer answer,
                         const kube::Listed<std::vector<model::ConfigMap>>& stored);
  void patchNodes(const std::string& ns, const std::string& text, plan::Answer answer);
  void patched(const std::string& ns, plan::Answer answer, const model::Outcome& worst);
  void send(const std::string& ns, Asked& asked, const plan::Answer& answer);
  void sent(const std::string& ns, const std::string& id, const model::Outcome& outcome);

  const Context& context_;
  std::map<std::string, Asked> asked_;
  std::map<std::string, Account> accounts_;
  model::Instant restUntil_;
  model::Instant nextStart_;
  kube::Lifetime lifetime_;
};

}  // namespace draino::controller
