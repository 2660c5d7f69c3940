# ./dev fuzz [SECONDS [TARGET...]]: runs each of tests/fuzz/*.cpp under libFuzzer, ASan and UBSan.
# What it learns stays in build-address/corpus, and an input that fails is saved in build-address/failures.

fuzz_target() {
    local target=$1 seconds=$2 work=$address_build
    local corpus=$work/corpus/$target log=$work/corpus/$target.log
    mkdir -p "$corpus" "$work/failures"
    [[ $target != rewriter ]] || cp "$root"/examples/*.asc "$root"/tests/compiler/programs/*.asc "$corpus"
    if ASAN_OPTIONS=detect_leaks=0 UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1 ASCEND_PROCESS_LOG_PATH=$work/log \
        PATH=/usr/lib/llvm-19/bin:$PATH LD_PRELOAD=$(asan_library) "$work/tests/fuzz/fuzz_$target" \
        -max_total_time="$seconds" -timeout=20 -max_len=4096 -close_fd_mask=2 -artifact_prefix="$work/failures/$target-" \
        "$corpus" "$root/tests/fuzz/seeds/$target" 2>"$log"; then
        say "$target: $(tail -n 1 "$log")"
    else
        grep -v '^#[0-9]' "$log" >&2
        fail "$target failed; to repeat it: LD_PRELOAD=$(asan_library) $work/tests/fuzz/fuzz_$target SAVED_INPUT"
    fi
}

fuzz() {
    local seconds=${1:-60} targets=("${@:2}") target
    [[ $seconds =~ ^[1-9][0-9]*$ ]] || fail "'$seconds' is not a number of seconds"
    ((${#targets[@]})) || mapfile -t targets < <(ls "$root/tests/fuzz/seeds")
    configure_address
    ASAN_OPTIONS=detect_leaks=0 cmake --build "$address_build" --parallel "$jobs" --target "${targets[@]/#/fuzz_}"
    for target in "${targets[@]}"; do fuzz_target "$target" "$seconds"; done
}
