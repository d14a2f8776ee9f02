/* A ledger in a file, from which the same build can carry on with the same question. */
#ifndef SIM_EXPLORE_CHECKPOINT_H
#define SIM_EXPLORE_CHECKPOINT_H

#include "sim/explore/check.h"
#include "sim/explore/ledger.h"

/* Everything that the meaning of a mark depends on. */
typedef struct Question {
    Key tool, code; /* this executable, and the compiled protocol */
    Key subject;    /* the source, the parameters and the flags that shape the search */
} Question;

Question question_of(const Program *program, const CheckOptions *options);

/*
 * Leaves the ledger empty if there is no such file. Fails if the file is anything but a checkpoint
 * for this question, or if none can be written there.
 */
bool checkpoint_read(const char *path, const Question *question, Machine *machine, Ledger *ledger,
                     Error *error);
bool checkpoint_write(const char *path, const Question *question, const Machine *machine,
                      const Ledger *ledger, Error *error);

#endif
