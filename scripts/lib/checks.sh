# shellcheck shell=bash
# Runs named checks, several at once if need be, and adds up their results. The caller sets $logs to an empty directory.
logs=${logs:?}

# Prints "PASSED FAILED" for a log: its doctest and unittest cases, or else the check itself as one case.
count_cases() {
  awk -v status="$2" '
    /\[doctest\] test cases:/ { split($0, part, "|"); passed += part[2]; failed += part[3] }
    /^[0-9]+ cases passed, [0-9]+ failed$/ { passed += $1; failed += $4 }
    END {
      if (status != 0 && failed == 0) failed = 1
      if (passed + failed == 0) passed = 1
      print passed + 0, failed + 0
    }' "$1"
}

# check NAME COMMAND...: prints one line, and the end of the log if it fails. Returns the command's status.
check() {
  local name=$1 started=$SECONDS status=0 passed failed
  local log="$logs/${name//[ \/]/-}.log"
  shift
  "$@" >"$log" 2>&1 </dev/null || status=$?
  read -r passed failed < <(count_cases "$log" "$status")
  echo "$passed $failed" >>"$logs/counts"
  if ((failed == 0)); then
    printf 'ok      %-24s %4d passed %5d s\n' "$name" "$passed" $((SECONDS - started))
  else
    printf 'FAILED  %-24s %s\n%s\n' "$name" "$log" "$(tail -n 200 "$log")"
  fi
  return "$status"
}

# Prints "N passed, N failed", and fails unless something passed and nothing failed.
summarize() {
  touch "$logs/counts"
  awk '{ passed += $1; failed += $2 }
       END { printf "%d passed, %d failed\n", passed, failed; exit !(passed > 0 && failed == 0) }' "$logs/counts"
}
