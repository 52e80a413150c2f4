# Counts a moment of the kind $1. At the one that was drawn it holds still until it is killed
# or stopped.
if [ -f "$SIM/cut-$1" ]; then
    read -r left <"$SIM/cut-$1"
    echo >>"$SIM/moments"
    while read -r _; do left=$((left - 1)); done <"$SIM/moments"
    if [ $left -le 0 ] && [ -z "$IN_AGENT" ]; then
        : >"$SIM/cut-now"
        until [ -f "$SIM/stopped" ] || [ ! -d "$SIM" ]; do sleep 0.05; done
    fi
fi
