#include <fmt/format.h>

#include <ostream>

#include "command.hpp"

namespace draino::cli {
namespace {

constexpr std::string_view kCompletionUsage = R"(Usage: drainoctl completion bash|zsh|fish

Prints a script that completes drainoctl's commands and flags in that shell.

Examples:
  source <(drainoctl completion bash)
  drainoctl completion zsh > "${fpath[1]}/_drainoctl"
  drainoctl completion fish > ~/.config/fish/completions/drainoctl.fish
)";

std::string asWords(const std::vector<std::string_view>& words) {
  return fmt::format("{}", fmt::join(words, " "));
}

std::vector<options::Flag> visibleFlags(const Command& command) {
  std::vector<options::Flag> flags = command.flags;
  std::ranges::move(sharedFlags(), std::back_inserter(flags));
  return flags;
}

/// For the inside of single quotes, and of zsh's brackets.
std::string bareHelp(std::string_view help) {
  std::string text(help);
  std::erase_if(text, [](char c) { return std::string_view("'[]:\\").find(c) != std::string_view::npos; });
  return text;
}

std::string bashCompletion(const std::vector<Command>& commands) {
  std::vector<std::string_view> names;
  std::string cases;
  for (const Command& command : commands) {
    names.push_back(command.name);
    std::string flags;
    for (const options::Flag& flag : visibleFlags(command)) flags += (flags.empty() ? "--" : " --") + flag.name;
    cases += fmt::format("    {}) flags=\"{}\" formats=\"{}\" verbs=\"{}\" ;;\n", command.name, flags,
                         asWords(command.formats), asWords(command.verbs));
  }
  return fmt::format(R"sh(# shellcheck shell=bash
_drainoctl() {{
  local current=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD - 1]}}
  local word command="" flags="--help --version" formats="text json" verbs="" choices=""
  for word in "${{COMP_WORDS[@]:1:COMP_CWORD-1}}"; do
    [[ -z $command && " {0} " == *" $word "* ]] && command=$word
  done
  case $command in
{1}  esac
  for word in "${{COMP_WORDS[@]:1:COMP_CWORD-1}}"; do
    [[ " $verbs " == *" $word "* ]] && verbs=""
  done
  if [[ $previous == -o || $previous == --output ]]; then
    choices=$formats
  elif [[ $current == -* ]]; then
    choices=$flags
  elif [[ -z $command && $previous != -* ]]; then
    choices="{0}"
  elif [[ $previous != -* || $previous == --platform ]]; then
    choices=$verbs
  fi
  COMPREPLY=()
  while read -r word; do COMPREPLY+=("$word"); done < <(compgen -W "$choices" -- "$current")
}}
complete -o default -F _drainoctl drainoctl kubectl-draino
)sh",
                     fmt::join(names, " "), cases);
}

std::string zshFlagSpecs(const Command& command, const options::Flag& flag) {
  const bool isSwitch = flag.shape == options::Flag::Shape::Switch;
  const std::string values = flag.name == "output" ? fmt::format("({})", asWords(command.formats))
                             : takesFile(flag)     ? "_files"
                                                   : " ";
  const std::string tail =
      fmt::format("[{}]{}", bareHelp(flag.help), isSwitch ? "" : fmt::format(":{}:{}", flag.placeholder, values));
  const char* repeats = flag.shape == options::Flag::Shape::List ? "*" : "";
  std::string specs = fmt::format(" \\\n      '{}--{}{}{}'", repeats, flag.name, isSwitch ? "" : "=", tail);
  if (flag.letter != 0) specs += fmt::format(" \\\n      '{}-{}{}{}'", repeats, flag.letter, isSwitch ? "" : "+", tail);
  return specs;
}

std::string zshCompletion(const std::vector<Command>& commands) {
  std::string described;
  std::string cases;
  for (const Command& command : commands) {
    described += fmt::format("    '{}:{}'\n", command.name, bareHelp(command.summary));
    cases += fmt::format("    {}) _arguments", command.name);
    for (const options::Flag& flag : visibleFlags(command)) cases += zshFlagSpecs(command, flag);
    if (command.name == "validate") cases += " '*:path:_files'";
    if (!command.verbs.empty()) cases += fmt::format(" '1:argument:({})' '*: '", asWords(command.verbs));
    cases += " ;;\n";
  }
  return fmt::format(R"sh(#compdef drainoctl kubectl-draino
_drainoctl() {{
  local -a known=(
{}  )
  if (( CURRENT == 2 )); then
    _describe command known
    return
  fi
  shift words
  (( CURRENT-- ))
  case $words[1] in
{}  esac
}}
if [[ $funcstack[1] == _drainoctl ]]; then _drainoctl "$@"; else compdef _drainoctl drainoctl kubectl-draino; fi
)sh",
                     described, cases);
}

std::string fishCompletion(const std::vector<Command>& commands) {
  std::string script = "complete -c drainoctl -f\ncomplete -c kubectl-draino -w drainoctl\n";
  for (const Command& command : commands) {
    script += fmt::format("complete -c drainoctl -n __fish_use_subcommand -a {} -d '{}'\n", command.name,
                          bareHelp(command.summary));
    // A verb of roll has the name of a command.
    const std::string start = fmt::format("complete -c drainoctl -n '__fish_seen_subcommand_from {}{}'", command.name,
                                          command.name == "status" ? "; and not __fish_seen_subcommand_from roll" : "");
    if (command.name == "validate") script += start + " -F\n";
    if (!command.verbs.empty()) script += fmt::format("{} -a '{}'\n", start, asWords(command.verbs));
    for (const options::Flag& flag : visibleFlags(command)) {
      script += fmt::format("{} -l {} -d '{}'", start, flag.name, bareHelp(flag.help));
      if (flag.letter != 0) script += fmt::format(" -s {}", flag.letter);
      if (flag.shape != options::Flag::Shape::Switch) script += takesFile(flag) ? " -r -F" : " -x";
      script += flag.name == "output" ? fmt::format(" -a '{}'\n", asWords(command.formats)) : "\n";
    }
  }
  return script;
}

Exit runCompletion(const Invocation& call) {
  const std::string shell = call.line.arguments.size() == 1 ? call.line.arguments.front() : "";
  if (shell != "bash" && shell != "zsh" && shell != "fish") return call.trouble("completion takes bash, zsh or fish");
  const auto write = shell == "bash" ? bashCompletion : shell == "zsh" ? zshCompletion : fishCompletion;
  const std::string script = write(allCommands());
  if (call.json) {
    call.console.out << yaml::toJson(yaml::Node::map().add("script", yaml::Node::string(script)), 2) << '\n';
  } else {
    call.console.out << script;
  }
  return Exit::Fine;
}

}  // namespace

Command completionCommand() {
  return {.name = "completion",
          .summary = "Print a completion script for bash, zsh or fish",
          .usage = kCompletionUsage,
          .run = runCompletion,
          .verbs = {"bash", "zsh", "fish"}};
}

}  // namespace draino::cli
