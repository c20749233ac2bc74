#include <fstream>
#include <sstream>

#include "draino/yaml/load.hpp"
#include "helpers.hpp"

namespace draino::policy::testing {

TEST_CASE("the JSON Schema has exactly the parser's keys, in their order") {
  std::ostringstream text;
  text << std::ifstream(DRAINO_SOURCE_DIR "/configs/policy.schema.json").rdbuf();
  const yaml::Loaded schema = yaml::load(text.str());
  REQUIRE(schema.documents.size() == 1);

  std::string described;
  for (const yaml::Node& key : schema.documents.front()["definitions"]["policy"]["properties"].children) {
    described += key.key + ' ';
  }
  std::string parsed;
  for (const Key& key : keys()) parsed += std::string(key.name) + ' ';
  CHECK(described == parsed);
}

}  // namespace draino::policy::testing
