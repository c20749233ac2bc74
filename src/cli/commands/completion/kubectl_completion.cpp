#include "commands/completion/kubectl_completion.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "command.hpp"

namespace draino::cli {
namespace {

constexpr std::string_view kOfferFiles = ":0\n";
constexpr std::string_view kOfferNoFiles = ":4\n";

/// What the words before the cursor have settled.
struct TypedWords {
  const Command* command = nullptr;
  std::vector<options::Flag> flags = sharedFlags();
  bool hasArgument = false;
  /// The flag whose value comes next.
  std::string awaitsValue;

  const options::Flag* findFlag(std::string_view word) const {
    const auto found = std::ranges::find_if(flags, [&](const options::Flag& flag) {
      return word == "--" + flag.name || word == std::string{'-', flag.letter};
    });
    return found == flags.end() ? nullptr : &*found;
  }

  void take(const std::string& word, const std::vector<Command>& commands) {
    if (!std::exchange(awaitsValue, "").empty()) return;
    if (word.starts_with('-')) {
      const options::Flag* flag = findFlag(word);
      if (flag != nullptr && flag->shape != options::Flag::Shape::Switch) awaitsValue = word;
    } else if (command != nullptr) {
      hasArgument = true;
    } else if (const auto named = std::ranges::find(commands, word, &Command::name); named != commands.end()) {
      command = &*named;
      flags.insert(flags.begin(), command->flags.begin(), command->flags.end());
    }
  }
};

}  // namespace

std::string kubectlCompletions(std::span<const std::string> words) {
  const std::vector<Command> commands = allCommands();
  std::string_view partial = words.empty() ? std::string_view() : words.back();
  TypedWords typed;
  for (const std::string& word : words.first(words.empty() ? 0 : words.size() - 1)) {
    if (word == "--") return std::string(kOfferNoFiles);
    typed.take(word, commands);
  }
  if (const std::size_t equals = partial.find('='); partial.starts_with('-') && equals != std::string_view::npos) {
    typed.awaitsValue = partial.substr(0, equals);
    partial.remove_prefix(equals + 1);
  }

  std::string lines;
  const auto offer = [&](std::string_view choice, std::string_view help = {}) {
    if (choice.starts_with(partial)) lines += fmt::format("{}{}{}\n", choice, help.empty() ? "" : "\t", help);
  };
  bool files = false;
  if (!typed.awaitsValue.empty()) {
    const options::Flag* flag = typed.findFlag(typed.awaitsValue);
    files = flag != nullptr && takesFile(*flag);
    if (flag != nullptr && flag->name == "output")
      std::ranges::for_each(typed.command != nullptr ? typed.command->formats : Command().formats, offer);
  } else if (partial.starts_with('-')) {
    for (const options::Flag& flag : typed.flags) offer("--" + flag.name, flag.help);
  } else if (typed.command == nullptr) {
    for (const Command& command : commands) offer(command.name, command.summary);
  } else {
    files = typed.command->name == "validate";
    if (!typed.hasArgument) std::ranges::for_each(typed.command->verbs, offer);
  }
  return lines.append(files ? kOfferFiles : kOfferNoFiles);
}

}  // namespace draino::cli
