#include "draino/model/text.hpp"
#include "helpers.hpp"

namespace draino::policy::testing {

TEST_CASE("durations are Go's, plus days") {
  for (const auto& [text, expected] : Cases{{"0", "0s"},
                                            {"90s", "1m30s"},
                                            {"1.5h", "1h30m"},
                                            {"36h", "1d12h"},
                                            {".5s", "500ms"},
                                            {" +2d ", "2d"},
                                            {"1ns", "1ms"},
                                            {"1500\u00b5s", "2ms"}}) {
    CHECK(model::formatDuration(*model::parseDuration(text)) == expected);
  }
  for (const auto& [text, expected] : Cases{{"30", "needs a unit, such as 30s"},
                                            {"-1s", "negative"},
                                            {"", "not a duration"},
                                            {"1h30", "not a duration"},
                                            {"5M", "not a duration"},
                                            {".s", "not a duration"},
                                            {"99999999999999999999999d", "100 years"},
                                            {"36500d1s", "100 years"}}) {
    checkContains(model::parseDuration(text).error().message, expected);
  }
}

TEST_CASE("timestamps are RFC 3339") {
  for (const auto& [text, expected] : Cases{{"2024-02-29T23:59:59Z", "2024-02-29T23:59:59.000000Z"},
                                            {"2024-03-01T01:00:00.123456+02:00", "2024-02-29T23:00:00.123000Z"},
                                            {"0001-01-01T00:00:00Z", "0001-01-01T00:00:00.000000Z"},
                                            {"9999-12-31T23:59:59.9Z", "9999-12-31T23:59:59.900000Z"}}) {
    CHECK(model::formatPreciseTimestamp(model::parseTimestamp(text).value()) == expected);
  }
  for (const char* text : {"", "2023-02-29T00:00:00Z", "2024-01-01T24:00:00Z", "2024-01-01T00:00:00",
                           "2024-01-01T00:00:00.Z", "2024-01-01T00:00:00Zx"}) {
    CHECK_FALSE(model::parseTimestamp(text));
  }
}

TEST_CASE("a share is a count, or a percentage rounded up") {
  CHECK(model::parseShare("33%")->of(10) == 4);
  CHECK(model::parseShare("3")->of(100) == 3);
  for (const char* text : {"", "%", "-1", "101%", "0.5", "99999999999"}) CHECK_FALSE(model::parseShare(text));
}

TEST_CASE("selectors match as kubectl's do") {
  const model::Labels labels{{"pool", "a"}, {"cores", "8"}, {"empty", ""}};
  for (const char* text : {"pool=a", "pool == a", "pool in (b, a)", "absent!=a", "absent notin (a)", "pool,!absent",
                           "cores>7,cores<9", "empty="}) {
    CHECK_MESSAGE(model::parseSelector(text)->matches(labels), std::string(text));
  }
  for (const char* text : {"pool=A", "pool!=a", "absent", "!pool", "pool=a,cores>8", "pool>1", "absent="}) {
    CHECK_MESSAGE(!model::parseSelector(text)->matches(labels), std::string(text));
  }
  for (const char* text : {"", " ", "a=b,", "a=b c", "a in b", "a in (b", "a>b", "=b", "a: b", "a=b!", "-a", "A.b/c"}) {
    CHECK_MESSAGE(!model::parseSelector(text), std::string(text));
  }
}

TEST_CASE("printable text cannot drive a terminal") {
  CHECK(model::printable("a\x1b[2J\n\xff\xe2\x80\xae\u00e9") == "a\\x1b[2J\\n\\xff\\u202e\u00e9");
  CHECK(model::printable("\xed\xa0\x80\xc0\x80") == "\\xed\\xa0\\x80\\xc0\\x80");
  CHECK(model::printable("\u00e9\u00e9\u00e9", 3) == "\u00e9\u00e9...");
}

}  // namespace draino::policy::testing
