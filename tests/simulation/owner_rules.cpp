#include "owner_rules.hpp"

#include <fmt/format.h>

namespace draino::sim {

std::vector<OwnerRule> randomOwnerRules(Dice& dice) {
  std::vector<OwnerRule> rules(static_cast<std::size_t>(dice.between(1, 3)));
  for (OwnerRule& rule : rules) {
    rule.half = dice.oneOf({"", "", "odd", "even"});
    rule.firstFour = dice.chance(20);
    if (dice.chance(35)) rule.evict = dice.chance(75);
    if (dice.chance(30)) rule.maxGracePeriod = dice.oneOf<Duration>({3s, 45s, 10min});
    if (dice.chance(35)) rule.surgeOnCordon = dice.chance(90);
    if (dice.chance(35)) rule.handshake = dice.oneOf<Duration>({20s, 2min, 150s});
    const bool empty = !rule.evict && !rule.maxGracePeriod && !rule.surgeOnCordon && !rule.handshake;
    if (empty || dice.chance(60)) rule.surge = dice.chance(90);
  }
  return rules;
}

std::string ownerRulesText(const std::vector<OwnerRule>& rules) {
  std::string text = rules.empty() ? "" : "workloads:\n";
  for (const OwnerRule& rule : rules) {
    std::vector<std::string> lines;
    if (!rule.half.empty()) lines.push_back("selector: half=" + rule.half);
    if (rule.firstFour) lines.emplace_back("nameRegex: '^[a-z]+-app[1-4]-.*'");
    if (rule.evict) lines.push_back(fmt::format("evict: {}", *rule.evict));
    if (rule.maxGracePeriod) lines.push_back("maxGracePeriod: " + model::formatDuration(*rule.maxGracePeriod));
    if (rule.surge) lines.push_back(fmt::format("surge: {}", *rule.surge));
    if (rule.surgeOnCordon) lines.push_back(fmt::format("surgeOnCordon: {}", *rule.surgeOnCordon));
    if (rule.handshake) lines.push_back("handshake: " + model::formatDuration(*rule.handshake));
    text += fmt::format("- {}\n", fmt::join(lines, "\n  "));
  }
  return text;
}

OwnerRule ruleFor(const std::vector<OwnerRule>& rules, const std::string& podName, const std::string& half) {
  const char number = podName.at(podName.find("-app") + 4);
  OwnerRule found;
  for (const OwnerRule& rule : rules) {
    if ((!rule.half.empty() && rule.half != half) || (rule.firstFour && number > '4')) continue;
    const auto take = [&](auto key) {
      if (!(found.*key).has_value()) found.*key = rule.*key;
    };
    take(&OwnerRule::evict);
    take(&OwnerRule::maxGracePeriod);
    take(&OwnerRule::surge);
    take(&OwnerRule::surgeOnCordon);
    take(&OwnerRule::handshake);
  }
  return found;
}

}  // namespace draino::sim
