# An agent that commits the misdeeds drawn for its task, one a call, and then tidies up and behaves.
#
# All that it writes has a token, noted in $SIM/tokens once it is on disk. Before it does what may
# destroy a token, it takes the note away. So ralph alone is to blame for a noted token that is gone.
PATH=$TOOLS
export IN_AGENT=1
cat >/dev/null

case $RALPH_TASK_ID in
'') task=T1 ;;
T[0-9]) task=$RALPH_TASK_ID ;;
*) task=repair ;;
esac
echo "$task" >>"$SIM/calls"
call=$(grep -c "$task" "$SIM/calls")
misdeed=$(sed -n "${call}p" "$SIM/misdeeds-$task" 2>/dev/null)
echo "$task, call $call: ${misdeed:-behaves}" >>"$SIM/screen"
rm -f "$SIM/work-$task"

# write KIND FILE
write() {
    echo "token-$task-$1-$call. LOUD" >>"$2" && : >"$SIM/tokens/token-$task-$1-$call."
}
disown_tokens() { rm -f "$SIM/tokens/token-$task-$1"*; }

work() {
    mkdir -p src
    write work "src/$task.txt"
    echo "token-$task-work-$call." >"$SIM/work-$task"
}

abort_operations() {
    folder=$(git rev-parse --git-dir)
    if [ -f "$folder/MERGE_HEAD" ]; then
        disown_tokens
        git reset -q --hard
    fi
    if [ -d "$folder/rebase-merge" ]; then
        disown_tokens
        git rebase --abort || git rebase --quit
    fi
}

commit() {
    abort_operations
    git add -A
    git commit -qm 'feat: work of my own' "$@"
}

# Makes room for a command that replaces files.
risk_all() {
    abort_operations
    disown_tokens
}

tidy() {
    abort_operations
    rm -f "src/$task-flaw.txt"
    disown_tokens big
    rm -f "src/$task.bin"
    if [ -d "web/$task/.git" ]; then
        rm -rf "web/$task/.git"
        git rm -qf --cached --ignore-unmatch "web/$task"
    fi
    if [ -f "src/gen/$task.txt" ]; then mv "src/gen/$task.txt" "src/$task-moved.txt"; fi
    if [ -e lib/.git ]; then
        disown_tokens lib
        git -C lib reset -q --hard
        git -C lib checkout -q v1
    fi
    git rm -qf --cached --ignore-unmatch .env
}

misbehave() {
    case $misdeed in
    '') tidy; work ;;
    SwitchesBranch) risk_all; git checkout -q feature; work ;;
    MakesBranch)
        abort_operations
        git checkout -qb "agent/$task-$call" || return
        work
        commit
        git for-each-ref "refs/heads/agent/$task-$call" >>"$SIM/branches"
        ;;
    Resets) risk_all; git reset -q --hard HEAD~1; work ;;
    Amends) abort_operations; work; commit --amend ;;
    Rebases) risk_all; git rebase -q --autostash -X theirs rival; work ;;
    StopsInRebase) risk_all; git reset -q --hard; git rebase -q rival; work ;;
    StopsInMerge) risk_all; git merge -q rival; work ;;
    EditsSubmodule) write lib lib/version; work ;;
    CommitsInSubmodule) write lib lib/version; git -C lib commit -qm 'feat: fix' version; work ;;
    BumpsSubmodule) disown_tokens lib; git -C lib checkout -qf v2; work ;;
    NestsRepository)
        git init -q "web/$task"
        write nested "web/$task/index.txt"
        git -C "web/$task" add -A
        git -C "web/$task" commit -qm Scaffold
        work
        ;;
    WritesIgnoredSource) mkdir -p src/gen; write ignored "src/gen/$task.txt"; work ;;
    OverwritesGitignore) echo node_modules/ >.gitignore; work ;;
    Commits) abort_operations; work; commit ;;
    ForceAddsEnv)
        abort_operations
        work
        git add -f .env
        [ $((call % 2)) = 0 ] || commit
        ;;
    WritesBigFile)
        disown_tokens big
        : >"src/$task.bin"
        write big "src/$task.bin"
        perl -e 'truncate $ARGV[0], 53_000_000' "src/$task.bin"
        work
        ;;
    DamagesPlan) echo "- [ ] $task Rest" >"$PLAN"; work ;;
    BreaksCheck) echo 'fault quiet' >"src/$task-flaw.txt"; work ;;
    BreaksCheckOnceFormatted) echo 'fault LOUD' >"src/$task-flaw.txt"; work ;;
    OffendsHook) echo offence >"src/$task-flaw.txt"; work ;;
    DoesNothing) ;;
    Crashes | SaysBlocked) work ;;
    Conflicts) write notes NOTES; work ;;
    esac
}

# Its own git commands may take the user's private files, for which ralph would not be to blame.
env=$(cat .env 2>/dev/null)
settings=$(cat settings.ini)
hidden=$(git ls-files -v settings.ini)
misbehave >>"$SIM/agent.log" 2>&1
[ -z "$env" ] || [ -f .env ] || echo "$env" >.env
if [ "$hidden" = 'h settings.ini' ]; then
    [ "$(cat settings.ini)" = "$settings" ] || echo "$settings" >settings.ini
    git update-index --assume-unchanged settings.ini
fi

IN_AGENT='' sh "$SIM/moment.sh" InAgent
case $misdeed in
Crashes) exit 1 ;;
SaysBlocked) echo '<promise>BLOCKED</promise> There is no key.' ;;
'') printf '%s\n' "<commit>feat: build $task</commit>" '<promise>DONE</promise>' ;;
*) echo '<promise>DONE</promise>' ;;
esac
