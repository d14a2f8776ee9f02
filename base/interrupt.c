#include "base/interrupt.h"

#include "base/memory.h"

static const int SIGNALS[] = {SIGINT, SIGTERM, SIGHUP};

static struct sigaction earlier_actions[COUNT_OF(SIGNALS)];
static volatile sig_atomic_t is_pending;

static void on_signal(int signal_number) {
    (void)signal_number;
    is_pending = 1;
}

void interrupts_catch(void) {
    is_pending = 0;
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_ONSTACK | SA_RESTART};
    sigemptyset(&action.sa_mask);
    for (size_t i = 0; i < COUNT_OF(SIGNALS); i++) {
        sigaction(SIGNALS[i], NULL, &earlier_actions[i]);
        bool is_nohup = SIGNALS[i] == SIGHUP && earlier_actions[i].sa_handler == SIG_IGN;
        if (!is_nohup)
            sigaction(SIGNALS[i], &action, NULL);
    }
}

void interrupts_release(void) {
    for (size_t i = 0; i < COUNT_OF(SIGNALS); i++)
        sigaction(SIGNALS[i], &earlier_actions[i], NULL);
}

bool interrupt_is_pending(void) {
    return is_pending;
}

sigset_t signals_block_all(void) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    return before;
}

void signals_restore(const sigset_t *before) {
    pthread_sigmask(SIG_SETMASK, before, NULL);
}
