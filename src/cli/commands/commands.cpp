// The commands of drainoctl. To add one, give it a folder here, declare its function below and put it in the list.
#include "command.hpp"

namespace draino::cli {

Command validateCommand();
Command planCommand();
Command auditCommand();
Command statusCommand();
Command dashboardCommand();
Command rollCommand();
Command drainCommand();
Command releaseCommand();
Command historyCommand();
Command migrateCommand();
Command uninstallCommand();
Command completionCommand();

// In the order of --help.
std::vector<Command> allCommands() {
  return {validateCommand(),  planCommand(),    auditCommand(),     statusCommand(),
          dashboardCommand(), rollCommand(),    drainCommand(),     releaseCommand(),
          historyCommand(),   migrateCommand(), uninstallCommand(), completionCommand()};
}

}  // namespace draino::cli
