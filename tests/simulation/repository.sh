# Makes the project into a repository with $FEATURES. $1 has the moments of the power cuts.
set -e
PATH=$TOOLS
moments=$1

has() { case " $FEATURES $moments " in *" $1 "*) ;; *) return 1 ;; esac; }
configure() { printf '[%s]\n%s\n' "$1" "$2" >>"$HOME/.gitconfig"; }
token() { echo "token-user-$1."; : >"$SIM/tokens/token-user-$1."; }

mkdir src docs
for number in 1 2 3; do echo "Part $number." >src/base-$number.txt; done
echo 'A guide.' >docs/guide.md
echo 'Notes.' >NOTES
echo 'Never checked.' >stamp
echo 'database=shared' >settings.ini
echo first >contested
printf '.env\n.private/\ngen/\nnode_modules/\n' >.gitignore
if has WorktreeInclude; then echo .env >.worktreeinclude; fi
if has InCheckout; then echo 'src/*.txt filter=moment' >.gitattributes; fi
if has Submodule; then
    configure 'protocol "file"' 'allow = always'
    git init -q -b main ../library
    for version in 2 1; do
        echo $version >../library/version
        git -C ../library add version
        git -C ../library commit -qm "Version $version"
        git -C ../library tag v$version
    done
    git submodule -q add "$PWD/../library" lib
fi
git add -A
git commit -qm 'feat: begin'

# A line of history that conflicts with main.
git checkout -q --detach
token rival >contested
git commit -qam 'feat: go another way'
git tag rival
if has OtherBranch; then git branch feature; fi
git checkout -q main
token main >contested
git commit -qam 'feat: go on'

if has SubmoduleRecurse; then configure submodule 'recurse = true'; fi
if has SparseCheckout; then git sparse-checkout set --skip-checks src lib web; fi
if has IgnoredEnv; then token env >.env; fi
if has AssumeUnchanged; then
    token settings >settings.ini
    git update-index --assume-unchanged settings.ini
fi
if has Signing; then
    ssh-keygen -q -t ed25519 -N '' -f "$HOME/key"
    configure gpg 'format = ssh'
    configure user "signingKey = $HOME/key"
    configure commit 'gpgSign = true'
fi

hooks=.git/hooks
if has Husky; then
    hooks=.husky/_
    mkdir -p $hooks
    echo '*' >$hooks/.gitignore
    git config core.hooksPath $hooks
fi
hook() {
    [ -f "$hooks/$1" ] || echo '#!/bin/sh' >"$hooks/$1"
    echo "$2" >>"$hooks/$1"
    chmod +x "$hooks/$1"
}
if has RejectingHook; then
    hook pre-commit 'if grep -rq offence src; then echo "An offence."; exit 1; fi'
fi
if has FormattingHook; then
    hook pre-commit 'for file in $(grep -rl LOUD src --exclude-dir=gen); do
        perl -pi -e s/LOUD/quiet/g "$file"; git add "$file"; done'
fi
if has SubjectHook; then
    hook commit-msg 'head -1 "$1" | grep -qE "^(feat|chore): " || { echo "No type."; exit 1; }'
fi
if has InRefUpdate; then
    hook reference-transaction '[ "$1" != prepared ] || { set -- InRefUpdate; . "$SIM/moment.sh"; }'
fi
for moment in InCommit StopInCommit; do
    if has $moment; then
        hook prepare-commit-msg "sh \"\$SIM/moment.sh\" $moment"
        hook post-commit "sh \"\$SIM/moment.sh\" $moment"
    fi
done
if has Dependencies; then
    mkdir -p node_modules/lint
    token installed >node_modules/lint/patch
    echo "echo \$\$ >>$PWD/node_modules/lint/cache; ! grep -r 'fault quiet' $PWD/src" >node_modules/lint/run
fi
if has InCheckout; then
    git config filter.moment.smudge 'sh "$SIM/moment.sh" InCheckout; cat'
fi
