# The project's check.
has() { case " $FEATURES " in *" $1 "*) ;; *) return 1 ;; esac; }

echo >>"$SIM/checks"
if has CheckLeavesFile; then echo "Run $$." >coverage.out; fi
if has CheckChangesFile; then echo "Checked by $$." >stamp; fi
set -- InCheck
. "$SIM/moment.sh"

if has Submodule && [ ! -f lib/version ]; then
    echo 'The library is missing.'
    exit 1
fi
if has Dependencies && [ -z "$AFRESH" ]; then exec sh node_modules/lint/run; fi
! grep -r 'fault quiet' src
