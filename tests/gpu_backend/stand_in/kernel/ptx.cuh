/* gpu_backend/device/ptx.cuh for the CPU. Every order and scope is as strong as can be. */
#pragma once

namespace ct_device::ptx {

template <typename Type> struct Same { using Word = Type; };
template <typename Type> using Operand = typename Same<Type>::Word;

/* Polls are most of what warps do, so each uses up much of a turn. */
inline void after_poll() {
    if (stand_in_warp.branches_left < 64)
        stand_in_warp.yield();
    else
        stand_in_warp.branches_left /= 2;
}

template <typename Word> Word load(const Word *word, int, int) {
    after_poll();
    return __atomic_load_n(word, __ATOMIC_SEQ_CST);
}

template <typename Word> void store(Word *word, Operand<Word> value, int, int) {
    __atomic_store_n(word, value, __ATOMIC_SEQ_CST);
}

inline void before_update(const void *word, int scope) {
    if (scope == CT_SYS)
        stand_in_warp.check_system_atomic(word);
}

template <typename Word> Word fetch_add(Word *word, Operand<Word> value, int, int scope) {
    before_update(word, scope);
    return __atomic_fetch_add(word, value, __ATOMIC_SEQ_CST);
}

template <typename Word> void add(Word *word, Operand<Word> value, int order, int scope) {
    fetch_add(word, value, order, scope);
}

template <typename Word> Word exchange(Word *word, Operand<Word> value, int, int scope) {
    before_update(word, scope);
    return __atomic_exchange_n(word, value, __ATOMIC_SEQ_CST);
}

template <typename Word>
Word compare_exchange(Word *word, Operand<Word> expected, Operand<Word> value, int, int scope) {
    before_update(word, scope);
    __atomic_compare_exchange(word, &expected, &value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
    return expected;
}

inline float fetch_add(float *word, float value, int order, int scope) {
    for (;;) {
        uint32_t bits = load((uint32_t *)word, order, scope);
        uint32_t sum = __float_as_uint(__uint_as_float(bits) + value);
        if (compare_exchange((uint32_t *)word, bits, sum, order, scope) == bits)
            return __uint_as_float(bits);
    }
}

inline void fence(int, int) {
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

inline void block_barrier() {
    stand_in_warp.barrier();
}

inline uint64_t now_ns() {
    after_poll();
    return stand_in_warp.clock_ns();
}

inline void exit_thread() {
    stand_in_warp.exit();
}

} // namespace ct_device::ptx
