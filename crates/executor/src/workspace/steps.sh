# The git steps that run inside the sandbox. Each starts at the workspace's top and takes its input from variables.

export LC_ALL=C GIT_OPTIONAL_LOCKS=0 GIT_LITERAL_PATHSPECS=1

git() {
    command git -c core.hooksPath=/dev/null -c core.fsmonitor=false -c gc.auto=0 -c maintenance.auto=false "$@"
}

# Prints nothing on a branch that has no commit yet.
commit_of() {
    git rev-parse --verify --quiet "$1^{commit}" || [ $? = 1 ]
}

head_commit() {
    commit_of HEAD
}

check_out() {
    git reset --quiet --hard --no-recurse-submodules
}

# Prints the changed and the untracked paths, each after two letters of status and a space, and ended by a NUL.
uncommitted() {
    git status --porcelain -z --no-renames --untracked-files=all --ignore-submodules=none -- .
    [ -f .gitmodules ] || return 0
    # Git does not look into the folder of a submodule that was never filled.
    local entry path
    git ls-files -z --stage | while IFS= read -r -d '' entry; do
        [ "${entry%% *}" = 160000 ] || continue
        path=${entry#*$'\t'}
        [ -e "$path/.git" ] || [ -z "$(ls -A "./$path")" ] || printf '?? %s\0' "$path"
    done
}

# Fills the submodules that the checkout at $SOURCE has, from there.
submodules() {
    [ -f .gitmodules ] || return 0
    local entry name path
    { git config -z --file .gitmodules --get-regexp '^submodule\..*\.path$' || :; } | while IFS= read -r -d '' entry; do
        name=${entry%%$'\n'*} path=${entry#*$'\n'}
        name=${name%.path}
        [ -e "$SOURCE/$path/.git" ] || continue
        git -c protocol.file.allow=always -c "$name.active=true" -c "$name.url=file://${SOURCE//%/%25}/${path//%/%25}" \
            submodule --quiet update --checkout -- "$path" </dev/null
        (cd "./$path" && SOURCE=$SOURCE/$path submodules)
    done
}

# Prints, each ended by a NUL: how many commits only HEAD and $BRANCH hold, how many only other refs of this workspace
# hold, the paths that HEAD changes since $BASE if the first is not 0, an empty field, and what is uncommitted.
survey() {
    local head elsewhere aside ahead=0
    head=$(head_commit)
    if [ "$KIND" = clone ]; then
        elsewhere=(--remotes) aside=(--branches $(commit_of refs/stash))
    else
        elsewhere=(--exclude="$BRANCH" --branches --remotes --tags) aside=($(commit_of "refs/heads/$BRANCH"))
    fi
    [ -z "$head" ] || ahead=$(git rev-list --count --ignore-missing "$head" --not $SAVED "${elsewhere[@]}")
    aside=$(git rev-list --count --ignore-missing "${aside[@]}" --not $head $SAVED "${elsewhere[@]}" --glob=refs/none)
    printf '%s\0' "$ahead" "$aside"
    [ "$ahead" = 0 ] || git diff-tree -r -z --name-only --no-renames "${BASE:-$(git hash-object -t tree /dev/null)}" HEAD
    printf '\0'
    uncommitted
}

# Prints those of $PATHS, each ended by a NUL, whose changes since $BASE have been merged into the file at $SOURCE.
merged() {
    local path base
    base=$(mktemp "$TMPDIR/base.XXXXXX")
    trap "rm -f '$base'" EXIT
    while IFS= read -r path; do
        if [ -f "$path" ] && [ -f "$SOURCE/$path" ] && git cat-file blob "$BASE:$path" >"$base" &&
            ! cmp -s "$base" "./$path" &&
            git merge-file --stdout "$SOURCE/$path" "$base" "./$path" | cmp -s - "$SOURCE/$path"; then
            printf '%s\0' "$path"
        fi
    done <<<"$PATHS"
}

# Prints a commit of the files as they are, made through an index of its own. It follows $PREVIOUS as well as HEAD.
# Only with $ADVANCE do the branch and the real index move to it.
commit() {
    local head previous parents tree path index scratch
    if [ -n "$(git ls-files --unmerged)$(commit_of MERGE_HEAD)" ]; then
        echo 'a merge is unfinished: have it finished or aborted first' >&2
        return 1
    fi
    head=$(head_commit)
    previous=$([ -z "$PREVIOUS" ] || commit_of "$PREVIOUS")
    parents=($(if [ -n "$head$previous" ]; then git merge-base --independent $previous $head; fi))

    index=$(git rev-parse --git-path index)
    scratch=$(mktemp -d "$TMPDIR/publish.XXXXXX")
    trap "rm -rf '$scratch'" EXIT
    [ ! -f "$index" ] || cp -p "$index" "$scratch/index"
    export GIT_INDEX_FILE=$scratch/index
    git add --all -- .
    while IFS= read -r path; do
        [ -z "$path" ] || git reset --quiet -- "$path"
    done <<<"$COPIED"
    tree=$(git write-tree)
    unset GIT_INDEX_FILE

    if [ ${#parents[@]} = 1 ] && [ "$tree" = "$(git rev-parse "${parents[0]}^{tree}")" ]; then
        echo "${parents[0]}"
        return
    fi
    if [ ${#parents[@]} = 0 ] && [ "$tree" = "$(git hash-object -t tree /dev/null)" ]; then
        return
    fi
    if ! git -c user.useConfigOnly=true var GIT_AUTHOR_IDENT >/dev/null 2>&1; then
        export GIT_{AUTHOR,COMMITTER}_NAME=Sayso GIT_{AUTHOR,COMMITTER}_EMAIL=sayso@localhost
    fi
    local made
    made=$(git commit-tree --no-gpg-sign ${parents[@]/#/-p } "$tree" <<<"$MESSAGE")
    if [ -n "$ADVANCE" ]; then
        git update-ref -m 'sayso publish' HEAD "$made" "$head"
        git reset --quiet
    fi
    echo "$made"
}
