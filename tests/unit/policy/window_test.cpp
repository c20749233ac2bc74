#include "helpers.hpp"

namespace draino::policy::testing {
namespace {

/// Each case is a time, and the next opening from then on.
void checkOpenings(const std::string& windows, Cases cases) {
  const Policy policy = accepted(kMinimal + "windows: " + windows);
  for (const auto& [now, expected] : cases) {
    CHECK(model::formatTimestamp(nextOpening(policy.windows, model::parseTimestamp(now).value())) == expected);
  }
}

}  // namespace

TEST_CASE("a window across midnight belongs to the day on which it opens") {
  // 2025-01-10 is a Friday.
  checkOpenings("{days: [Mon-Fri], start: 22:00, end: '06:00', timeZone: Europe/Berlin}",
                {{"2025-01-10T12:00:00Z", "2025-01-10T21:00:00Z"},
                 {"2025-01-11T04:59:59Z", "2025-01-11T04:59:59Z"},
                 {"2025-01-11T05:00:00Z", "2025-01-13T21:00:00Z"},
                 {"2025-01-13T02:00:00Z", "2025-01-13T21:00:00Z"}});
}

TEST_CASE("the first of several windows opens, and with none it is always open") {
  checkOpenings("[{days: Saturday-mon}, {start: '9:00', end: '24:00'}]",
                {{"2025-01-13T03:00:00Z", "2025-01-13T03:00:00Z"}, {"2025-01-14T00:00:00Z", "2025-01-14T09:00:00Z"}});
  checkOpenings("[]", {{"2025-01-14T00:00:00Z", "2025-01-14T00:00:00Z"}});
}

TEST_CASE("windows follow daylight saving") {
  // Berlin skips 02:00 to 03:00 on 2025-03-30, and has that hour twice on 2025-10-26.
  checkOpenings("{days: Sun, start: '02:00', end: '02:30', timeZone: Europe/Berlin}",
                {{"2025-03-23T02:00:00Z", "2025-04-06T00:00:00Z"},
                 {"2025-10-25T12:00:00Z", "2025-10-26T00:00:00Z"},
                 {"2025-10-26T01:10:00Z", "2025-11-02T01:00:00Z"}});
  checkOpenings("{start: '02:30', end: '04:00', timeZone: Europe/Berlin}",
                {{"2025-03-30T00:00:00Z", "2025-03-30T01:00:00Z"}});
}

TEST_CASE("a bad window is refused, and a time zone is never a path") {
  checkRefused(kMinimal + "windows: ", {{"{}", "needs both"},
                                        {"{start: '22:00'}", "needs both"},
                                        {"{days: []}", "no days"},
                                        {"{days: Mo}", "not a day"},
                                        {"{start: '25:00', end: '1:60'}", "not a time of day"},
                                        {"{start: '24:00', end: '1:00'}", "cannot start"},
                                        {"{days: Mon, timeZone: Mars/Olympus}", "time zone database"},
                                        {"{days: Mon, timeZone: Europe}", "time zone database"},
                                        {"{days: Mon, timeZone: /usr/share/zoneinfo/UTC}", "time zone database"},
                                        {"{days: Mon, timeZone: Europe/../UTC}", "time zone database"}});
}

}  // namespace draino::policy::testing
