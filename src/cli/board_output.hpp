#pragma once

#include <cstddef>
#include <map>
#include <string>

#include "board.hpp"
#include "draino/cli/run.hpp"
#include "draino/yaml/node.hpp"

namespace draino::cli {

/// By node, the most pods that its drain has been seen to have left. A node that is here gets a progress bar.
using DrainSizes = std::map<std::string, std::size_t>;

void printBoard(const Board& board, const DrainSizes& sizes, const Console& console);
/// The whole story of each of the board's nodes.
void printNodeStories(const Board& board, const DrainSizes& sizes, const Console& console);
yaml::Node boardAsJson(const Board& board);

}  // namespace draino::cli
